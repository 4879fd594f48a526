"""The steps one by one, and the rebuild by hand."""

import shutil

import pytest
import trimming
from differential import ROOT, ovtrim, ovtrim_outputs, save
from trimming import assert_same_bits, execute, outputs_of, sample_input

pytestmark = pytest.mark.plain_build


def test_four_steps_and_the_printed_rebuild(tmp_path):
    trimming.make_sample(tmp_path)
    ovtrim("collect", "--model", "model.xml", cwd=tmp_path)
    ovtrim("merge-stats", *tmp_path.glob("*.csv"), cwd=tmp_path)
    ovtrim("optimize", "--cf-threshold", 1024, "-m", "model.xml", cwd=tmp_path)
    execute("bash", "-c", ovtrim("gen-header", cwd=tmp_path).stdout.splitlines()[-1], cwd=tmp_path)

    built = ROOT / "build/trimmed"
    assert [path.name for path in (built / "bin").iterdir()] == ["ovtrim-run"]
    assert (built / "lib/libovtrim.so").stat().st_size < (trimming.BUILD / "lib/libovtrim.so").stat().st_size / 2
    for model in (tmp_path / "model.xml", tmp_path / "model.opt.xml"):
        outputs = outputs_of([built / "bin/ovtrim-run", model], sample_input())
        assert_same_bits(outputs, ovtrim_outputs(model, sample_input()))
    refusal = execute(built / "bin/ovtrim-run", save(trimming.uncovered(), tmp_path / "other.xml"), status=1)
    assert "Atan" in refusal and "Roll" in refusal


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_rebuild_notices_usage_that_was_added_or_changed(generator, tmp_path):
    stats, build = tmp_path / "the stats", tmp_path / "build"
    stats.mkdir()
    other = save(trimming.uncovered(), tmp_path / "other.xml")
    ovtrim("collect", "-m", other, trimming.make_sample(tmp_path), cwd=tmp_path)
    execute(
        "cmake", "--preset", "trimmed", "-G", generator, "-B", build, f"-DSELECTIVE_BUILD_STAT={stats}/*.csv", cwd=ROOT
    )

    # The copies keep their times, which are older than the build's.
    for source, name, status in [("model", "a", 1), ("other", "b", 0), ("model", "b", 1)]:
        shutil.copy2(tmp_path / f"{source}.CPU.csv", stats / f"{name}.csv")
        execute("cmake", "--build", build, "--parallel", 2)
        execute(build / "bin/ovtrim-run", other, status=status)
