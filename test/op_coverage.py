"""A pytest plugin that fails a whole run of test/ops unless it compared every version of every op with OpenVINO."""

from pathlib import Path

import differential
import op_table
import pytest

OP_TESTS = {path.name for path in Path(__file__).with_name("ops").glob("test_*.py")}
files_run = set()
compared = set()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    # Reports are what travels from pytest-xdist's workers to the process that sums up.
    report = yield
    report.compared = sorted(differential.COMPARED)
    differential.COMPARED.clear()
    return report


def pytest_runtest_logreport(report):
    path = Path(report.fspath)
    if path.parent.name == "ops":
        files_run.add(path.name)
    compared.update((name, int(opset.removeprefix("opset"))) for name, opset in getattr(report, "compared", ()))


def untested(ops, compared):
    """An op reports an opset that holds its definition, which need not be the first."""
    versions = {op.name: op.versions for op in ops}
    tested = {(name, max((v for v in versions.get(name, ()) if v <= opset), default=0)) for name, opset in compared}
    return [f"{name}-{version}" for name in versions for version in versions[name] if (name, version) not in tested]


def pytest_sessionfinish(session, exitstatus):
    config = session.config
    is_partial = config.option.keyword or any("::" in arg for arg in config.args)
    if exitstatus != 0 or is_partial or files_run != OP_TESTS or hasattr(config, "workerinput"):
        return
    if missing := untested(op_table.registered_ops(), compared):
        config.get_terminal_writer().line(f"\nNo differential test covers {', '.join(missing)}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
