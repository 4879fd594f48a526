"""What docs/formats.md promises for damaged compiled models, for input past a limit, and for a full disk."""

import resource
import signal
import subprocess

import app_models
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import OVTRIM, ovtrim, save


@pytest.fixture
def model(tmp_path):
    return save(app_models.classifier(), tmp_path / "model.xml")


def test_a_damaged_ovt_is_refused(model, tmp_path):
    ovt = tmp_path / "model.ovt"
    ovtrim("compile", "-m", model, "-o", ovt)
    sound = ovt.read_bytes()
    cases = [(b"", "no .ovt file"), (sound[:20], "cut short"), (sound[:-64], "truncated"), (sound + b"\n", "damaged")]
    cases.append((sound.replace(b"\r\n", b"\n"), "no .ovt file"))
    for position, cause in [(8, "format version"), (12, "damaged"), (24, "damaged"), (90, "damaged"), (-1, "damaged")]:
        flipped = bytearray(sound)
        flipped[position] ^= 0x40
        cases.append((flipped, cause))
    for contents, cause in cases:
        ovt.write_bytes(contents)
        message = ovtrim("run", "-m", ovt, status=1).stderr
        assert "model.ovt" in message and cause in message and "compile" in message


def test_files_past_their_limits_are_refused(tmp_path):
    for name, size, command, limit in [
        ("huge.xml", 513 << 20, ["info", "-m"], "512 MiB"),
        ("huge.csv", 3 << 30, ["gen-header"], "2 GB"),
    ]:
        with open(tmp_path / name, "wb") as file:
            file.write(b"<net>")
            file.truncate(size)
        message = ovtrim(*command, name, status=1, cwd=tmp_path).stderr
        assert name in message and limit in message


def test_a_tensor_larger_than_the_machine_is_refused(tmp_path):
    x = op.parameter([1])
    path = save(ov.Model([op.exp(op.broadcast(x, [1 << 20, 1 << 24]))], [x]), tmp_path / "huge.xml")
    assert "out of memory" in ovtrim("run", "-m", path, status=1).stderr


@pytest.mark.parametrize(
    "arguments", ["optimize -o out/a.xml", "compile -o out/a.ovt", "run --output-dir out", "collect -o out/a.csv"]
)
def test_a_full_disk_leaves_earlier_outputs(model, tmp_path, arguments):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "out").mkdir()
    ovtrim(*arguments.split(), "-m", model, cwd=tmp_path)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    command = [OVTRIM, *arguments.split(), "-m", model]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=fill_disk, capture_output=True, text=True)
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert before and {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
