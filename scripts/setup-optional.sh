# shellcheck shell=bash
# The runtimes of `./run --with`. These steps follow setup.sh, and keep its rules. The build makes a module for each
# runtime that it finds in build/wheels.

: "${root:?}" "${arch:?}" "${cache:?}" "${build:?}" "${python:?}"

optional_lines() { sed -En "s/^([^ #]+,)?$1(,[^ ]+)? //p" "$root/scripts/optional.txt"; }

# One line for each instruction set that ncnn has kernels for. Building only this CPU's takes a third of the time.
ncnn_instruction_sets() {
  [[ $arch == x86_64 ]] || return 0
  local pair
  for pair in AVX:avx FMA:fma F16C:f16c AVX2:avx2 AVX512:avx512vl; do
    echo "-DNCNN_${pair%:*}=$(grep -qw "${pair#*:}" /proc/cpuinfo && echo ON || echo OFF)"
  done
}

# Builds into $ncnn, with $ncnn_options.
create_ncnn() {
  local line version
  line=$(optional_lines ncnn)
  version=${line%% *}
  say "building ${version/==/ }, which takes some minutes"
  mkdir -p "$ncnn/source"
  # The newer resolver would build the Python package, just to learn its name.
  "$python" -m pip download --quiet --no-deps --require-hashes --no-binary ncnn --use-deprecated legacy-resolver \
    --dest "$ncnn/source" --requirement <(echo "$line") || fail "$version could not be downloaded"
  tar --extract --file "$ncnn"/source/*.tar.gz --directory "$ncnn/source" --strip-components 1
  cmake -S "$ncnn/source" -B "$ncnn/source/build" -G Ninja --log-level=ERROR -Wno-dev -DCMAKE_INSTALL_PREFIX="$ncnn" \
    -DNCNN_VERSION="${version##*.}" "${ncnn_options[@]}"
  cmake --build "$ncnn/source/build" --parallel "$(nproc)" --target install >/dev/null
  rm -rf "$ncnn/source"
}

# The argument is ON or OFF, for Vulkan.
install_ncnn() {
  local ncnn ncnn_options
  mapfile -t ncnn_options < <(grep -v '^#' "$root/scripts/ncnn-options.txt" && ncnn_instruction_sets)
  ncnn_options+=("-DNCNN_VULKAN=$1")
  ncnn=$cache/ncnn-$({ optional_lines ncnn && echo "${ncnn_options[@]}"; } | digest)
  locked "$cache" make_once "$ncnn" create_ncnn
  [[ -e $build/wheels/ncnn/${ncnn##*/} ]] && return
  rm -rf "$build/wheels/ncnn" "$build/CMakeCache.txt"
  mkdir -p "$build/wheels"
  cp -r "$ncnn" "$build/wheels/ncnn"
  touch "$build/wheels/ncnn/${ncnn##*/}"
}

# Takes names joined by commas.
install_optional() {
  local names name line known="cuda, executorch, libtorch, libtorch-cuda, litert, ncnn, ncnn-vulkan, tensorrt-rtx"
  IFS=, read -ra names <<<"$1"
  for name in "${names[@]:-}"; do
    [[ ", $known, " == *", $name, "* ]] || fail "--with takes any of $known, joined by commas, and not '$name'"
  done
  install_packages run
  for name in "${names[@]}"; do
    case $name in
      ncnn) install_ncnn OFF ;;
      ncnn-vulkan) install_ncnn ON ;;
      *) while read -r line; do unpack_wheel "$line"; done < <(optional_lines "$name") ;;
    esac
  done
}
