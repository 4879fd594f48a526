"""Each pass on small models: the layers that must remain, with the original's results. `kept` marks near misses."""

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from optimizing import Optimized, conv, f32, half, int8, model_of, noise, pass_names

IMAGE = [2, 4, 6, 5]
NHWC, NCHW = [0, 2, 3, 1], [0, 3, 1, 2]
CHANNELS = noise(1, 4, 1, 1, low=0.5, high=2)
KERNEL = noise(4, 4, 3, 3)


def add(x, value):
    return op.add(x, f32(value))


def mul(x, value):
    return op.multiply(x, f32(value))


def quantize(x, low, high, out=None, levels=16):
    return op.fake_quantize(x, *map(f32, (low, high, *(out or (low, high)))), levels)


def pad(x, amounts=(0, 0, 1, 1), value=0):
    return op.pad(x, list(amounts), list(amounts), "constant", f32(value))


def pick(x, axes):
    return op.gather(op.shape_of(x), axes, 0)


def gelu_tanh(x):
    inner = mul(op.add(x, mul(op.power(x, f32(3)), 0.044715)), 0.7978845608)
    return op.multiply(mul(x, 0.5), add(op.tanh(inner), 1))


def layer_norm(x, variance_axis=-1, outside=False):
    deviation = op.subtract(x, op.reduce_mean(x, [-1], True))
    variance = op.reduce_mean(op.power(deviation, f32(2)), [variance_axis], True)
    return op.divide(deviation, add(op.sqrt(variance), 0.1) if outside else op.sqrt(add(variance, 0.1)))


def group_norm(x, groups=(0, 2, -1)):
    normal = op.mvn(op.reshape(x, list(groups), True), [2], True, 1e-3, "inside_sqrt")
    return op.add(mul(op.reshape(normal, op.shape_of(x), False), CHANNELS), half(noise(4, 1, 1)))


def shuffle(x, parts):
    return op.reshape(op.transpose(op.reshape(x, parts, False), [0, 2, 1, 3]), op.shape_of(x), False)


def last_axis(x, begin, end):
    return op.strided_slice(x, [0, begin], [0, end], [1, 1], [0, 0], [0, 0], ellipsis_mask=[1, 0])


def softmax(x):
    powers = op.exp(op.subtract(x, op.reduce_max(x, [1], True)))
    return op.divide(powers, op.reduce_sum(powers, [1], True))


def attention(q, k, v, mask=None, axis=-1):
    scores = op.divide(op.matmul(q, op.transpose(k, [0, 1, 3, 2]), False, False), f32(3))
    return op.matmul(op.softmax(scores if mask is None else op.add(mask, scores), axis), v, False, False)


def residual_in_nhwc(x):
    first = op.transpose(conv(x, KERNEL, 1), NHWC)
    second = op.transpose(conv(op.transpose(op.relu(first), NCHW), KERNEL / 2, 1), NHWC)
    joined = op.concat([op.add(add(second, noise(4)), op.relu(first)), first], 3)
    return op.transpose(op.pad(joined, [0, 1, 0, 2], [0, 0, 1, 0], "constant", f32(1)), NCHW)


def branch_on(condition, x):
    inner = [op.parameter(IMAGE) for _ in range(4)]
    results = [op.result(op.add(op.exp(inner[0]), op.negative(inner[1]))), op.result(op.tanh(inner[2]))]
    choice = op.if_op(condition.output(0))
    choice.set_then_body(ov.Model([results[0]], inner[:2]))
    choice.set_else_body(ov.Model([results[1]], inner[2:]))
    choice.set_input(f32(noise(*IMAGE)).output(0), inner[1], inner[3])
    choice.set_input(x.output(0), inner[0], inner[2])
    return choice.set_output(*results)


