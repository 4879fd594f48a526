"""Usage from several models, instruction sets and programs, and runtimes for other machines."""

import csv
import shutil
import sys

import numpy as np
import pytest
import trimming
from differential import ISAS, OVTRIM, ROOT, assert_close, openvino_outputs, ovtrim, ovtrim_outputs, save
from trimming import BUILD, assert_same_bits, execute, outputs_of, sample_input, trim

on_x86 = pytest.mark.skipif("neon" in ISAS, reason="emulates older x86-64 CPUs")

# Loads one model on a thread, and another in a child that exits without cleaning up.
APPLICATION = """
import ctypes, os, sys, threading
api = ctypes.CDLL(sys.argv[1])
thread = threading.Thread(target=api.ovtrim_model_load, args=(sys.argv[2].encode(), None))
thread.start()
thread.join()
if os.fork() == 0:
    api.ovtrim_model_load(sys.argv[3].encode(), None)
    os._exit(0)
os.wait()
"""


@pytest.fixture
def sample(tmp_path):
    return trimming.make_sample(tmp_path)


@pytest.fixture
def other(tmp_path):
    return save(trimming.uncovered(), tmp_path / "other.xml")


def rows_of(path, domain):
    return [row for row in csv.reader(path.read_text().splitlines()) if row[0] == domain]


def origins_in(path):
    """Device, instruction set and model."""
    return {tuple(row[1].split("$")[1:]) for row in rows_of(path, "OVTRIM_RUN")}


def test_collect_for_instruction_sets_that_this_machine_lacks(sample, tmp_path):
    ovtrim("collect", "-m", sample, "--isa", "avx2,neon", cwd=tmp_path)
    for isa in ("avx2", "neon"):
        usage = tmp_path / f"model.CPU.{isa}.csv"
        assert origins_in(usage) == {("CPU", "", "model"), ("CPU", isa, "model")}
        assert any(row[1].endswith(f"_{isa}") for row in rows_of(usage, "FACTORY_ovtrim_kernel"))
    ovtrim("gen-header", "*.csv", cwd=tmp_path)
    assert all(f"_{isa} 1\n" in (tmp_path / "selective_build.h").read_text() for isa in ("avx2", "neon"))


def test_trim_from_merged_usage(sample, other, tmp_path):
    ovtrim("collect", "-m", sample, other, "--isa", "neon", cwd=tmp_path)
    ovtrim("merge-stats", "*.csv", cwd=tmp_path)
    merged = (tmp_path / "merged.csv").read_bytes()
    ovtrim("merge-stats", *sorted(tmp_path.glob("*.csv"), reverse=True), cwd=tmp_path)
    assert (tmp_path / "merged.csv").read_bytes() == merged

    ovtrim("trim", "--stat", "merged.csv", cwd=tmp_path)
    runner = tmp_path / "merged-trimmed/bin/ovtrim-run"
    for model in (sample, other):
        ovtrim("compile", "-m", model, cwd=tmp_path)
        assert_same_bits(outputs_of([runner, model.with_suffix(".ovt")], []), ovtrim_outputs(model, []))
    assert "--keep-ir" in execute(runner, sample, status=1)


@pytest.mark.plain_build
def test_collect_from_a_program_with_threads_and_children(sample, other, tmp_path):
    usage = tmp_path / "app.csv"
    ovtrim("collect", "-o", usage, "--", sys.executable, "-c", APPLICATION, BUILD / "lib/libovtrim.so", sample, other)
    assert {("CPU", ISAS[-1], "model"), ("CPU", ISAS[-1], "other")} <= origins_in(usage)
    trim(tmp_path / "out", "--stat", usage, "--keep-ir")
    for model in (sample, other):
        for isa in ISAS[1:]:
            outputs = outputs_of([tmp_path / "out/bin/ovtrim-run", model], [], OVTRIM_MAX_ISA=isa)
            assert_same_bits(outputs, ovtrim_outputs(model, [], isa=isa))


