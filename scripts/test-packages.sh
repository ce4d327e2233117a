# shellcheck shell=bash
# The steps of `./check --release` for what scripts/package writes. They follow setup-check.sh.

: "${root:?}" "${tools:?}" "${cache:?}" "${build:?}"
# shellcheck source=packaging/debian.sh
source "$root/packaging/debian.sh"
roots=$cache/roots

# Each has Debian's C and C++ libraries, and nothing else. ONNX Runtime crashes under a qemu before release 10.
create_roots() {
  say "making bare roots of Debian 11, 12 and 13"
  local release architecture folder name
  for release in bullseye bookworm trixie; do
    for architecture in x86_64:amd64 aarch64:arm64; do
      folder=$roots/$release-${architecture%:*}
      unpack_binaries "$folder" "$release" "${architecture#*:}" libc6 libgcc-s1 libstdc++6
      for name in lib lib64; do [[ -e $folder/$name ]] || ln -s "usr/$name" "$folder/$name"; done
    done
  done
  unpack_binaries "$roots/qemu" trixie amd64 qemu-user
}

# build_for_tests ARCHITECTURE TARGET...
build_for_tests() {
  cmake -S "$root" -B "$build/package-$1/archive" --log-level=WARNING -DTERCEL_TESTS=ON >&2
  ninja -C "$build/package-$1/archive" -j "$(nproc)" "${@:2}" >&2
}

# test_on_archive ARCHITECTURE [EMULATOR...]
#
# Points the tests at a folder whose `tercel` is the archive's, and whose other programs were built beside that.
test_on_archive() {
  local work=$build/package-$1 program
  export TERCEL_BUILD=$work/tested
  mkdir -p "$TERCEL_BUILD/bin"
  ln -sfn ../archive/stand_ins "$TERCEL_BUILD/stand_ins"
  for program in "$work"/archive/bin/tercel_* "$work"/tercel-*/bin/tercel; do
    install /dev/stdin "$TERCEL_BUILD/bin/${program##*/}" <<END
#!/bin/sh
export TERCEL_RUNTIME_PATH=$(printf '%s:' "$work"/wheels/*)
export LD_LIBRARY_PATH=\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}$cache/sysroot-$1/usr/lib
exec ${*:2} $program "\$@"
END
  done
}

test_packages() (
  "$root/scripts/package" x86_64
  "$root/scripts/package" aarch64
  locked "$cache" make_once "$roots" create_roots
  TERCEL_ROOTS=$roots TERCEL_PYTHONS=$(python_of 3.10):$(python_of 3.11):$(python_of 3.14) \
    "$tools/bin/pytest" --quiet -m packages

  # The parts whose libraries a package builds for itself.
  build_for_tests x86_64 tercel_probe
  test_on_archive x86_64
  run_pytest -k "not example" tests/{fetch,media,serve,sinks,tracking} tests/parity/test_reference.py
)

test_arm() (
  local cpu
  arch=aarch64 wheels=$build/package-aarch64/wheels install_optional litert
  build_for_tests aarch64 tercel_tests tercel_stand_in_{cuda,edgetpu,nvinfer,rknnrt}
  # A Raspberry Pi 4's has no dot products, and a Raspberry Pi 5's has.
  for cpu in cortex-a72 cortex-a76; do
    test_on_archive aarch64 "$roots/qemu/usr/bin/qemu-aarch64" -L "$roots/trixie-aarch64" -cpu "$cpu"
    seq 0 3 | xargs --max-procs "$(nproc)" -I{} \
      env GTEST_TOTAL_SHARDS=4 GTEST_SHARD_INDEX={} "$TERCEL_BUILD/bin/tercel_tests" --gtest_brief=1
    run_pytest tests/parity/test_small_sizes.py \
      tests/calibration/test_eight_bits.py::test_a_prediction_calibrates_in_memory_and_caches_that
  done
  # The real RKNN file takes 20 photos at full size, and a package has no ncnn.
  run_pytest tests/backends/test_accelerators.py -k "not real_rknn and not ncnn"
  run_pytest tests/backends/test_tensorrt.py -k dla
)
