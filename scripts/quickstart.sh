#!/usr/bin/env bash
# Builds ovtrim, trims a small generated model, and prints sizes and timings.
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh build
cmake --preset release
cmake --build --preset release

python3 scripts/make_sample.py build/sample
cd build/sample
../release/bin/ovtrim trim -m model.xml
echo
model-trimmed/bin/ovtrim-run model-trimmed/models/model.ovt --repeat 1000
echo
echo "The tool is build/release/bin/ovtrim, and the sample is in build/sample."
