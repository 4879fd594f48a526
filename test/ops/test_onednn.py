"""oneDNN's kernels against OpenVINO. Below AVX-512 they multiply in f32 whatever was asked, which is tested too."""

import json
import subprocess

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import (
    ISAS,
    OVTRIM,
    Case,
    assert_close,
    check,
    const,
    openvino_outputs,
    ovtrim,
    ovtrim_outputs,
    reals,
    save,
)
from test_convolution import random_window, square_window
from weights import in_form

pytestmark = pytest.mark.skipif(not (OVTRIM.parent / "../lib/libovtrim_onednn.so").exists(), reason="no oneDNN")
ONEDNN = ["--kernels", "onednn"]


@pytest.fixture(autouse=True)
def sleeping_threads(monkeypatch):
    """OpenMP's threads would spin for whole time slices on a busy machine."""
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


def kernels_of(model, folder, *options):
    path = save(model, folder / "model.xml")
    return set(json.loads(ovtrim("info", "-m", path, "--json", *options).stdout)["kernels"])


def onednn_kernels_of(model, folder, *options):
    return {name for name in kernels_of(model, folder, *ONEDNN, *options) if name.startswith("onednn_")}


def network(rng, shape=(1, 16, 12, 12)):
    x = op.parameter(list(shape))
    y = op.convolution(x, reals(rng, 16, 16, 3, 3) / 20, [1, 1], [1, 1], [1, 1], [1, 1])
    y = op.relu(op.add(op.add(y, reals(rng, 1, 16, 1, 1)), x))
    y = op.convolution_backprop_data(y, reals(rng, 16, 8, 2, 2) / 8, [2, 2])
    return ov.Model([op.matmul(op.reduce_mean(op.tanh(y), [2, 3]), reals(rng, 8, 5), False, False)], [x])


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolutions_and_their_transposes(rng, rank):
    cases = []
    for groups, channels, filters in [(1, 3, 17), (1, 40, 32), (1, 17, 1), (3, 4, 5), (24, 1, 1), (4, 1, 2)]:
        data = reals(rng, rng.integers(1, 3), groups * channels, *rng.integers(6, 10, rank))
        prefix, leading = ("Group", [groups]) if groups > 1 else ("", [])
        kernel, window = random_window(rng, rank)
        weights = in_form(reals(rng, *leading, filters, channels, *kernel), rng.choice(["f32", "f16"]))
        cases.append(Case(prefix + "Convolution", 1, [data, weights], **window))
        kernel, window = random_window(rng, rank)
        window |= {"auto_pad": "explicit", "output_padding": rng.integers(0, window["strides"]).tolist()}
        weights = const(reals(rng, *leading, channels, filters, *kernel))
        cases.append(Case(prefix + "ConvolutionBackpropData", 1, [data, weights], **window))
    check(cases, ONEDNN)


def test_matmul(rng):
    cases = []
    shapes = [((5, 40), (40, 33)), ((2, 3, 7, 17), (17, 70)), ((2, 1, 6, 9), (3, 9, 4)), ((4, 3), (2, 3, 1))]
    for left, right in shapes:
        for swap_a, swap_b, form in [(0, 0, "f16"), (0, 1, "f32"), (1, 0, "f32"), (0, 0, "input"), (1, 1, "input")]:
            a, b = reals(rng, *left), reals(rng, *right)
            a, b = a.swapaxes(-1, -2).copy() if swap_a else a, b.swapaxes(-1, -2).copy() if swap_b else b
            cases.append(Case("MatMul", 1, [a, in_form(b, form)], transpose_a=bool(swap_a), transpose_b=bool(swap_b)))
    cases.append(Case("MatMul", 1, [reals(rng, 9), const(reals(rng, 9, 4))], transpose_a=False, transpose_b=False))
    check(cases, ONEDNN)


def test_an_empty_sum_is_zero(tmp_path):
    a, b = op.parameter([-1, -1]), op.parameter([-1, -1])
    path = save(ov.Model([op.add(op.matmul(a, b, False, False), np.float32(2))], [a, b]), tmp_path / "model.xml")
    [result] = ovtrim_outputs(path, [np.ones((3, 0), np.float32), np.ones((0, 4), np.float32)], *ONEDNN)
    assert_close(result, np.full((3, 4), 2, np.float32))


