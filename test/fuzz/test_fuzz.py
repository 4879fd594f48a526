"""A short, repeatable run of the fuzz targets. scripts/checks/fuzz.sh is the long one."""

import os
import subprocess
import sys

import pytest
from differential import OVTRIM, ROOT


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    environment = os.environ | {"OVTRIM": str(OVTRIM), "PYTEST_ADDOPTS": ""}
    subprocess.run([sys.executable, "-m", "fuzz.seeds", folder], cwd=ROOT / "test", env=environment, check=True)
    return folder


@pytest.mark.parametrize("target, rounds", [("ir", 10), ("ovt", 3000), ("npy", 3000), ("csv", 1000)])
def test_mutants_are_accepted_or_refused(seeds, target, rounds):
    files = sorted(os.listdir(seeds / target))
    command = [OVTRIM.with_name("ovtrim-fuzz"), str(rounds), *files]
    environment = os.environ | {"OVTRIM_FUZZ_TARGET": target}
    done = subprocess.run(command, cwd=seeds / target, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, f"a mutant of {done.stdout.splitlines()[-1:]}: {done.stderr}"
    rows = [line.split() for line in done.stdout.splitlines()]
    # The run proves something only if it gets past the first checks, and also meets them.
    assert sum(int(row[1]) for row in rows) >= 0.8 * len(files) > 0
    assert 0.05 < sum(int(row[2]) for row in rows) / (rounds * len(files)) < 0.95