@pytest.mark.parametrize(
    ("program", "cause"), [("true", "recorded nothing"), ("false", "status 1"), ("./absent", "cannot run")]
)
def test_collect_from_a_program_says_why_it_has_nothing(program, cause, tmp_path):
    assert cause in ovtrim("collect", "-o", "app.csv", "--", program, status=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("row", ["FACTORY_ovtrim_kernel,CREATE$table$warp_drive_avx2", "SIMPLE_engine,warp_drive"])
def test_region_of_another_version_is_refused_by_line(row, other, tmp_path):
    ovtrim("collect", "-m", other, cwd=tmp_path)
    usage = tmp_path / "other.CPU.csv"
    usage.write_text(usage.read_text() + row + "\n")
    for command in ("merge-stats", "gen-header"):
        refusal = ovtrim(command, usage, status=1, cwd=tmp_path).stderr
        assert f"{usage}:{len(usage.read_text().splitlines())}: " in refusal and "warp_drive" in refusal


def test_pattern_without_a_match_is_an_error(tmp_path):
    assert "stats/*.csv" in ovtrim("gen-header", "--stat", "stats/*.csv", "--out", "a.h", status=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_thousand_files(tmp_path):
    for index in range(1, 1001):
        (tmp_path / f"app.pid-{index}.csv").write_text(f"SIMPLE_m,all,{index},{index},{index}.0,{index},1\n")
    ovtrim("merge-stats", "*.csv", cwd=tmp_path)
    assert rows_of(tmp_path / "merged.csv", "SIMPLE_m") == [["SIMPLE_m", "all", "1", "1000", "500.5", "500500", "1000"]]


def test_unsupported_targets_are_refused_by_name(sample):
    assert "'riscv64' is not supported" in ovtrim("trim", "-m", sample, "--target", "riscv64", status=2).stderr
    assert "--target" in ovtrim("trim", "-m", sample, "--isa", "avx2,neon", status=2).stderr


@on_x86
@pytest.mark.plain_build
def test_older_cpus_take_their_own_kernels(sample, tmp_path):
    trim(tmp_path / "all", "-m", sample)
    expected = openvino_outputs(sample, sample_input())[0]
    for cpu, isa in [("Nehalem", "sse4"), ("Haswell", "avx2")]:
        runner = ["qemu-x86_64", "-cpu", cpu, tmp_path / "all/bin/ovtrim-run"]
        assert execute(*runner, "--print-isa").startswith(isa)
        outputs = outputs_of([*runner, tmp_path / "all/models/model.ovt"], sample_input())
        assert_close(outputs[0], expected)
        assert_same_bits(outputs, outputs_of(["qemu-x86_64", "-cpu", cpu, OVTRIM, "run", "-m", sample], sample_input()))

    trim(tmp_path / "new", "-m", sample, "--isa", "avx2")
    runner = ["qemu-x86_64", "-cpu", "Nehalem", tmp_path / "new/bin/ovtrim-run", tmp_path / "new/models/model.ovt"]
    assert "needs the instruction set avx2" in execute(*runner, status=1)


@on_x86
@pytest.mark.cross
def test_neon_kernels_agree_with_openvino_on_the_same_ovt(sample, tmp_path):
    winding = save(trimming.winding(), tmp_path / "winding.xml")
    report = trim(tmp_path / "arm", "-m", sample, winding, "--target", "aarch64", "--static")
    assert [(check["isa"], check["verified"]) for check in report["checks"]] == [("neon", True)] * 2

    rng = np.random.default_rng(0)
    for model, inputs in [(sample, sample_input()), *((winding, trimming.winding_inputs(rng)) for _ in range(8))]:
        compiled = tmp_path / "arm/models" / model.with_suffix(".ovt").name
        outputs = outputs_of(["qemu-aarch64", tmp_path / "arm/bin/ovtrim-run", compiled], inputs)
        expected = openvino_outputs(model, inputs) if model == sample else ovtrim_outputs(compiled, inputs)
        for actual, right in zip(outputs, expected, strict=True):
            assert_close(actual, right)


@on_x86
@pytest.mark.cross
def test_toolchain_file(sample, tmp_path):
    toolchain = shutil.copy(ROOT / "cmake/toolchains/aarch64.cmake", tmp_path / "my board.cmake")
    printed = execute(OVTRIM, "trim", "-m", sample, "--toolchain", toolchain, cwd=tmp_path, XDG_CACHE_HOME=tmp_path)
    assert "bit for bit under qemu-aarch64" in printed
    assert "AArch64" in execute("readelf", "--file-header", tmp_path / "model-trimmed/lib/libovtrim.so")
