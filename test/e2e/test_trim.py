"""The main job: what `trim` leaves, how large that is, and that it loses nothing."""

import json
import re
import shutil
import signal
import subprocess

import app_models
import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
import trimming
from differential import ISAS, OVTRIM, assert_close, openvino_outputs, ovtrim, ovtrim_outputs, save
from trimming import BUILD, assert_same_bits, execute, files_in, outputs_of, sample_input, trim


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return trimming.make_sample(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="module")
def trimmed(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trim") / "a $b, 'c' \"д\""
    return folder, trim(folder, "-m", sample)


def test_runtime_agrees_with_openvino_and_has_the_full_runtimes_bits(sample, trimmed):
    folder, report = trimmed
    outputs = outputs_of([folder / "bin/ovtrim-run", folder / "models/model.ovt"], sample_input())
    assert_close(outputs[0], openvino_outputs(sample, sample_input())[0])
    assert_same_bits(outputs, ovtrim_outputs(sample, sample_input()))
    assert {check["isa"] for check in report["checks"] if check["verified"]} >= set(ISAS) - {"scalar"}


def test_other_models_are_refused_with_all_that_is_missing(sample, trimmed, tmp_path):
    runner = trimmed[0] / "bin/ovtrim-run"
    ovtrim("compile", "-m", save(trimming.uncovered(), tmp_path / "other.xml"), cwd=tmp_path)
    refusal = execute(runner, tmp_path / "other.ovt", status=1)
    assert all(word in refusal for word in ("Atan", "Roll", "ovtrim trim"))
    assert "--keep-ir" in execute(runner, sample, status=1)


@pytest.mark.size_budget
def test_size_budget(sample, trimmed, tmp_path):
    """In KB, for a network with a ResNet's layers."""
    report = trimmed[1]
    assert report["library_bytes"] <= 200 * 1024
    assert report["runner_bytes"] <= report["library_bytes"] + 40 * 1024
    assert trim(tmp_path, "-m", sample, "--isa", ISAS[-1].replace("512", "2"))["library_bytes"] <= 128 * 1024
    assert trim(tmp_path, "-m", sample, "--keep-ir")["library_bytes"] <= 900 * 1024
    assert trim(tmp_path, "-m", sample, "--static")["runner_bytes"] <= 1300 * 1024


@pytest.mark.plain_build
def test_static_runner_needs_no_library(sample, tmp_path):
    trim(tmp_path, "-m", sample, "--static", "--isa", ISAS[-1])
    headers = execute("readelf", "--dynamic", "--program-headers", tmp_path / "bin/ovtrim-run")
    assert "LOAD" in headers and "NEEDED" not in headers and "INTERP" not in headers


def test_keep_ir_runs_the_model_as_it_was_and_as_optimised(sample, tmp_path):
    trim(tmp_path / "out", "-m", sample, "--keep-ir")
    assert sorted(path.name for path in (tmp_path / "out/models").iterdir()) == ["model.bin", "model.xml"]
    runner = tmp_path / "out/bin/ovtrim-run"
    for model in (sample, tmp_path / "out/models/model.xml"):
        assert_same_bits(outputs_of([runner, model], sample_input()), ovtrim_outputs(model, sample_input()))
    refusal = execute(runner, save(trimming.uncovered(), tmp_path / "other.xml"), status=1)
    assert "Atan" in refusal and "Roll" in refusal


@pytest.mark.plain_build
def test_archive_holds_only_what_is_needed_and_shows_only_the_api(trimmed):
    folder, report = trimmed
    symbols = execute("nm", "--defined-only", "--extern-only", "--format=just-symbols", folder / "lib/libovtrim.a")
    assert "ovtrim_request_infer" in symbols and all(name.startswith("ovtrim_") for name in symbols.split())
    code = int(execute("size", folder / "lib/libovtrim.a").splitlines()[1].split()[0])
    assert code < 1.1 * report["library_bytes"]


@pytest.mark.plain_build
def test_report_accounts_for_every_byte_and_keeps_names_as_text(tmp_path):
    name = "</script><script>alert(1)</script>"
    models = [save(app_models.classifier(name), tmp_path / "a.xml"), save(trimming.uncovered(), tmp_path / "b.xml")]
    report = trim(tmp_path / "out", "-m", *models)
    library = tmp_path / "out/lib/libovtrim.so"
    assert sum(part["bytes"] for part in report["parts"]) == library.stat().st_size
    assert [part["models"] for part in report["parts"] if part["name"].startswith("Roll")] == [["b"]]
    needs = execute("readelf", "--version-info", library)
    for key, prefix in [("glibc", "GLIBC"), ("libstdcxx", "GLIBCXX"), ("cxxabi", "CXXABI")]:
        versions = re.findall(rf"{prefix}_([\d.]+)", needs)
        assert report[f"oldest_{key}"] == max(versions, key=lambda version: list(map(int, version.split("."))))

    page = (tmp_path / "out/report.html").read_text()
    assert json.loads(re.search(r'application/json">(.*?)</script>', page)[1]) == report
    assert report["profiles"][0]["layers"] and name not in page and not re.search(r"src=|href=|https?:", page)


def test_second_run_replaces_its_own_files_and_no_others(sample, tmp_path):
    trim(tmp_path, "-m", f"old={sample}", f"edited={sample}", "--isa", "scalar")
    mine = {tmp_path / name: b"mine" for name in ("notes.txt", "models/mine.ovt", "models/edited.ovt")}
    for path, contents in mine.items():
        path.write_bytes(contents)
    trim(tmp_path, "-m", sample, "--isa", "scalar")
    assert sorted(path.stem for path in (tmp_path / "models").iterdir()) == ["edited", "mine", "model"]
    assert {path: path.read_bytes() for path in mine} == mine

    before = files_in(tmp_path)
    refusal = ovtrim("trim", "-m", f"mine={sample}", "--isa", "scalar", "-o", tmp_path, status=1).stderr
    assert "mine.ovt' is in the way" in refusal and files_in(tmp_path) == before


def test_failure_or_interruption_changes_nothing(sample, trimmed, tmp_path):
    (tmp_path / "cut.xml").write_text(sample.read_text()[:900])
    assert "cut.xml" in ovtrim("trim", "-m", "cut.xml", status=1, cwd=tmp_path).stderr
    assert not (tmp_path / "cut-trimmed").exists()

    folder = shutil.copytree(trimmed[0], tmp_path / "earlier")
    command = [OVTRIM, "trim", "-m", sample, "--isa", "scalar", "-o", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Linking" in line)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stderr.read() and process.wait() == 1
    assert files_in(folder) == files_in(trimmed[0])


def test_difference_from_the_full_runtime_fails(sample, tmp_path):
    """In a copy of the tool whose full runner adds a byte to an output."""
    (tmp_path / "bin").mkdir()
    for name in ("lib", "share"):
        (tmp_path / name).symlink_to(BUILD / name)
    full = tmp_path / "bin/ovtrim-run"
    full.write_text(f'#!/bin/sh\n"{BUILD}/bin/ovtrim-run" "$@" && echo >> "$2/output0.npy"\n')
    full.chmod(0o755)
    refusal = execute(shutil.copy(OVTRIM, tmp_path / "bin"), "trim", "-m", sample, status=1, cwd=tmp_path)
    assert "gives other results" in refusal and not (tmp_path / "model-trimmed").exists()


def test_model_that_no_seeded_data_fits_is_trimmed_but_unverified(tmp_path):
    x = op.parameter([-1])
    model = save(ov.Model([op.abs(op.reshape(x, np.array([37, 41]), False))], [x]), tmp_path / "odd.xml")
    checks = trim(tmp_path / "out", "-m", model, "--isa", ISAS[-1])["checks"]
    assert not checks[0]["verified"] and "--data-shape" in checks[0]["result"]
    assert trim(tmp_path / "out", "-m", model, "--isa", ISAS[-1], "--data-shape", "[1517]")["checks"][0]["verified"]


def test_missing_compiler_gets_advice(sample, tmp_path):
    refusal = execute(OVTRIM, "trim", "-m", sample, status=1, cwd=tmp_path, OVTRIM_CXX="no-such-compiler")
    assert "apt-get install g++" in refusal
    other = "x86_64" if "neon" in ISAS else "aarch64"
    refusal = execute(OVTRIM, "trim", "-m", sample, "--target", other, status=1, cwd=tmp_path, PATH=tmp_path)
    assert "apt-get install g++-" in refusal and not list(tmp_path.iterdir())