def loop_with_constant(x):
    step, state = op.parameter([5]), op.parameter(IMAGE)
    results = [op.result(op.constant(True)), op.result(op.add(op.tanh(state), op.exp(step)))]
    loop = op.loop(op.constant(np.int64(3)), op.constant(True))
    loop.set_function(ov.Model(results, [step, state]))
    loop.set_special_body_ports([-1, 0])
    loop.set_invariant_input(step, f32(noise(5)).output(0))
    loop.set_merged_input(state, x.output(0), results[1].output(0))
    return loop.get_iter_value(results[1].output(0), -1)


def split_and_join(x, order):
    parts = op.split(op.exp(x), 1, 4)
    return op.concat([parts.output(index) for index in order], 1)


def kept(name, build, *shapes):
    return pytest.param(name, build, None, shapes or [IMAGE], id=f"{name}-kept")


def case(name, build, layers, *shapes):
    return pytest.param(name, build, layers, shapes or [IMAGE], id=name)


OPEN = [-1, -1, 6]
HEADS = [2, 3, 5, 4]
CASES = [
    case("share-constants", lambda x: op.maximum(add(x, noise(5)), noise(5)), "Add Maximum"),
    case(
        "share-subexpressions",
        lambda x, y: op.subtract(op.exp(op.add(x, y)), op.add(y, x)),
        "Add Exp Subtract",
        [3],
        [3],
    ),
    kept("share-subexpressions", lambda x: op.add(op.softmax(x, 1), op.softmax(x, 2))),
    kept("share-subexpressions", lambda x: [op.exp(x), op.exp(x)]),
    case("unroll-if", lambda x: branch_on(op.constant(True), x), "Add Exp"),
    case("unroll-if", lambda x: branch_on(op.greater(pick(x, 0), 2), x), "Tanh"),
    case(
        "push-constants",
        lambda x: branch_on(op.less(op.reduce_min(x, [0, 1, 2, 3]), f32(0)), x),
        "Add Exp If Less ReduceMin Tanh",
    ),
    case("push-constants", loop_with_constant, "Add Loop Tanh"),
    case(
        "transpose-into-matmul",
        lambda x, y: op.matmul(*(op.transpose(v, [1, 0]) for v in (x, y)), False, True),
        "MatMul",
        [4, 3],
        [4, 5],
    ),
    kept("transpose-into-matmul", lambda x: op.matmul(op.transpose(x, [1, 0, 2, 3]), noise(5, 2), False, False)),
    case("drop-broadcasts", lambda x: op.add(x, op.broadcast(CHANNELS, IMAGE)), "Add"),
    case("drop-broadcasts", lambda x: op.add(x, op.broadcast(noise(6), op.shape_of(x))), "Add", OPEN),
    kept("drop-broadcasts", lambda x, y: op.add(x, op.broadcast(y, [3, 5])), [1, 5], [5]),
    case(
        "rearrange-weights",
        lambda x: conv(x, op.transpose(op.unsqueeze(half(noise(3, 4, 8)), 0), [3, 2, 0, 1])),
        "Convert Convolution",
    ),
    case(
        "rearrange-weights",
        lambda x: op.group_convolution(
            x, op.reshape(int8(4, 1, 3, 3), [4, 1, 1, 3, 3], False), [1, 1], [0, 0], [0, 0], [1, 1]
        ),
        "Convert GroupConvolution Multiply",
    ),
    case("rearrange-weights", lambda x: op.add(x, op.transpose(int8(5, 6), [1, 0])), "Add Convert Multiply"),
    case("rearrange-weights", lambda x: op.add(x, op.concat([half(noise(2)), half(noise(3))], 0)), "Add Convert"),
    kept("rearrange-weights", lambda x: op.add(x, op.reshape(int8(10, 3), [6, 5], False))),
    case("fold-constants", lambda x: op.reshape(x, op.concat([pick(x, [1]), [-1]], 0), False), "Reshape", [-1, 4, 3]),
    case(
        "simplify-shapes",
        lambda x: op.reshape(op.exp(x), op.concat([pick(x, [0]), pick(op.relu(x), [1]), [2, 3]], 0), False),
        "Exp Reshape",
        OPEN,
    ),
    case("simplify-shapes", lambda x: op.reshape(op.exp(x), op.shape_of(x), False), "Exp", OPEN),
    kept("simplify-shapes", lambda x: op.reshape(x, pick(x, [1, 0, 2]), False), OPEN),
    case(
        "merge-gathers",
        lambda x: op.reshape(x, op.concat([pick(x, [1]), op.unsqueeze(pick(x, 0), 0), [6]], 0), False),
        "Concat Gather Reshape ShapeOf",
        OPEN,
    ),
    case(
        "eliminate-no-ops",
        lambda x: op.exp(pad(op.transpose(mul(add(op.convert(x, "f32"), 0), 1), [0, 1, 2, 3]), [0] * 4)),
        "Exp",
    ),
    case(
        "eliminate-no-ops",
        lambda x: op.exp(op.slice(op.tile(op.concat([x], 0), [1, 1, 1]), [0], [2**63 - 1], [1], [1])),
        "Exp",
        OPEN,
    ),
    case("eliminate-no-ops", lambda x: op.exp(op.reduce_max(op.split(x, 0, 1), [1], True)), "Exp", [3, 1]),
    kept("eliminate-no-ops", lambda x: op.exp(add(x, np.zeros((2, 3)))), [3]),
    kept("eliminate-no-ops", lambda x: op.exp(op.slice(x, [-1], [-9], [-1], [0])), [3]),
    kept("eliminate-no-ops", lambda x: op.exp(op.subtract(f32(0), x))),
    kept("eliminate-no-ops", lambda x: op.exp(op.reduce_l2(x, [1], True)), [3, 1]),
    case("merge-converts", lambda x: op.convert(op.convert(op.convert(x, "i32"), "i64"), "i32"), "Convert"),
    case("merge-converts", lambda x: op.add(x, op.convert_like(np.float16(noise(5)), x)), "Add Convert"),
    kept("merge-converts", lambda x: op.exp(op.convert(op.convert(x, "i32"), "f32"))),
    case("merge-split-concat", lambda x: split_and_join(x, [0, 1, 2, 3]), "Exp"),
    case("merge-split-concat", lambda x: split_and_join(x, [3, 1, 2, 0]), "Exp Gather"),
    kept("merge-split-concat", lambda x: split_and_join(x, [0, 1, 2])),
    case("fuse-clamp", lambda x: op.minimum(op.maximum(x, f32(-1)), f32(2)), "Clamp"),
    case("fuse-clamp", lambda x: op.relu(op.minimum(f32(2), x)), "Clamp"),
    kept("fuse-clamp", lambda x: op.clamp(op.clamp(x, 2, 3), 0, 1)),
    case("fuse-gelu", lambda x: mul(op.multiply(x, add(op.erf(op.divide(x, f32(2**0.5))), 1)), 0.5), "Gelu"),
    case("fuse-gelu", lambda x: op.multiply(add(mul(op.erf(mul(x, 0.5**0.5)), 0.5), 0.5), x), "Gelu"),
    case("fuse-gelu", gelu_tanh, "Gelu"),
    kept("fuse-gelu", lambda x: op.multiply(mul(x, 0.5), add(op.erf(mul(x, 0.7)), 1))),
    case("fuse-swish", lambda x: op.multiply(op.sigmoid(mul(x, 1.702)), x), "Swish"),
    case("fuse-swish", lambda x: op.divide(x, add(op.exp(op.negative(x)), 1)), "Swish"),
    case("fuse-swish", lambda x: op.multiply(x, op.tanh(op.softplus(x))), "Mish"),
    kept("fuse-swish", lambda x: op.multiply(op.sigmoid(add(x, 1)), x)),
    case("fuse-hswish", lambda x: op.divide(op.multiply(x, op.minimum(op.relu(add(x, 3)), f32(6))), f32(6)), "HSwish"),
    case("fuse-hswish", lambda x: op.multiply(x, op.hsigmoid(x)), "HSwish"),
    case("fuse-hsigmoid", lambda x: mul(op.clamp(add(x, 3), 0, 6), 1 / 6), "HSigmoid"),
    case("fuse-hsigmoid", lambda x: op.clamp(add(mul(x, 1 / 6), 0.5), 0, 1), "HSigmoid"),
    kept("fuse-hsigmoid", lambda x: op.clamp(add(mul(x, 0.2), 0.5), 0, 1)),
    case("fuse-prelu", lambda x: op.maximum(mul(x, 0.1), x), "PRelu"),
    case("fuse-prelu", lambda x: op.subtract(op.relu(x), mul(op.relu(op.negative(x)), CHANNELS)), "PRelu"),
    case("fuse-prelu", lambda x: op.add(mul(op.minimum(x, f32(0)), noise(4)), op.relu(x)), "PRelu", [2, 4, 4]),
    case("fuse-prelu", lambda x: op.select(op.less(x, f32(0)), mul(x, 3), x), "PRelu"),
    kept("fuse-prelu", lambda x: op.maximum(mul(x, noise(5) + 1), x)),
    case("fuse-mvn", layer_norm, "MVN"),
    case("fuse-mvn", lambda x: layer_norm(x, outside=True), "MVN"),
    kept("fuse-mvn", lambda x: layer_norm(x, variance_axis=1)),
    case("fuse-softmax", softmax, "Softmax"),
    case("fuse-normalize-l2", lambda x: op.divide(x, op.maximum(op.reduce_l2(x, [1], True), f32(4))), "NormalizeL2"),
    case(
        "fuse-normalize-l2",
        lambda x: op.multiply(x, op.power(add(op.reduce_sum(op.multiply(x, x), [1], True), 2), f32(-0.5))),
        "NormalizeL2",
    ),
    kept("fuse-normalize-l2", lambda x: op.divide(x, add(op.reduce_l2(x, [1], True), 4))),
    case("fuse-attention", attention, "ScaledDotProductAttention", HEADS, HEADS, HEADS),
    case("fuse-attention", attention, "ScaledDotProductAttention", *[[-1, 3, -1, 4]] * 3, [-1, 1, 1, -1]),
    kept("fuse-attention", lambda *qkv: attention(*qkv, axis=2), HEADS, HEADS, HEADS),
    case(
        "fuse-depth-to-space",
        lambda x: op.reshape(
            op.transpose(op.reshape(x, [1, 3, 2, 2, 4, 5], False), [0, 1, 4, 2, 5, 3]), [1, 3, 8, 10], False
        ),
        "DepthToSpace",
        [1, 12, 4, 5],
    ),
    case(
        "fuse-depth-to-space",
        lambda x: op.reshape(
            op.transpose(op.reshape(x, [1, 2, 2, 3, 4, 5], False), [0, 3, 4, 1, 5, 2]), [1, 3, 8, 10], False
        ),
        "DepthToSpace",
        [1, 12, 4, 5],
    ),
    case("merge-transposes", lambda x: op.transpose(op.transpose(x, NHWC), [1, 0, 3, 2]), "Transpose"),
    case("sink-transposes", residual_in_nhwc, "Add Add Concat Convolution Convolution Pad Relu"),
    case(
        "sink-transposes",
        lambda x: op.transpose(op.interpolate(op.transpose(x, NHWC), [9, 7], "nearest", "sizes", axes=[1, 2]), NCHW),
        "Interpolate",
    ),
    kept("sink-transposes", lambda x: op.relu(op.transpose(x, NHWC))),
    case("transpose-past-reduction", lambda x: op.reduce_mean(op.transpose(x, NHWC), [1, 2]), "ReduceMean"),
    case(
        "transpose-past-reduction", lambda x: op.reduce_max(op.transpose(x, [3, 0, 2, 1]), [-2]), "ReduceMax Transpose"
    ),
    case("transpose-to-reshape", lambda x: op.transpose(x, NHWC), "Reshape", [-1, 4, 1, 1]),
    kept("transpose-to-reshape", lambda x: op.transpose(x, NHWC), [1, 4, 1, 2]),
    case(
        "merge-reshapes",
        lambda x: op.reshape(op.unsqueeze(op.reshape(x, [8, -1], False), 0), [0, -1, 5], True),
        "Reshape",
    ),
    case("merge-reshapes", lambda x: op.unsqueeze(op.unsqueeze(x, [1, 3]), [0, -2]), "Unsqueeze", OPEN),
    case("merge-reshapes", lambda x: op.squeeze(op.squeeze(x, [1]), [0, 2]), "Squeeze", [1, 1, -1, 1, -1]),
    case("merge-reshapes", lambda x: op.exp(op.squeeze(op.unsqueeze(x, 1), 1)), "Exp", OPEN),
    case("merge-reshapes", lambda x: op.reshape(op.exp(op.reshape(x, [-1], False)), IMAGE, False), "Exp"),
    case("fuse-pad", lambda x: conv(pad(x, [0, 0, 2, 1]), KERNEL, 1), "Convolution"),
    case("fuse-pad", lambda x: op.avg_pool(pad(x), [2, 2], [0, 0], [0, 0], [3, 3], True), "AvgPool"),
    kept("fuse-pad", lambda x: op.avg_pool(pad(x), [1, 1], [1, 1], [1, 1], [3, 3], True)),
    kept("fuse-pad", lambda x: conv(pad(x, value=1), KERNEL)),
    kept("fuse-pad", lambda x: conv(pad(x, [0, 0, -1, 1]), KERNEL, 1)),
    case(
        "decompose-batch-norm",
        lambda x: op.batch_norm_inference(conv(x, KERNEL), *(noise(4) + n for n in range(4)), 1e-3),
        "Add Convolution",
    ),
    case("divide-to-multiply", lambda x: op.divide(x, CHANNELS), "Multiply"),
    kept("divide-to-multiply", lambda x: op.floor(op.divide(x, f32(41)))),
    case(
        "fuse-inverses",
        lambda x, y: op.add(op.negative(x), op.multiply(op.power(y, f32(-1)), x)),
        "Divide Subtract",
        [3],
        [3],
    ),
    case("fuse-softplus", lambda x: op.log(add(op.exp(x), 1)), "SoftPlus"),
    case("fuse-group-norm", group_norm, "Convert GroupNormalization", [-1, 4, -1, -1]),
    kept("fuse-group-norm", lambda x: group_norm(x, [1, 2, -1])),
    case("fuse-channel-shuffle", lambda x: shuffle(x, [2, 2, 3, 20]), "ShuffleChannels", [2, 6, 4, 5]),
    kept("fuse-channel-shuffle", lambda x: shuffle(x, [2, 2, 6, 10]), [2, 6, 4, 5]),
    case(
        "merge-reductions", lambda x: op.unsqueeze(op.reduce_mean(op.reduce_mean(x, [1]), [-2]), [1, 2]), "ReduceMean"
    ),
    kept("merge-reductions", lambda x: op.unsqueeze(op.reduce_max(op.reduce_min(x, [1]), [1]), [0])),
    case("merge-concats", lambda x: op.concat([op.concat([x, op.exp(x)], -3), op.concat([x, x], 1)], 1), "Concat Exp"),
    kept("merge-concats", lambda x: op.concat([op.concat([x, x], 0)] * 2, 1)),
    case("merge-slices", lambda x: [last_axis(x, -3, 9), last_axis(x, 0, 2)], "VariadicSplit"),
    case(
        "merge-slices",
        lambda x: [op.slice(x, [a], [b], [1], [-2]) for a, b in ((0, 1), (4, 6), (1, 4))],
        "VariadicSplit",
    ),
    kept("merge-slices", lambda x: [last_axis(x, 1, 4), last_axis(x, 0, 2)]),
    case("subtract-to-add", lambda x: op.subtract(x, CHANNELS), "Add"),
    case("fuse-linear-ops", lambda x: add(mul(add(mul(x, CHANNELS), 2), -3), CHANNELS), "Add Multiply"),
    kept("fuse-linear-ops", lambda x: add(add(x, noise(6, 1)), noise(5))),
    case("fuse-output-scale", lambda x: mul(conv(x, int8(4, 4, 3, 3)), CHANNELS), "Convert Convolution Multiply"),
    case("fuse-output-scale", lambda x: mul(op.matmul(x, noise(5, 5), False, True), noise(5)), "MatMul"),
    case(
        "fuse-output-scale",
        lambda x: mul(op.convolution_backprop_data(x, KERNEL, [2, 2]), CHANNELS),
        "ConvolutionBackpropData",
    ),
    case(
        "fuse-output-scale",
        lambda x: mul(op.group_convolution_backprop_data(x, noise(2, 2, 2, 3, 3), [2, 2]), CHANNELS),
        "GroupConvolutionBackpropData",
    ),
    kept("fuse-output-scale", lambda x: mul(conv(x, KERNEL), noise(4, 1))),
    case("fuse-input-scale", lambda x: conv(mul(x, CHANNELS), KERNEL, 1), "Convolution"),
    case(
        "fuse-input-scale",
        lambda x: op.group_convolution(mul(x, CHANNELS), noise(2, 3, 2, 3, 3), [1, 1], [1, 1], [1, 1], [1, 1]),
        "GroupConvolution",
    ),
    case("fuse-into-quantize", lambda x: quantize(op.relu(add(mul(x, CHANNELS), CHANNELS - 1)), 0, 3), "FakeQuantize"),
    kept("fuse-into-quantize", lambda x: quantize(op.relu(x), -1, 3)),
    kept("fuse-into-quantize", lambda x: quantize(mul(x, -2), -1, 3)),
    case(
        "fuse-dequantize",
        lambda x: mul(
            op.subtract(op.convert(op.convert(quantize(x, -3, 3, (0, 255), 256), "u8"), "f32"), f32(128)), 0.1
        ),
        "FakeQuantize",
    ),
]


