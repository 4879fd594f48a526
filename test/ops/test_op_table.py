import os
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


def test_a_run_that_leaves_ops_out_fails():
    # One file stands for the whole suite, under the project's own pytest settings.
    program = """
import sys, op_coverage, pytest
op_coverage.OP_TESTS = {"test_harness.py"}
sys.exit(pytest.main(["-q", "test/ops/test_harness.py"]))
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=op_table.ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "No differential test covers" in done.stdout
