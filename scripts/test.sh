#!/usr/bin/env bash
# Builds ovtrim, and runs all its tests.
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh build test
use_python_tools

# Some tests make trimmed builds, whose parts are those of this one.
if command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache
  launcher=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
fi
build_and_test release build/release "${launcher[@]}"
