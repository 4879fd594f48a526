"""What all commands have in common, and `info`."""

import json
import os
import pty
import re
import subprocess

import app_models
import pytest
from differential import OVTRIM, ovtrim, save


@pytest.fixture
def model(tmp_path):
    return save(app_models.classifier(), tmp_path / "model.xml")


def test_every_command_has_help_with_examples():
    commands = re.findall(r"^  ([a-z-]+)  ", ovtrim("--help").stdout, re.MULTILINE)
    assert {"trim", "optimize", "collect", "merge-stats", "gen-header", "compile", "run", "benchmark", "info"} == set(
        commands
    )
    for command in commands:
        assert f"Examples:\n  ovtrim {command}" in ovtrim(command, "--help").stdout


def test_version():
    assert re.fullmatch(r"ovtrim \d+\.\d+\.\d+\n", ovtrim("--version").stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Usage"),
        (["optimise"], "Did you mean 'optimize'?"),
        (["run"], "--model is required"),
        (["run", "-m", "a.xml", "--treads", "2"], "Did you mean '--threads'?"),
        (["run", "-m", "a.xml", "--repeat", "0"], "--repeat"),
        (["run", "-m", "a.xml", "-d", "GPU"], "CPU or VPU"),
        (["run", "-m", "a.xml", "--shape", "[1,x]"], "--shape"),
        (["run", "-m", "a.xml", "--data-shape", "[1,?]"], "--data-shape"),
        (["benchmark", "-m", "a.xml", "-pcsort", "nosort"], "Did you mean 'no_sort'?"),
    ],
)
def test_wrong_usage(words, message):
    done = ovtrim(*words, status=2)
    assert message in done.stderr and done.stdout == ""


@pytest.mark.parametrize("words", [[], ["a.ovt", "--threads", "many"], ["a.ovt", "--tread"], ["a.ovt", "b.ovt"]])
def test_wrong_usage_of_the_runner(words):
    assert subprocess.run([OVTRIM.with_name("ovtrim-run"), *words], capture_output=True).returncode == 2


@pytest.mark.parametrize("command", ["run", "compile", "info", "benchmark", "optimize", "collect", "trim"])
def test_other_files_get_the_command_that_helps(model, tmp_path, command):
    (tmp_path / "net.onnx").write_bytes(b"\x08\x07")
    before = set(tmp_path.iterdir())
    for file, advice in [("net.onnx", "ovc 'net.onnx'"), ("model.bin", "'model.xml'"), ("gone.xml", "gone.xml")]:
        assert advice in ovtrim(command, "-m", file, cwd=tmp_path, status=1).stderr
    assert set(tmp_path.iterdir()) == before


def test_paths_hold_anything(tmp_path):
    folder = tmp_path / "a b'c\"$HOME `x` %s,模型=é"
    folder.mkdir()
    model = save(app_models.classifier(), folder / "[мод ель]=1.xml")
    ovtrim("compile", "-m", model.name, cwd=folder)
    ovtrim("run", "-m", model.with_suffix(".ovt"), "--output-dir", folder / "o ut")
    assert (folder / "o ut/output0.npy").exists()


def test_results_do_not_depend_on_the_locale(model, tmp_path):
    """The locale is compiled here, since few machines have one with a decimal comma."""
    definition = tmp_path / "comma"
    definition.write_text(
        'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep "<U002E>"\ngrouping 3;3\nEND LC_NUMERIC\n'
    )
    subprocess.run(["localedef", "-c", "-i", definition, tmp_path / "xx_XX"], capture_output=True)
    environment = {key: value for key, value in os.environ.items() if key != "LC_ALL"}
    environment |= {"LOCPATH": str(tmp_path), "LC_NUMERIC": "xx_XX"}
    if subprocess.run(["env", "printf", "%.1f", "1"], env=environment, capture_output=True).stdout != b"1,0":
        pytest.skip("localedef cannot make a locale here")
    for command in ("run", "info"):
        localized = subprocess.run([OVTRIM, command, "-m", model], env=environment, capture_output=True, text=True)
        assert localized.stdout == ovtrim(command, "-m", model).stdout


def test_colour_only_on_a_terminal():
    def on_terminal(**environment):
        reader, writer = pty.openpty()
        subprocess.run([OVTRIM, "nothing"], stderr=writer, env={"TERM": "xterm", **environment})
        shown = os.read(reader, 4096)
        os.close(reader)
        os.close(writer)
        return shown

    assert b"\x1b[" in on_terminal()
    assert b"\x1b[" not in on_terminal(NO_COLOR="1")
    assert "\x1b[" not in ovtrim("nothing", status=2).stderr


def test_a_full_standard_output_is_a_failure(model):
    with open("/dev/full", "w") as full:
        assert subprocess.run([OVTRIM, "info", "-m", model], stdout=full, stderr=subprocess.DEVNULL).returncode == 1


def test_info(model, tmp_path):
    ovtrim("compile", "-m", model, cwd=tmp_path)
    source, compiled = (
        json.loads(ovtrim("info", "-m", path, "--json").stdout) for path in (model, tmp_path / "model.ovt")
    )
    for info in (source, compiled):
        assert info["inputs"] == [{"names": ["image"], "type": "f32", "shape": "[1,3,32,32]"}]
        assert info["outputs"] == [{"names": ["scores"], "type": "f32", "shape": "[1,10]"}]
        assert info["ops"]["Convolution"] == 1
        assert info["sizes"]["ovt"] == (tmp_path / "model.ovt").stat().st_size
    assert source["sizes"]["bin"] == model.with_suffix(".bin").stat().st_size
    assert source["kernels"] == compiled["kernels"] != []
    assert re.search(r"image +f32 +\[1,3,32,32\]", ovtrim("info", "-m", model).stdout)


def test_info_lists_unsupported_layers(model):
    model.write_text(model.read_text().replace('type="ReLU" version="opset1"', 'type="Magic" version="extension"'))
    info = json.loads(ovtrim("info", "-m", model, "--json", status=1).stdout)
    assert info["unsupported"] == [{"type": "Magic", "opset": "extension", "name": "relu"}]
    assert "Magic" in ovtrim("info", "-m", model, status=1).stderr


def test_info_says_whether_usage_covers_a_model(model, tmp_path):
    other = save(app_models.branches(), tmp_path / "other.xml")
    ovtrim("collect", "-m", model, "-o", tmp_path / "usage.csv")
    covered = json.loads(ovtrim("info", "-m", model, "--stat", tmp_path / "usage.csv", "--json").stdout)
    assert covered["coverage"]["covered"] and covered["coverage"]["missing"] == []
    done = ovtrim("info", "-m", other, "--stat", tmp_path / "usage.csv", status=1)
    assert "If" in done.stdout and "ovtrim collect" in done.stderr