def followers(columns):
    """Each takes a layer's result and a tensor of its shape. Some are no post-ops, or only in part."""
    plain = [op.relu, op.sigmoid, op.tanh, op.hswish, op.hsigmoid, op.mish, op.exp, op.swish, op.abs, op.negative]
    return [
        *(lambda y, z, unary=unary: unary(y) for unary in plain),
        *(lambda y, z, binary=binary: binary(y, z) for binary in [op.subtract, op.divide, op.minimum, op.maximum]),
        lambda y, z: op.gelu(op.add(y, columns), "erf"),
        lambda y, z: op.gelu(y, "tanh"),
        lambda y, z: op.elu(y, 0.3),
        lambda y, z: op.swish(y, np.float32(1.7)),
        lambda y, z: op.sqrt(op.clamp(y, 0.25, 1.5)),
        lambda y, z: op.prelu(y, np.float32([0.1])),
        lambda y, z: op.maximum(op.multiply(op.tanh(y), columns), columns),
        lambda y, z: op.multiply(op.relu(op.add(y, z)), z),
        lambda y, z: op.add(op.prelu(op.add(y, z), columns), z),
        lambda y, z: op.relu(op.subtract(z, op.tanh(y))),
    ]


@pytest.mark.parametrize("kind", ["convolution", "deconvolution", "matmul"])
def test_post_ops(rng, kind):
    def layer(x):
        if kind == "matmul":
            return op.matmul(x, weights, False, False)
        if kind == "deconvolution":
            return op.convolution_backprop_data(x, weights, [1, 1], None, [1, 1], [1, 1])
        return op.convolution(x, weights, **square_window(pad=1))

    shape, weights, columns = (2, 20, 5, 6), reals(rng, 20, 20, 3, 3) / 40, reals(rng, 1, 20, 1, 1)
    if kind == "matmul":
        shape, weights, columns = (2, 7, 20), reals(rng, 20, 20) / 12, reals(rng, 1, 1, 20)
    check(
        (
            Case(lambda x, z, then=then: then(layer(x), z), 13, [reals(rng, *shape), reals(rng, *shape, low=0.5)])
            for then in followers(columns)
        ),
        ONEDNN,
    )


def test_an_operand_may_outgrow_the_layer(rng):
    weights = reals(rng, 6, 4)
    inputs = [reals(rng, 1, 6), reals(rng, 5, 4)]
    check([Case(lambda x, z: op.add(op.matmul(x, weights, False, False), z), 13, inputs)], ONEDNN)


@pytest.mark.parametrize("zero", [0, 128])
def test_int8_is_exact_at_the_ends_of_its_range(rng, tmp_path, zero):
    """All scales are powers of two and all sums whole, so f32 gives the true result. Saturation would show."""

    def quantized(x, step):
        low, high = np.float32(-zero * step), np.float32((255 - zero) * step)
        return op.fake_quantize(x, low, high, low, high, 256)

    def weights(*shape, axis=0):
        scales = np.float32(2) ** rng.integers(-1, 2, [size if i == axis else 1 for i, size in enumerate(shape)])
        return rng.choice(np.int8([-128, -3, 127]), shape), scales.astype(np.float32)

    def model(stored):
        x = op.parameter([2, 24, 9, 8])
        levels = quantized(x, 1)
        dense = op.convolution(levels, stored(*filters), **square_window(pad=1))
        depthwise = op.group_convolution(quantized(dense, 4096), stored(*taps), **square_window(2, 1))
        return ov.Model([depthwise, op.matmul(levels, stored(*matrix), False, False)], [x])

    filters, taps, matrix = weights(32, 24, 3, 3), weights(32, 1, 1, 3, 3), weights(8, 19, axis=1)
    integer = model(lambda codes, scales: op.multiply(op.convert(codes, np.float32), scales))
    assert onednn_kernels_of(integer, tmp_path) == {"onednn_convolution_int8", "onednn_matmul_int8"}
    data = rng.choice([0, 1, 254, 255], (2, 24, 9, 8)).astype(np.float32) - zero
    for isa in ISAS:
        actual = ovtrim_outputs(tmp_path / "model.xml", [data], *ONEDNN, isa=isa)
        for result, expected in zip(actual, openvino_outputs(model(np.multiply), [data])):
            assert_close(result, expected, 1e-6, isa)


