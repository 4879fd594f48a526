#!/usr/bin/env bash
# Measures trimmed runtimes against OpenVINO and ONNX Runtime; --help has the options. Paths start at the project's root.
# PYTHON names an interpreter that has benchmarks/requirements.txt already, and OVTRIM a tool that is built already.
source "$(dirname "$0")/common.sh"

if [ -z "${OVTRIM:-}" ]; then
  scripts/install-packages.sh build test
  cmake --preset release
  cmake --build --preset release
fi
[ -n "${PYTHON:-}" ] || use_python_tools scripts/benchmarks/requirements.txt .cache/benchmark-venv
exec "${PYTHON:-python}" scripts/benchmarks/compare.py --ovtrim "${OVTRIM:-build/release/bin/ovtrim}" "$@"
