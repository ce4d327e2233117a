# shellcheck shell=bash
# The further set-up steps of ./check and bench/run. They follow setup.sh, and keep its rules.

: "${root:?}" "${cache:?}" "${build:?}" "${python:?}"
data=${TERCEL_DATA:-$root/../shared/data}

tools=$cache/tools-$(digest "$root/scripts/check-requirements.txt")
peer=$cache/peer-$(digest "$root/scripts/peer-requirements.txt")
paddle=$cache/paddle-$(digest "$root/scripts/paddle-requirements.txt")
triton=$cache/triton-$(digest "$root/scripts/triton-requirements.txt")
onnxruntime_headers=$cache/onnxruntime-cpp-1.24.2

conda_create() {
  command -v micromamba >/dev/null ||
    fail "peers and other Pythons come from conda-forge. Put micromamba on the PATH, or run ./check without --all"
  micromamba create --yes --quiet --root-prefix "$cache/conda" --override-channels --channel conda-forge --prefix "$@"
}

create_python() { conda_create "$folder" "python=$version" pip; }

# Prints the path of a CPython of this version, such as 3.10.
python_of() {
  local version=$1 folder=$cache/python-$1
  locked "$cache" make_once "$folder" create_python
  echo "$folder/bin/python"
}

create_tools() {
  say "installing the linters and pytest"
  "$python" -m venv "$tools"
  "$tools/bin/pip" install --quiet --requirement "$root/scripts/check-requirements.txt"
}

create_peer() {
  say "installing Ultralytics and Transformers as peers, with a CPU build of torch"
  local packages
  read -ra packages < <(sed -n 's/^# conda: //p' "$root/scripts/peer-requirements.txt")
  conda_create "$peer" "${packages[@]}"
  "$peer/bin/python" -m pip install --quiet --root-user-action ignore --requirement "$root/scripts/peer-requirements.txt"
  "$peer/bin/python" -m pip uninstall --quiet --yes --root-user-action ignore openvino-telemetry
}

create_onnxruntime_headers() { conda_create "$onnxruntime_headers" --no-deps 'onnxruntime-cpp=1.24.2=*cpu*'; }

# The peer stays off the network, installs nothing, and keeps its settings to itself.
install_peer() {
  locked "$cache" make_once "$peer" create_peer
  mkdir -p "$peer/settings"
  export TERCEL_PEER=$peer/bin/python YOLO_CONFIG_DIR=$peer/settings
  export YOLO_OFFLINE=1 YOLO_AUTOINSTALL=0 ORT_DISABLE_TELEMETRY=1
}

create_paddle() {
  say "installing Paddle and RapidOCR as peers"
  "$python" -m venv "$paddle"
  "$paddle/bin/pip" install --quiet --requirement "$root/scripts/paddle-requirements.txt"
  local packages
  read -ra packages < <(sed -n 's/^# legacy: //p' "$root/scripts/paddle-requirements.txt")
  "$paddle/bin/pip" install --quiet --no-deps --target "$paddle/legacy" "${packages[@]}"
}

install_paddle() {
  locked "$cache" make_once "$paddle" create_paddle
  export TERCEL_PADDLE=$paddle/bin/python
}

create_triton() {
  say "installing the Triton server"
  "$tools/bin/pip" install --quiet --no-deps --target "$triton" --requirement "$root/scripts/triton-requirements.txt"
  local server=$triton/pytriton/tritonserver
  chmod +x "$server/bin/tritonserver"
  install "$server/python_backend_stubs/3.11/triton_python_backend_stub" "$server/backends/python"
}

install_triton() {
  locked "$cache" make_once "$triton" create_triton
  export TERCEL_TRITON=$triton
}

create_paddle_cases() {
  say "building and running programs with Paddle"
  local form
  for form in pir legacy; do
    "$TERCEL_PADDLE" "$root/tests/peer/paddle_programs.py" "$form" "$TERCEL_PADDLE_CASES/$form" >"$build/paddle.log" 2>&1 ||
      fail "Paddle could not run them; see $build/paddle.log"
  done
}

build_paddle_cases() {
  export TERCEL_PADDLE_CASES
  TERCEL_PADDLE_CASES=$paddle/cases-$(digest "$root"/tests/peer/paddle_*.py)
  locked "$cache" make_once "$TERCEL_PADDLE_CASES" create_paddle_cases
}

export_models() {
  export TERCEL_EXPORTS
  TERCEL_EXPORTS=$peer/exports-$(digest "$root/tests/peer/export_models.py" "$data"/models/pt/{*.pt,*/best.pt})
  locked "$TERCEL_EXPORTS" "$TERCEL_PEER" "$root/tests/peer/export_models.py" "$data/models/pt" "$TERCEL_EXPORTS" \
    >"$build/exports.log" 2>&1 || fail "the checkpoints could not be exported; see $build/exports.log"
}

# Installs scripts/$name-requirements.txt into the environment in $folder.
install_requirements() {
  "$folder/bin/pip" install --quiet --requirement "$root/scripts/$name-requirements.txt"
  local packages
  read -ra packages < <(sed -n 's/^# alone: //p' "$root/scripts/$name-requirements.txt") || return 0
  "$folder/bin/pip" install --quiet --no-deps "${packages[@]}"
}

create_on_peer() {
  say "installing $name, on top of the peer"
  "$TERCEL_PEER" -m venv --system-site-packages "$folder"
  install_requirements
}

# Their packages do not fit into one environment. For a name such as imx, sets TERCEL_IMX to a Python.
install_on_peer() {
  local name folder
  for name; do
    folder=$peer/$name-$(digest "$root/scripts/$name-requirements.txt")
    locked "$cache" make_once "$folder" create_on_peer
    export "TERCEL_${name^^}=$folder/bin/python"
  done
}

install_exporters() { install_on_peer exporters tensorflow imx; }

create_fastdeploy() {
  say "installing FastDeploy as a peer"
  "$base" -m venv "$folder"
  install_requirements
}

install_fastdeploy() {
  local name=fastdeploy base folder
  base=$(python_of 3.10)
  folder=$cache/fastdeploy-$(digest "$root/scripts/fastdeploy-requirements.txt")
  locked "$cache" make_once "$folder" create_fastdeploy
  export TERCEL_FASTDEPLOY=$folder/bin/python
}

create_families() {
  say "building a checkpoint of each family"
  "$TERCEL_PEER" "$root/tests/peer/build_families.py" "$TERCEL_FAMILIES"
}

build_families() {
  export TERCEL_FAMILIES
  TERCEL_FAMILIES=$peer/families-$(digest "$root"/tests/peer/{build_families,families}.py)
  locked "$cache" make_once "$TERCEL_FAMILIES" create_families
}

# Builds a preset with its tests. Further arguments go to CMake.
build_with_tests() {
  install_packages check
  install_wheels
  install_samples
  local with_python=()
  [[ $1 == release || $1 == coverage ]] && with_python=(-DTERCEL_PYTHON=ON -DPython_EXECUTABLE="$python")
  configure "$@" -DTERCEL_TESTS=ON "${with_python[@]}"
  (cd "$root" && cmake --build --preset "$1" --parallel "$(nproc)") >&2
}

# Builds only what a preset's unit tests need.
build_unit_tests() {
  configure "$1" -DTERCEL_TESTS=ON
  (cd "$root" && cmake --build --preset "$1" --parallel "$(nproc)" --target tercel_tests) >&2
}
