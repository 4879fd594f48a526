#!/usr/bin/env bash
# Checks formatting and runs the linters. It runs them all, and fails if one does.
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh build test lint
use_python_tools
cmake --preset release -DOVTRIM_TESTS=ON >/dev/null

status=0
git ls-files -z '*.c' '*.cpp' '*.h' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror || status=1
ruff format --check --quiet || status=1
ruff check --quiet || status=1
mypy --no-error-summary || status=1
git ls-files -z '*.c' '*.cpp' | xargs -0 python3 scripts/tidy.py build/release || status=1
exit $status
