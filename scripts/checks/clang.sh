#!/usr/bin/env bash
# Builds with clang, and runs the tests. The size budget is GCC's.
source "$(dirname "$0")/../common.sh"

scripts/install-packages.sh build test clang
use_python_tools
export PYTEST_ADDOPTS="-m 'not cross and not size_budget' ${PYTEST_ADDOPTS:-}"
build_and_test release build/clang -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