@pytest.mark.parametrize(("name", "build", "layers", "shapes"), CASES)
def test_rewrite(name, build, layers, shapes):
    result = Optimized(model_of(build, *shapes))
    if layers is None:
        assert name not in result.rewrites()
    else:
        assert result.layers() == layers and name in result.rewrites()
    result.is_no_larger().is_equivalent()


def test_every_repeated_pass_has_a_case():
    steps = {"set-shapes", "preprocess", "remove-dead-code", "convert-precision", "compress-weights"}
    for_vpu = {"extract-dynamic-batch", "vpu-precision"}
    assert {entry.values[0] for entry in CASES} == set(pass_names()) - steps - for_vpu


def test_a_scale_joins_the_chain_of_f16_weights():
    result = Optimized(model_of(lambda x: mul(conv(x, half(KERNEL)), CHANNELS), IMAGE)).is_equivalent(tolerance=1e-5)
    assert result.model.output().get_node().input_value(0).get_node().get_type_name() == "Convolution"
    (weights,) = result.constants(ov.Type.f16)
    assert np.array_equal(weights.data, KERNEL.astype(np.float16))


def test_an_f16_graph_is_not_rounded_again():
    def build(x):
        product = op.multiply(np.float16([0.1, 0.3]), np.float16([0.7, 0.9]))
        return op.add(op.add(op.add(x, np.float16(0.1)), np.float16(1e-3)), product)

    result = Optimized(model_of(build, [2], dtype=np.float16))
    assert result.layers() == "Add Add Add Multiply" and result.declined()[0][1] == "rounding"


def test_adding_and_subtracting_a_large_number_still_rounds():
    assert Optimized(model_of(lambda x: add(add(x, 1.5 * 2**23), -1.5 * 2**23), [3])).layers() == "Add Add"
