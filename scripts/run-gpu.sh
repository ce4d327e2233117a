#!/usr/bin/env bash
# Tests and measures Tercel's kernels on the first GPU. pack-gpu.sh puts this beside them.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
"$here/bin/tercel_gpu_tests"
"$here/bin/bench_gpu"
