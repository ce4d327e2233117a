# shellcheck shell=bash
# Set-up steps for ./run and ./check, which set $root. Each step does nothing when its result is there, and
# leaves nothing that looks finished when it is interrupted. All messages go to stderr.

: "${root:?}"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tercel
build=$root/build
arch=$(uname -m)
wheels=$build/wheels
python=/usr/bin/python3
[[ -x $python ]] || python=python3

say() { printf 'tercel: %s\n' "$*" >&2; }
fail() { say "$@"; exit 2; }

# Runs a command while holding a lock on a folder, so that two set-ups can start at once.
locked() {
  mkdir -p "$1"
  { flock 9; "${@:2}"; } 9<"$1"
}

# Fills a folder with a function, unless that has been done to the end before.
make_once() {
  [[ -e $1/.complete ]] && return
  rm -rf "$1"
  "$2" >&2
  touch "$1/.complete"
}

# Of these files, or of stdin.
digest() { cat "$@" | sha256sum | cut -c1-12; }

# Prints the lines of packages.txt that the group "run", "check" or "package" needs: its own, and those of "run".
package_lines() {
  awk -v wanted="[$1]" '/^\[/ {group = $1; next} /^[^#]/ && (!group || group == wanted)' "$root/scripts/packages.txt"
}

# Ubuntu and Raspberry Pi OS have Debian's package names. Elsewhere the build's own checks decide.
list_packages_if_elsewhere() {
  grep -qsE '^ID(_LIKE)?=.*(debian|ubuntu)' /etc/os-release && return 1
  [[ -e $build/build.ninja ]] && return 0
  say "this is not Debian or one of its kin, so nothing is installed for you. The build needs your equivalents of:"
  package_lines "$1" | sed 's/^/  /' >&2
}

install_packages() {
  list_packages_if_elsewhere "$1" && return
  local wanted installed missing
  mapfile -t wanted < <(package_lines "$1" | awk '{print $1}')
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null | sed -n 's/^installed //p' || true)
  mapfile -t missing < <(printf '%s\n' "${wanted[@]}" | grep -vxF "$installed")
  ((${#missing[@]})) || return 0

  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "sudo is missing. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  say "installing packages: ${missing[*]}"
  local apt_install=("${as_root[@]}" apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300)
  {
    "${as_root[@]}" apt-get update -qq || say "the package lists could not be updated; trying with those at hand"
    # These finish an install that was interrupted. If they cannot, the last step says why.
    "${as_root[@]}" dpkg --configure -a || true
    "${apt_install[@]}" --fix-broken --no-remove || true
    "${apt_install[@]}" "${missing[@]}" || fail "the packages could not be installed"
  } >&2 </dev/null
}

# Fetches one line of wheels.txt for $arch into the cache, unless it is there, and unpacks it into $wheels.
unpack_wheel() {
  local name=${1%%==*} digest=${1##*:} scratch=$wheels/.partial
  [[ $arch == x86_64 && $1 =~ :([0-9a-f]+) ]] && digest=${BASH_REMATCH[1]}
  local target=$wheels/$name wheel=$cache/wheels/$digest.whl
  [[ -e $target/$digest ]] && return
  rm -rf "$scratch" "$target"
  mkdir -p "$scratch" "$cache/wheels"
  if ! sha256sum --check --status <<<"$digest  $wheel" 2>/dev/null; then
    say "downloading ${1%% *}"
    "$python" -m pip download --quiet --no-deps --require-hashes --only-binary :all: --python-version 3.11 \
      --platform=manylinux{2014,_2_17,_2_25,_2_27,_2_28,_2_34,_2_35}_"$arch" \
      --dest "$scratch" --requirement <(echo "${1%% *} --hash=sha256:$digest") >&2 ||
      fail "${1%% *} could not be downloaded"
    mv "$scratch"/*.whl "$wheel"
  fi
  "$python" -m zipfile --extract "$wheel" "$scratch"
  touch "$scratch/$digest"
  mv "$scratch" "$target"
  rm -f "$wheels/../CMakeCache.txt" # It names the libraries of the version before.
}

install_wheels() {
  [[ "$(uname -s) $arch" =~ ^Linux\ (x86_64|aarch64)$ ]] ||
    fail "Tercel runs on 64-bit Linux, on x86-64 or arm64, and this is $(uname -sm)"
  local line
  while read -r line; do
    [[ $line == \#* ]] || unpack_wheel "$line"
  done <"$root/scripts/wheels.txt"
}

# For a first run. The astronaut is NASA's, in the public domain; the cat and the coffee are CC0.
install_samples() {
  [[ -d $build/samples ]] && return
  rm -rf "$build/.samples"
  mkdir "$build/.samples"
  cp "$wheels"/scikit-image/skimage/data/{astronaut,chelsea,coffee}.png "$build/.samples"
  mv "$build/.samples" "$build/samples"
}

# Objects are cached outside the checkout, under relative names, so that another clone finds them.
export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
# The first lets it cache what uses a precompiled header, and the second saves it a run of the preprocessor.
export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1

# False also for a build folder that was moved or copied with its checkout, since it names the old one's sources.
is_configured() { grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$1/CMakeCache.txt" && [[ -e $1/build.ninja ]]; }

# configure PRESET [OPTION...]
configure() {
  local folder=$build/$1 fresh=()
  [[ $1 != release ]] || folder=$build
  is_configured "$folder" || fresh=(--fresh)
  (cd "$root" && cmake --preset "$@" "${fresh[@]}" --log-level=WARNING) >&2 ||
    fail "the build could not be configured; scripts/packages.txt lists what it needs"
}

build_product() {
  install_packages run
  install_wheels
  install_samples
  is_configured "$build" || configure release
  [[ $(ninja -C "$build" -n src/all 2>&1) == *"no work to do"* ]] && return
  say "building"
  ninja -C "$build" -j "$(nproc)" src/all >&2 || fail "the build failed"
}
