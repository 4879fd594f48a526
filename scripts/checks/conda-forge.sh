#!/usr/bin/env bash
# Builds against conda-forge's current compiler and libraries, runs the unit tests and trims the sample.
source "$(dirname "$0")/../common.sh"

conda=$(command -v micromamba || command -v mamba || command -v conda) || { echo "Install micromamba first." >&2; exit 1; }
prefix=$PWD/.cache/conda
[[ -d $prefix ]] || "$conda" env create -y -p "$prefix" -f environment.yml

"$conda" run -p "$prefix" bash -ec '
  cmake --preset release -B build/conda -DOVTRIM_TESTS=ON -DCMAKE_PREFIX_PATH="$CONDA_PREFIX"
  cmake --build build/conda
  ctest --test-dir build/conda --output-on-failure
  python3 scripts/make_sample.py build/conda/sample
  cd build/conda/sample
  ../bin/ovtrim trim -m model.xml
  ../bin/ovtrim trim -m model.xml --keep-ir'
