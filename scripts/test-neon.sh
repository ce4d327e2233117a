# shellcheck shell=bash
# Compiles the kernels, their layers and their tests for 64-bit Arm, and runs those under qemu.

: "${root:?}" "${build:?}"

test_neon() {
  local folder=$build/neon gtest=/usr/src/googletest library
  mkdir -p "$folder/include"
  # These are only headers here, and the machine's other headers are not for Arm.
  for library in fmt hwy protozero; do ln -sfn "/usr/include/$library" "$folder/include/$library"; done
  # Highway 1.0.3's NEON includes the crypto extension, and GCC puts its vectors into arrays only if all code has that.
  local flags=(-std=c++20 -O1 -march=armv8-a+crypto -ffp-contract=off -ffunction-sections -Wno-psabi
    -DFMT_HEADER_ONLY -DHWY_COMPILE_ONLY_STATIC
    -I"$root"/{src,include,tests} -I"$folder/include" -I"$gtest"/google{test,mock}{,/include})
  local sources=("$root"/src/cpu/{.,layers,ops}/*.cpp "$root"/src/cpu/kernels/{kernels,dots_arm}.cpp
    "$root"/tests/cpu/{kernel_sets,layers_test,narrow_test}.cpp
    "$root"/src/base/{linux/cores,linux/instructions,linux/memory,environment,limits,tensor,text}.cpp "$root"/src/graph/{builder,constant,graph,rearrange}.cpp
    "$root"/src/symbolic/*.cpp "$gtest"/googletest/src/gtest{-all,_main}.cc)
  local source objects=()
  for source in "${sources[@]}"; do
    objects+=("$folder/$(basename "$(dirname "$source")")-$(basename "$source").o")
    printf '%s\0' "$source" -o "${objects[-1]}"
  done >"$folder/arguments"
  xargs -0 --max-args 3 --max-procs "$(nproc)" ccache aarch64-linux-gnu-g++ "${flags[@]}" -c <"$folder/arguments"
  aarch64-linux-gnu-g++ -static -Wl,--gc-sections "${objects[@]}" -o "$folder/tests" 2>"$folder/link.log" ||
    fail "the tests for Arm cannot be linked; see $folder/link.log"
  qemu-aarch64 -cpu cortex-a72 "$folder/tests" --gtest_brief=1 --gtest_filter='*/N*'
  qemu-aarch64 -cpu neoverse-n1 "$folder/tests" --gtest_brief=1 --gtest_filter='*/NEONdot'
}
