"""`ovtrim run`, `ovtrim-run` and `compile`: input files, seeded data and outputs."""

import subprocess

import app_models
import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import OVTRIM, load_outputs, openvino_outputs, ovtrim, ovtrim_outputs, save

ARRAY = np.arange(24).reshape(2, 3, 4)


def run_echo(tmp_path, dtype=np.float32, status=0):
    model = save(app_models.echo([-1, 3, 4], dtype), tmp_path / "echo.xml")
    done = ovtrim("run", "-m", model, "--input", tmp_path / "x.npy", "--output-dir", tmp_path / "out", status=status)
    return done.stderr if status else load_outputs(tmp_path / "out")[0]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("code", ["<f4", ">f4", ">f8", "<f2", ">i2", "u1"])
def test_npy_in_any_form(tmp_path, version, order, code):
    with open(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array(file, np.array(ARRAY, code, order=order), version)
    np.testing.assert_array_equal(run_echo(tmp_path), np.float32([*ARRAY, *ARRAY]), strict=True)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.int32, np.int64, np.float16])
@pytest.mark.parametrize("rows", [0, 2])
def test_wider_integers_fit_each_type(tmp_path, dtype, rows):
    array = ARRAY[:rows] % 2
    np.save(tmp_path / "x.npy", array)
    np.testing.assert_array_equal(run_echo(tmp_path, dtype), np.concatenate([array, array]).astype(dtype), strict=True)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (ARRAY + 2**31, "cannot hold element 0"),
        (ARRAY / 2, "cannot hold element 1"),
        (ARRAY[0], "takes the shape [?,3,4], not [3,4]"),
        (ARRAY.astype(complex), "not plain numbers"),
        (ARRAY.astype(str), "not plain numbers"),
        (np.zeros(2, [("a", "<f4")]), "not plain numbers"),
    ],
)
def test_arrays_that_do_not_fit(tmp_path, array, words):
    np.save(tmp_path / "x.npy", array)
    message = run_echo(tmp_path, np.int32, status=1)
    assert "x.npy" in message and words in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:40], "header is damaged"),
        (lambda data: data.replace(b"(2,", b"(x,"), "header is damaged"),
        (lambda data: b"", "not a .npy"),
        (lambda data: b"PK" + data, "savez"),
    ],
)
def test_damaged_npy(tmp_path, damage, words):
    np.save(tmp_path / "x.npy", ARRAY)
    (tmp_path / "x.npy").write_bytes(damage((tmp_path / "x.npy").read_bytes()))
    assert words in run_echo(tmp_path, status=1)


@pytest.fixture
def sequence(tmp_path):
    inputs = [app_models.weights(2, 5, 24), np.ones((2, 5), np.int32)]
    for name, array in zip(("x", "mask"), inputs):
        np.save(tmp_path / f"{name}.npy", array)
    model = save(app_models.sequence(), tmp_path / "sequence.xml")
    return model, openvino_outputs(model, inputs)


def test_named_inputs_go_first_and_the_runner_agrees(sequence, tmp_path):
    model, expected = sequence
    ovtrim("compile", "-m", f"renamed={model}", cwd=tmp_path)
    options = ["--input", "mask.npy", "--input", "x=x.npy", "--threads", "3"]
    ovtrim("run", "-m", model, *options, "--output-dir", "a/b", cwd=tmp_path)
    runner = [OVTRIM.with_name("ovtrim-run"), "renamed.ovt", *options, "--output-dir", "c"]
    subprocess.run(runner, cwd=tmp_path, check=True)
    for tool, alone, right in zip(load_outputs(tmp_path / "a/b"), load_outputs(tmp_path / "c"), expected, strict=True):
        np.testing.assert_allclose(tool, right, atol=1e-5)
        assert tool.tobytes() == alone.tobytes()


def test_missing_inputs_are_seeded_like_the_given_ones(tmp_path):
    a, b = op.parameter([-1, -1], np.int64), op.parameter([-1, -1], np.int64)
    model = save(ov.Model([op.add(a, b)], [a, b]), tmp_path / "add.xml")
    first, again = (ovtrim_outputs(model, [np.zeros((3, 77), np.int64)])[0] for _ in range(2))
    assert set(first.ravel()) == {0, 1}
    np.testing.assert_array_equal(first, again)


def test_seeded_sizes_follow_the_graph_and_the_user(tmp_path):
    model = app_models.sequence(features=750)
    model.reshape({"x": [-1, -1, -1]})
    path = save(model, tmp_path / "open.xml")
    assert "seeded random data for input 0 'x' f32 [1,32,750]" in ovtrim("run", "-m", path).stderr
    assert "pooled: f32 [4,8]" in ovtrim("run", "-m", path, "--data-shape", "mask[4,2],x[4,2,750]").stdout


def test_where_no_size_fits_compile_succeeds_and_says_so(tmp_path):
    a, b = op.parameter([-1]), op.parameter([-1])
    joined = op.concat([a, b], 0)
    model = save(ov.Model([op.reshape(joined, [7, 11], False)], [a, b]), tmp_path / "odd.xml")
    message = ovtrim("compile", "-m", model, cwd=tmp_path).stderr
    assert "unverified" in message and "--data-shape" in message
    assert "--data-shape" in ovtrim("run", "-m", tmp_path / "odd.ovt", status=1).stderr
    assert ovtrim("compile", "-m", model, "--data-shape", "[70],[7]", cwd=tmp_path).stderr == ""


def test_repeat_carries_state(tmp_path):
    model = save(app_models.accumulator(), tmp_path / "state.xml")
    assert ovtrim_outputs(model, [np.float32([[1, 2, 3, 4]])], "--repeat", 3)[0].tolist() == [[4, 7, 10, 13]]


def test_a_compiled_model_refuses_pipeline_options_and_the_source_is_safe(sequence, tmp_path):
    model, _ = sequence
    ovtrim("compile", "-m", model, cwd=tmp_path)
    ovtrim("run", "-m", "sequence.ovt", "-d", "cpu", cwd=tmp_path)
    for options in (["--shape", "x[1,2,24]"], ["-d", "VPU"]):
        assert "compiled already" in ovtrim("run", "-m", "sequence.ovt", *options, cwd=tmp_path, status=1).stderr
    for output in ("sequence.xml", "./sequence.bin"):
        assert "the model itself" in ovtrim("compile", "-m", model, "-o", output, cwd=tmp_path, status=2).stderr


def test_mutated_npy_headers_never_crash(tmp_path):
    rng = np.random.default_rng(0)
    model = save(app_models.echo([-1, -1, -1]), tmp_path / "echo.xml")
    np.save(tmp_path / "x.npy", np.asfortranarray(ARRAY, ">f8"))
    intact, statuses = (tmp_path / "x.npy").read_bytes(), set()
    pieces = [b"", b"0", b"9" * 10, b"9" * 19, b"-", b"(", b")", b",1" * 12, b"'", b"\0", b"\xff"]
    for _ in range(200):
        at = rng.integers(6, 80)
        (tmp_path / "x.npy").write_bytes(intact[:at] + pieces[rng.integers(len(pieces))] + intact[at + 1 :])
        command = [OVTRIM, "run", "-m", model, "--input", tmp_path / "x.npy"]
        statuses.add(subprocess.run(command, capture_output=True, timeout=60).returncode)
    assert statuses == {0, 1}
