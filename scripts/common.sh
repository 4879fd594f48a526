# Sourced by the other scripts. They all work in the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# use_python_tools [LIST FOLDER]: puts Python packages on PATH, by default those of the tests and linters, and installs
# them when their list has changed.
use_python_tools() {
  local list=${1:-test/requirements.txt} venv=${2:-.cache/venv}
  if ! cmp -s "$list" $venv/requirements.txt; then
    python3 -m venv --clear $venv
    $venv/bin/pip install -q --disable-pip-version-check -r "$list"
    # With this, importing openvino reports to Intel's analytics.
    $venv/bin/pip uninstall -q -y openvino-telemetry
    cp "$list" $venv/requirements.txt
  fi
  PATH=$PWD/$venv/bin:$PATH
}

# build_and_test PRESET FOLDER [CMAKE OPTION...]: the tests of a build in FOLDER. PYTEST_ADDOPTS selects among them.
build_and_test() {
  local preset=$1 folder=$2
  shift 2
  cmake --preset "$preset" -B "$folder" -DOVTRIM_TESTS=ON "$@"
  cmake --build "$folder"
  ctest --test-dir "$folder" --output-on-failure
  OVTRIM=$PWD/$folder/bin/ovtrim pytest -q -n "$CMAKE_BUILD_PARALLEL_LEVEL" --dist loadfile
}
