#!/usr/bin/env bash
# fuzz.sh [SECONDS [TARGET...]]: runs libFuzzer on each parser, by default for 20 minutes, and stops at a finding.
# What it learns stays in build/fuzz/corpus for the next run. To try one input again:
#   OVTRIM_FUZZ_TARGET=ir build/fuzz/bin/ovtrim-fuzz FILE
source "$(dirname "$0")/../common.sh"

seconds=${1:-1200}
targets=("${@:2}")
((${#targets[@]})) || targets=(ir ovt npy csv)

scripts/install-packages.sh build test clang
use_python_tools
cmake --preset fuzz
cmake --build --preset fuzz --target ovtrim ovtrim-fuzz
OVTRIM=$PWD/build/fuzz/bin/ovtrim PYTHONPATH=test python3 -m fuzz.seeds build/fuzz/corpus

# A large tensor is refused as on a small machine, so that time goes to more inputs.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=64
# A small, sound model may ask for hours of work. So slow inputs are kept to be looked at, and the run goes on.
timed_out=70
for target in "${targets[@]}"; do
  OVTRIM_FUZZ_TARGET=$target build/fuzz/bin/ovtrim-fuzz -fork=1 -max_total_time="$seconds" -timeout=10 -max_len=16000 \
    -malloc_limit_mb=1000000000 -artifact_prefix="build/fuzz/$target-" "build/fuzz/corpus/$target" || (($? == timed_out))
done
find build/fuzz -maxdepth 1 -name '*-timeout-*' -printf 'Slow, or a hang: %p\n'
