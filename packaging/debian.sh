# shellcheck shell=bash
# Fetches from any release of Debian, for either architecture, through the mirrors that this machine uses. It needs no
# root, and leaves the machine's own package lists alone.

: "${cache:?}"
debian=$cache/debian

# The argument is the label of an archive: Debian, or Debian-Security.
mirror_of() {
  # shellcheck disable=SC2016  # The variable is apt's.
  apt-get indextargets --format '$(REPO_URI)' "Label: $1" | awk 'NR == 1' | grep . ||
    fail "apt knows no mirror of $1. Packages are built on Debian, after apt-get update"
}

# Runs apt-get or apt-cache on lists of our own. A container's settings switch off apt's index of them.
debian_apt() { APT_CONFIG=$debian/apt.conf "$1" -o Dir::Cache::pkgcache=pkgcache.bin "${@:2}"; }

update_debian() {
  local main security release key=signed-by=/usr/share/keyrings/debian-archive-keyring.gpg
  main=$(mirror_of Debian)
  security=$(mirror_of Debian-Security)
  mkdir -p "$debian"/{lists/partial,files}
  touch "$debian/status"
  cat >"$debian/apt.conf" <<END
Dir::State "$debian";
Dir::State::status "$debian/status";
Dir::Cache "$debian";
Dir::Etc::sourcelist "$debian/sources.list";
Dir::Etc::sourceparts "-";
APT::Architectures { "amd64"; "arm64"; };
APT::Sandbox::User "root";
Acquire::Languages "none";
END
  # A version that is in both archives is taken from the first, where it has been the longest.
  {
    echo "deb [$key] $main bullseye main" # Its security archive has closed.
    for release in bookworm trixie; do
      echo "deb [$key] $security $release-security main"
      echo "deb [$key] $main $release main"
    done
    echo "deb-src [$key] $security trixie-security main"
    echo "deb-src [$key] $main trixie main"
  } >"$debian/sources.list"
  debian_apt apt-get update -qq --error-on=any || fail "Debian's package lists could not be fetched"
}

# newest_version RELEASE Packages|Sources NAME[:ARCHITECTURE]
newest_version() {
  debian_apt apt-cache madison "$3" | awk -F ' *[|] *' -v list=" $1(-security)?/.*$2" '$3 ~ list {print $2}' |
    sort --version-sort | tail -n 1 | grep . || fail "Debian $1 has no $3"
}

# unpack_binaries FOLDER RELEASE ARCHITECTURE PACKAGE...
#
# Unpacks just these packages, and notes each one's files, source package and version under FOLDER/origins.
unpack_binaries() {
  local folder=$1 release=$2 architecture=$3 name version file wanted=()
  for name in "${@:4}"; do
    version=$(newest_version "$release" Packages "$name:$architecture")
    wanted+=("$name:$architecture=$version")
  done
  (cd "$debian/files" && debian_apt apt-get download -qq "${wanted[@]}") || fail "Debian's packages could not be downloaded"
  mkdir -p "$folder/origins"
  for name in "${wanted[@]}"; do
    version=${name#*=} name=${name%%:*}
    file=$(compgen -G "$debian/files/${name}_${version/:/%3a}_*.deb" | grep -E "_($architecture|all).deb")
    # shellcheck disable=SC2016  # The variables are dpkg's.
    dpkg-deb --show --showformat '${source:Package} ${source:Version}\n' "$file" >"$folder/origins/$name"
    dpkg-deb --vextract "$file" "$folder" >>"$folder/origins/$name"
  done
}

# unpack_source FOLDER NAME VERSION
unpack_source() {
  (cd "$debian/files" && debian_apt apt-get source -qq --download-only --only-source "$2=$3") ||
    fail "the source of $2 could not be downloaded"
  dpkg-source --no-check --no-copy --extract "$debian/files/$2_${3#*:}.dsc" "$1" # apt has checked it.
}
