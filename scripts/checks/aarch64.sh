#!/usr/bin/env bash
# Cross-builds for aarch64, and runs the NEON kernels under qemu against OpenVINO's results.
source "$(dirname "$0")/../common.sh"

scripts/install-packages.sh build test cross
use_python_tools
cmake --preset release
cmake --build --preset release
pytest -q -m cross test/e2e/test_devices.py
