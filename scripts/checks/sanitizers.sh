#!/usr/bin/env bash
# sanitizers.sh address|thread: runs the tests under ASan and UBSan, or under TSan.
source "$(dirname "$0")/../common.sh"

scripts/install-packages.sh build test
use_python_tools

# A sanitised runtime is large, and can be neither emulated, linked statically nor loaded by a plain program.
export PYTEST_ADDOPTS="-m 'not cross and not size_budget and not plain_build' --ignore test/e2e/test_embedding.py ${PYTEST_ADDOPTS:-}"
case ${1:-} in
  address) build_and_test asan build/asan ;;
  thread) TSAN_OPTIONS=halt_on_error=1 build_and_test asan build/tsan -DCMAKE_CXX_FLAGS=-fsanitize=thread ;;
  *) echo "Usage: $0 address|thread" >&2; exit 2 ;;
esac
