# shellcheck shell=bash
# Packs what `./check --gpu` runs into build/gpu, which can be copied to a machine with nothing but NVIDIA's driver.

: "${root:?}" "${build:?}"

pack_gpu() {
  local folder=$build/gpu programs=("$build"/bin/{tercel_gpu_tests,bench_gpu})
  rm -rf "$folder"
  mkdir -p "$folder/bin" "$folder/lib/tercel"
  cp "${programs[@]}" "$folder/bin"
  # The driver is loaded into the same process, and has to find the C library of its own machine.
  ldd "${programs[@]}" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|rt|resolv)\.so/ {print $3}' | sort -u |
    xargs cp --target-directory "$folder/lib"
  [[ ! -e $build/lib/tercel/kernels.fatbin ]] || cp "$build/lib/tercel/kernels.fatbin" "$folder/lib/tercel"
  cp "$root/scripts/run-gpu.sh" "$folder/run"
}
