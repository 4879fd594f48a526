"""What the CPU plugin makes of several layers together: fusions, layouts, views, stacks and the choice of kernel."""

import json
import re

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import ISAS, assert_close, check_model, openvino_outputs, ovtrim, ovtrim_outputs, reals, save


def stored(values):
    return op.convert(op.constant(np.asarray(values, np.float16)), "f32")


def per_channel(rng, x, low=-1.0, high=1.0):
    return stored(rng.uniform(low, high, [1, x.shape[1], 1, 1]))


def convolve(rng, x, channels, kernel=1, stride=1, groups=1, dilation=1, keep=stored):
    depth = x.shape[1] // groups
    weights = rng.standard_normal([groups, channels // groups, depth, kernel, kernel]) / np.sqrt(depth) / kernel
    window = [stride] * 2, [dilation * (kernel // 2)] * 2, [dilation * (kernel // 2)] * 2, [dilation] * 2
    y = op.group_convolution(x, keep(weights), *window) if groups > 1 else op.convolution(x, keep(weights[0]), *window)
    return op.add(y, per_channel(rng, y))


def max_pool(x):
    return op.max_pool(x, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)


def families(path):
    ovtrim("collect", "-m", path, "--isa", "avx2", cwd=path.parent)
    return set(re.findall(r"cpu_(\w+)_avx2", next(path.parent.glob("*.csv")).read_text()))


def check_network(model, inputs, folder, expected=None, tolerance=1e-4):
    """Also holds the bits to be the same on any number of threads. Gives the kernel families in use."""
    path = save(model, folder / "model.xml")
    expected = expected or openvino_outputs(path, inputs)
    for isa in ISAS[1:]:
        outputs = ovtrim_outputs(path, inputs, "--threads", 1, isa=isa)
        for index, output in enumerate(outputs):
            assert_close(output, expected[index], tolerance, f"output {index} on {isa}")
        again = ovtrim_outputs(path, inputs, "--threads", 3, "--repeat", 2, isa=isa)
        assert [output.tobytes() for output in again] == [output.tobytes() for output in outputs], isa
    return families(path)


def random_layer(rng, x, earlier):
    _, channels, height, width = x.shape
    wider = int(rng.choice([1, 3, 8, 12, 16, 24, 40, 64, 136]))
    same = [other for other in earlier if other.shape == x.shape]
    beside = [other for other in earlier if list(other.shape)[2:] == [height, width] and other.shape[1] < 100]

    def pick(values):
        return values[rng.integers(len(values))]

    def shuffle():
        split = op.reshape(x, [x.shape[0], 2, channels // 2, height, width], False)
        return op.reshape(op.transpose(split, [0, 2, 1, 3, 4]), list(x.shape), False)

    layers = [
        lambda: convolve(rng, x, wider),
        lambda: convolve(rng, x, wider, pick([3, 3, 5]), pick([1, 1, 2]), dilation=pick([1, 1, 2])),
        lambda: convolve(rng, x, channels, pick([3, 5]), pick([1, 2]), groups=channels),
        lambda: op.relu(x),
        lambda: op.prelu(x, stored(rng.uniform(0, 0.3, [pick([1, channels])]))),
        lambda: pick([op.tanh, op.hswish, op.swish, op.sigmoid, op.mish, op.erf])(x),
        lambda: op.multiply(x, per_channel(rng, x, 0.5, 1.5)),
        lambda: pick([op.add, op.subtract, op.maximum, op.multiply])(*rng.permutation([x, pick(same)])),
        lambda: op.multiply(x, op.sigmoid(op.reduce_mean(x, [2, 3], True))),
        lambda: op.concat([x, pick(beside or [x])], 1),
        lambda: max_pool(op.relu(x)),
        lambda: op.transpose(x, [0, 1, 3, 2]),
        lambda: op.pad(x, [0, 0, 1, 0], [0, 0, 0, 2], "edge"),
        lambda: op.softmax(x, pick([1, 2, 3])),
    ]
    if channels % 2 == 0:
        layers += [shuffle, lambda: op.split(x, 1, 2).output(pick([0, 1])), lambda: convolve(rng, x, 24, 3, groups=2)]
    if height * width < 500:
        layers.append(lambda: op.depth_to_space(convolve(rng, x, 32, 3), pick(["blocks_first", "depth_first"]), 2))
    y = pick(layers)()
    return y.output(0) if isinstance(y, ov.Node) else y


@pytest.mark.parametrize("seed", range(24))
def test_random_networks(seed, tmp_path):
    rng = np.random.default_rng(seed)
    # The larger images pass between layers in bands.
    low, high = (60, 80) if seed % 3 == 0 else (5, 24)
    image = reals(rng, rng.integers(1, 3), rng.choice([3, 16, 32]), *rng.integers(low, high, 2))
    x = op.parameter(image.shape)
    values = [x.output(0)]
    for _ in range(14):
        values.append(random_layer(rng, values[-1], values))
    check_network(ov.Model([values[-1], values[rng.integers(1, 14)]], [x]), [image], tmp_path)


@pytest.mark.parametrize("keep", [stored, np.float32], ids=["f16", "f32"])
def test_each_way_to_convolve(rng, keep, request, tmp_path):
    image = reals(rng, 1, 3, 120, 100)
    x = op.parameter(image.shape)
    y = max_pool(op.relu(convolve(rng, x, 40, 5, keep=keep)))
    wide = op.relu(convolve(rng, y, 72, keep=keep))
    y = op.add(y, convolve(rng, op.relu(convolve(rng, wide, 72, 3, groups=72)), 40, keep=keep))
    y = op.relu(convolve(rng, y, 80, 3, keep=keep))
    y = op.relu(convolve(rng, y, 144, 3, 2, keep=keep))
    y = op.relu(convolve(rng, y, 272, 3, 3, keep=keep))
    used = check_network(ov.Model([convolve(rng, y, 128, 3, keep=keep)], [x]), [image], tmp_path)
    assert {f"{way}_{request.node.callspec.id}" for way in ("stack", "winograd", "sparse")} <= used


@pytest.mark.parametrize(("channels", "outputs"), [(64, 80), (8, 3)], ids=["winograd", "widened"])
def test_infinities_stay_under_their_windows(rng, channels, outputs, tmp_path):
    image = reals(rng, 1, channels, 12, 16)
    image[0, 1, 2, 3], image[0, 5, 9, 12] = np.inf, np.nan
    x = op.parameter(image.shape)
    check_network(ov.Model([convolve(rng, x, outputs, 3)], [x]), [image], tmp_path)


def test_volumes_and_einsum_use_the_tuned_product(rng, tmp_path):
    volume, table = reals(rng, 2, 8, 5, 9, 10), reals(rng, 9, 7, 10)
    x, other = op.parameter(volume.shape), op.parameter(table.shape)
    y = op.relu(op.convolution(x, stored(reals(rng, 12, 8, 3, 3, 3) / 9), [2, 1, 1], [1, 1, 1], [2, 1, 1], [1, 1, 1]))
    model = ov.Model([op.einsum([y, other], "bcdhw,hkw->kbchd")], [x, other])
    assert {"winograd_f16", "matmul"} <= check_network(model, [volume, table], tmp_path)


def test_a_program_does_not_grow_with_its_inputs(rng, tmp_path):
    volume, line = op.parameter([1, 8, 2**24, 4, 4]), op.parameter([2**24])
    outputs = [
        op.convolution(volume, stored(reals(rng, 4, 8, 3, 3, 3)), *[[1, 1, 1]] * 4),
        op.prelu(line, stored([0.5])),
    ]
    path = save(ov.Model(outputs, [volume, line]), tmp_path / "model.xml")
    assert json.loads(ovtrim("info", "-m", path, "--json").stdout)["sizes"]["ovt"] < 64 << 10


def test_a_fused_operand_may_turn_out_to_broadcast(rng):
    x, other = op.parameter([-1, -1, 24]), op.parameter([-1, -1, 40])
    y = op.tanh(
        op.add(op.add(op.matmul(x, stored(reals(rng, 24, 40) / 8), False, False), stored(reals(rng, 40))), other)
    )
    for rows, other_rows in [((2, 5), (2, 5)), ((2, 5), (1, 5)), ((1, 1), (3, 7))]:
        check_model(ov.Model([y], [x, other]), [reals(rng, *rows, 24), reals(rng, *other_rows, 40)], dynamic=False)


def test_levels_may_turn_out_to_broadcast(rng):
    x, other = op.parameter([-1, -1]), op.parameter([-1, -1])
    levels = op.fake_quantize(x, *np.float32([-4, 3.96875, -4, 3.96875]), 256)
    model = ov.Model([op.add(levels, other), op.add(op.tanh(other), levels)], [x, other])
    inputs = [np.round(reals(rng, 9, 1) * 32) / 32, reals(rng, 9, 40)]
    check_model(model, inputs, expected=[inputs[0] + inputs[1], np.tanh(inputs[1]) + inputs[0]], dynamic=False)


def test_an_operand_inside_a_stack_may_turn_out_to_broadcast(rng, tmp_path):
    x, other = op.parameter([1, 8, 80, 80]), op.parameter([1, 32, -1, -1])
    model = ov.Model([convolve(rng, op.add(convolve(rng, x, 32), other), 32, 3, groups=32)], [x, other])
    inputs = [reals(rng, 1, 8, 80, 80), reals(rng, 1, 32, 1, 80)]
    # On open shapes OpenVINO's CPU plugin gives zeros here, and damages its own memory.
    fixed = model.clone()
    fixed.reshape({1: inputs[1].shape})
    check_network(model, inputs, tmp_path, openvino_outputs(fixed, inputs))


def quantized(rng, x, channels, kernel, **options):
    """Weights in eighths and inputs in powers of two, so that every sum is exact and no level is a near tie."""

    def keep(weights):
        codes = op.constant(rng.integers(-127, 128, weights.shape).astype(np.int8))
        return op.multiply(op.convert(codes, "f32"), np.float32(2.0**-9))

    return convolve(rng, x, channels, kernel, keep=keep, **options)


@pytest.mark.parametrize("size", [9, 70])
def test_integer_layers_are_exact(size, tmp_path):
    def build(quantize):
        rng = np.random.default_rng(size)
        x = op.parameter([1, 3, size, size])
        y = quantize(quantized(rng, quantize(x, -128, 1 / 32), 32, 3), 0, 1 / 64)
        y = quantize(quantized(rng, y, 32, 3, groups=32), -100, 1 / 32)
        parts = [quantize(quantized(rng, y, width, 1), 0, step) for width, step in ((12, 1 / 16), (20, 1 / 64))]
        y = quantize(op.add(quantized(rng, op.concat(parts, 1), 32, 3), y), 0, 1 / 8)
        return ov.Model([quantized(rng, max_pool(y), 70, 1)], [x])

    def fake_quantize(x, first, step):
        low, high = np.float32([first * step, (first + 255) * step])
        return op.fake_quantize(x, low, high, low, high, 256)

    # OpenVINO's int8 kernels saturate without VNNI, so it is given the formula.
    def formula(x, first, step):
        level = op.round(op.divide(x, np.float32(step)), "half_to_even")
        return op.multiply(op.clamp(level, first, first + 255), np.float32(step))

    image = reals(np.random.default_rng(0), 1, 3, size, size)
    used = check_network(build(fake_quantize), [image], tmp_path, openvino_outputs(build(formula), [image]))
    assert "gemm_int8" in used and ("stack_int8" in used) == (size == 70) and "gemm_u8" not in used


@pytest.mark.parametrize("rows", [1, 3, 21])
def test_neighbouring_weights_never_saturate(rng, rows, tmp_path):
    """Each column has one pair of weights, with a sum on either side of what an i16 holds at the highest level."""
    pairs = [(a, b) for a in (-128, -127, -65, -64, 0, 64, 65, 127) for b in (-128, -64, -2, -1, 1, 2, 64, 127)]
    codes = np.zeros((2 * len(pairs), len(pairs)), np.int8)
    for column, pair in enumerate(pairs):
        codes[2 * column : 2 * column + 2, column] = pair
    x = op.parameter([rows, len(codes)])
    levels = op.fake_quantize(x, *np.float32([0, 255, 0, 255]), 256)
    weights = op.multiply(op.convert(op.constant(codes), "f32"), np.float32(0.5))
    model = ov.Model([op.matmul(levels, weights, False, False)], [x])
    data = rng.integers(0, 256, (rows, len(codes))).astype(np.float32)
    data[0] = 255
    assert "gemm_int8" in check_network(model, [data], tmp_path, [data @ codes * np.float32(0.5)], tolerance=0)


@pytest.mark.parametrize(("kind", "family"), [("u8", "u8"), ("i8", "u8"), ("u4", "u4"), ("i4", "u4"), ("nf4", "nf4")])
def test_compressed_weights_stay_narrow_and_tied(rng, kind, family, tmp_path):
    element = getattr(ov.Type, kind)
    codes = ov.Tensor(element, [150, 4, 32])
    codes.data.reshape(-1).view(np.uint8)[:] = rng.integers(0, 256, codes.byte_size)
    scales = stored(rng.uniform(0.01, 0.02, [150, 4, 1]))
    table = op.reshape(op.multiply(op.convert(ov.op.Constant(codes), "f32"), scales), [150, 128], False)
    tokens = op.parameter([-1], np.int64)
    model = ov.Model([op.matmul(op.tanh(op.gather(table, tokens, 0)), table, False, True)], [tokens])
    assert {f"lookup_{family}", f"gemm_{family}"} <= check_network(model, [rng.integers(0, 150, 20)], tmp_path)
    ovtrim("compile", "-m", tmp_path / "model.xml", cwd=tmp_path)
    assert (tmp_path / "model.ovt").stat().st_size < codes.byte_size + 8192


@pytest.mark.parametrize("seed", range(12))
def test_windows_skip_their_padding(seed, tmp_path):
    """Depthwise layers and pools read their input in place, with padding that may be uneven or wider than the image."""
    rng = np.random.default_rng(seed)
    channels = int(rng.choice([5, 16, 32, 80]))
    image = reals(rng, 2, channels, *rng.integers(3, 30, 2))
    x = op.parameter(image.shape)
    outputs = []
    for width, stride, dilation in [(3, 1, 1), (3, 2, 1), (5, 1, 1), (3, 1, 4), (4, 3, 2)]:
        weights = stored(reals(rng, channels, 1, 1, rng.integers(1, 4), width))
        pads = rng.integers(0, 3, 2), rng.integers(0, 12, 2) + (width - 1) * dilation
        outputs.append(op.group_convolution(x, weights, [stride] * 2, *pads[:: rng.choice([1, -1])], [dilation] * 2))
    pads = rng.integers(0, 3, (2, 2)).tolist()
    outputs += [max_pool(x), op.avg_pool(x, [1, 2], *pads, [3, 3], bool(seed % 2))]
    check_network(ov.Model([y.output(0) if isinstance(y, ov.Node) else y for y in outputs], [x]), [image], tmp_path)


@pytest.mark.parametrize("activation", [op.relu, op.tanh])
def test_a_sum_follows_a_stacked_maximum(rng, activation, tmp_path):
    image = reals(rng, 1, 8, 70, 70)
    x = op.parameter(image.shape)
    y = max_pool(activation(convolve(rng, x, 32)))
    used = check_network(ov.Model([op.add(y, per_channel(rng, y))], [x]), [image], tmp_path)
    assert "dense_stack_f16" in used and "pool" not in used