def test_bf16_is_near_f32_and_says_how_near(rng, tmp_path):
    model, inputs = network(rng), [reals(rng, 1, 16, 12, 12)]
    bf16 = ["--infer-precision", "bf16"]
    names = {f"onednn_{name}_bf16" for name in ["convolution", "deconvolution", "matmul"]}
    assert onednn_kernels_of(model, tmp_path, *bf16) == names
    assert "bf16 differs from f32" in ovtrim("compile", "-m", "model.xml", *ONEDNN, *bf16, cwd=tmp_path).stdout
    for isa in ISAS:
        assert_close(
            ovtrim_outputs(tmp_path / "model.ovt", inputs, isa=isa)[0], openvino_outputs(model, inputs)[0], 0.03
        )


def test_a_tuned_model_is_right_whichever_kernels_win(rng, tmp_path):
    """test/unit/tuning_test.cpp has the choice itself, on given times."""
    model, inputs = network(rng), [reals(rng, 1, 16, 12, 12)]
    [result] = ovtrim_outputs(save(model, tmp_path / "model.xml"), inputs, "--kernels", "tune")
    assert_close(result, openvino_outputs(model, inputs)[0])


def test_it_prepares_once_and_on_the_threads_given(rng, tmp_path, monkeypatch):
    path = save(network(rng), tmp_path / "model.xml")
    monkeypatch.setenv("ONEDNN_VERBOSE", "2")
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert "onednn_verbose" not in ovtrim("run", "-m", path).stdout
    once, often = (ovtrim("run", "-m", path, *ONEDNN, "--threads", 3, "--repeat", n).stdout for n in (1, 4))
    assert "nthr:3" in once
    assert often.count("exec,cpu,matmul") == 4 * once.count("exec,cpu,matmul") > 0
    for event in ["create:", "exec,cpu,reorder"]:
        assert often.count(event) == once.count(event) > 0


def test_shapes_may_change_between_runs(rng, tmp_path):
    """A loop feeds the layer more rows in each turn."""
    x, rows, weights = op.parameter([1, 24]), op.parameter([-1, 24]), reals(rng, 24, 24) / 8
    grown = op.result(op.concat([rows, op.tanh(op.matmul(rows, weights, False, False))], 0))
    loop = op.loop(op.constant([4]), op.constant([True]))
    loop.set_function(ov.Model([op.result(op.constant([True])), grown], [rows]))
    loop.set_special_body_ports([-1, 0])
    loop.set_merged_input(rows, x.output(0), grown.output(0))
    last = loop.get_iter_value(grown.output(0), -1)
    loop.validate_and_infer_types()
    model = ov.Model([op.result(last)], [x])
    assert onednn_kernels_of(model, tmp_path) == {"onednn_matmul_f32"}
    expected = data = reals(rng, 1, 24)
    for _ in range(4):
        expected = np.concatenate([expected, np.tanh(expected @ weights)])
    assert_close(ovtrim_outputs(tmp_path / "model.xml", [data], *ONEDNN, "--repeat", 2)[0], expected)


@pytest.mark.plain_build
def test_only_a_runtime_that_needs_it_links_it(rng, tmp_path):
    def trim(*options):
        return json.loads(ovtrim("trim", "-m", path, "--isa", ISAS[-1], "--json", *options, cwd=tmp_path).stdout)

    path = save(network(rng, (1, 16, -1, -1)), tmp_path / "model.xml")
    report = trim("-o", "with", *ONEDNN)
    assert report["checks"][0]["verified"] and "libdnnl" in str(report["libraries"])
    assert report["dependencies"][0]["name"].startswith("libdnnl") and report["dependencies"][0]["bytes"] > 1e6
    assert "onednn_deconvolution_f32" in (tmp_path / "with/usage.csv").read_text()
    report = trim("-o", "without")
    assert "libdnnl" not in str(report["libraries"]) and not report["dependencies"]
    command = [tmp_path / "without/bin/ovtrim-run", tmp_path / "with/models/model.ovt"]
    assert "onednn_convolution_f32" in subprocess.run(command, capture_output=True, text=True).stderr
    assert "dnnl" not in subprocess.run(["ldd", OVTRIM], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["run", "--infer-precision", "bf16"], "add --kernels onednn"),
        (["run", "--infer-precision", "i16", *ONEDNN], "do not multiply in i16"),
        (["compile", "-d", "VPU", *ONEDNN], "are for the CPU"),
        (["trim", "--static", *ONEDNN], "leave out --static"),
        (["trim", "--keep-ir", "--kernels", "tune"], "would tune anew"),
    ],
)
def test_choices_that_cannot_work_are_refused(rng, tmp_path, arguments, advice):
    path = save(network(rng), tmp_path / "model.xml")
    assert advice in ovtrim(*arguments, "-m", path, status=1, cwd=tmp_path).stderr
