import subprocess
import sys

import op_coverage
import op_table


def test_the_manual_lists_the_registered_ops():
    done = subprocess.run([sys.executable, op_table.__file__, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_version_without_a_case_is_noticed():
    ops = [op_table.Op("Gather", "tensor", "ANY", (1, 7, 8)), op_table.Op("Abs", "math", "NUMERIC", (1,))]
    assert op_coverage.untested(ops, {("Gather", 3), ("Gather", 8)}) == ["Gather-7", "Abs-1"]
