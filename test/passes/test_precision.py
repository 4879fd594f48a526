import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import make_node, openvino_outputs, ovtrim, ovtrim_outputs, save
from openvino.op.util import Variable, VariableInfo
from optimizing import OUTPUT, Optimized, conv, f32, half, int8, model_of, noise

TO_F16 = [("--precision", "f16"), ("--convert-precision", "f32:f16")]


def output_types(result, name):
    nodes = [node for node in result.model.get_ops() if node.get_type_name() == name]
    return {port.element_type.get_type_name() for node in nodes for port in node.outputs()}


@pytest.mark.parametrize("options", TO_F16, ids=["stored", "retyped"])
@pytest.mark.parametrize("copies", [1, 64])
@pytest.mark.parametrize(
    ("build", "constant", "expected"),
    [
        (lambda x, c: op.divide(x, op.add(op.abs(x), c)), [1e-12, 1e-12], [0, 0]),
        (lambda x, c: op.divide(x, op.add(op.abs(x), c)), [1, 1, 1, 1, 1, 1e-12], [0] * 6),
        (op.subtract, [65535, 1], [-65535, -1]),
        (lambda x, c: op.softmax(op.add(x, c), 1), [0, -np.inf], [1, 0]),
        (op.add, [4097, 1], [4097, 1]),
    ],
    ids=["guard", "one guard", "overflow", "infinity", "position"],
)
def test_f16_does_no_harm(options, copies, build, constant, expected):
    constant, expected = (np.tile(np.float32(row), (copies, 1)) for row in (constant, expected))
    result = Optimized(model_of(lambda x: build(x, f32(constant)), constant.shape), *options)
    result.gives([np.zeros_like(constant)], [expected], tolerance=0)


@pytest.mark.parametrize("options", TO_F16, ids=["stored", "retyped"])
def test_weights_take_half(options):
    weights = noise(16, 4, 3, 3)
    weights[0, 0, 0, 0] = 1e-9
    result = Optimized(model_of(lambda x: op.relu(conv(x, weights)), [1, 4, 5, 5]), *options).is_equivalent(
        tolerance=5e-3
    )
    assert result.bin_bytes == weights.size * 2
    assert output_types(result, "Relu") == {"f32" if options[0] == "--precision" else "f16"}


def test_what_stays_f32_is_reported():
    def build(x):
        tiny = op.constant(noise(8, 8) * 1e-8, name="tiny")
        return [op.matmul(x, tiny, False, False), op.matmul(x, int8(32, 8), False, True)]

    result = Optimized(model_of(build, [2, 8]), "--precision", "f16").is_equivalent()
    assert "tiny" in result.report["kept_in_f32"] and not result.constants(ov.Type.f16)


def test_sensitive_parts_stay_f32():
    def build(x):
        hidden = op.matmul(x, noise(8, 8), False, False)
        return op.matmul(
            op.log(op.reduce_sum(op.exp(op.multiply(hidden, hidden)), [0], True)), noise(8, 3), False, False
        )

    result = Optimized(model_of(build, [4, 8]), "--convert-precision", "f32:f16").is_equivalent(tolerance=2e-2)
    assert output_types(result, "MatMul") == {"f16"}
    assert output_types(result, "Exp") == output_types(result, "Log") == {"f32"}


@pytest.mark.parametrize(
    ("weights", "conversion"), [(lambda: half(noise(64, 64)), "f16:f32"), (lambda: int8(64, 64), "i8:f32")]
)
def test_weights_expand_on_request(weights, conversion):
    result = Optimized(
        model_of(lambda x: op.add(x, weights()), [64]), "--convert-precision", conversion
    ).is_equivalent()
    assert (result.layers(), result.bin_bytes) == ("Add", 64 * 64 * 4)


def boxes_and_scores(x):
    return op.reshape(op.abs(x), [1, -1, 4], False), op.reshape(op.reduce_max(x, [1]), [1, 1, -1], False)


INDEX_OPS = {
    "ShapeOf": lambda x: op.shape_of(x),
    "NonZero": lambda x: op.non_zero(op.relu(x)),
    "Bucketize": lambda x: op.bucketize(x, f32([-1, 0, 2])),
    "TopK": lambda x: op.topk(x, 2, 1, "max", "value", "i64").output(1),
    "MaxPool": lambda x: op.max_pool(op.unsqueeze(x, [0, 1]), [1, 1], [1, 1], [0, 0], [0, 0], [2, 2]).output(1),
    "NonMaxSuppression": lambda x: op.non_max_suppression(*boxes_and_scores(x), np.int64(2), f32(0.5), f32(0)).output(
        0
    ),
    "Unique": lambda x: op.unique(op.floor(x)).outputs()[1:],
    "Range": lambda x: op.range(np.int64(0), op.gather(op.shape_of(x), 0, 0), np.int64(1), "i64"),
    "Eye": lambda x: op.eye(op.gather(op.shape_of(x), [0], 0), [2], [0], "i64"),
    "Convert": lambda x: op.abs(op.convert(x, "i64")),
    "CTCGreedyDecoderSeqLen": lambda x: make_node(
        "CTCGreedyDecoderSeqLen",
        6,
        [op.unsqueeze(x, 0), op.constant([3])],
        merge_repeated=True,
        classes_index_type="i64",
        sequence_length_type="i64",
    ).outputs(),
}


@pytest.mark.parametrize("name", INDEX_OPS)
def test_i64_becomes_i32(name):
    result = Optimized(model_of(INDEX_OPS[name], [-1, 4]), "--convert-precision", "i64:i32").is_equivalent()
    for node in result.model.get_ops():
        readers = {target.get_node().get_type_name() for port in node.outputs() for target in port.get_target_inputs()}
        is_border = node.get_type_name() == "Result" or (node.get_type_name(), readers) == ("Convert", {"Result"})
        assert is_border or all(port.element_type != ov.Type.i64 for port in node.outputs()), node


def test_constants_saturate():
    model = model_of(lambda x: op.slice(op.add(x, x), [1], [2**63 - 1], [1], [0]), [-1], dtype=np.int64)
    result = Optimized(model, "--convert-precision", "i64:i32").is_equivalent()
    assert [2**31 - 1] in [node.data.tolist() for node in result.constants(ov.Type.i32)]


def test_booleans_become_u8_in_standard_ops():
    def build(x):
        flags = op.concat([op.convert(op.floor(x), "boolean"), op.constant([[True, False]])], 0)
        both = op.logical_and(
            op.logical_not(op.transpose(flags, [1, 0])), op.greater(op.reduce_sum(x, [0, 1]), f32(-99))
        )
        return [op.select(both, f32(1), f32(2)), op.reduce_logical_or(both, [0]), op.bitwise_not(flags)]

    result = Optimized(model_of(build, [3, 2]), "--convert-precision", "boolean:u8").is_equivalent()
    assert output_types(result, "Concat") == {"u8"}


@pytest.mark.parametrize("conversion", ["i64:i32", "f32:f16", "boolean:u8"])
def test_bodies_are_retyped(conversion):
    def build(x):
        turn, going, state = op.parameter([], np.int64), op.parameter([], bool), op.parameter([3])
        results = [
            op.result(op.logical_and(going, op.less(turn, 2))),
            op.result(op.add(state, op.convert(op.add(turn, 1), "f32"))),
        ]
        condition = op.greater(op.reduce_max(x, [0]), f32(-9))
        loop = op.loop(op.constant(np.int64(9)), condition)
        loop.set_function(ov.Model(results, [turn, going, state]))
        loop.set_special_body_ports([0, 0])
        loop.set_merged_input(going, condition.output(0), results[0].output(0))
        loop.set_merged_input(state, x.output(0), results[1].output(0))
        return loop.get_iter_value(results[1].output(0), -1)

    Optimized(model_of(build, [3]), "--convert-precision", conversion).is_equivalent(tolerance=2e-3)
    if conversion != "boolean:u8":
        assert f'"{conversion[:3]}"' not in OUTPUT.read_text().split("<body>")[1].split("</body>")[0]


def test_state_keeps_its_type():
    step, info = op.parameter([2]), VariableInfo()
    info.data_shape, info.data_type, info.variable_id = ov.PartialShape([2]), ov.Type.f32, "total"
    variable = Variable(info)
    total = op.add(op.read_value(f32([1, 2]), variable), step)
    result = Optimized(
        ov.Model([op.result(total)], [op.assign(total, variable)], [step]), "--convert-precision", "f32:f16"
    )
    assert (output_types(result, "ReadValue"), output_types(result, "Add")) == ({"f32"}, {"f16"})
    inputs = [np.float32([1, 1])]
    assert (
        openvino_outputs(OUTPUT, inputs, 3)[0].tolist()
        == ovtrim_outputs(OUTPUT, inputs, "--repeat", 3)[0].tolist()
        == [4, 5]
    )


@pytest.mark.parametrize("conversion", ["i64", "f32:i32", "i64:f32", "f32:half", "i64:i32,i64:i16"])
def test_a_senseless_conversion_is_wrong_usage(conversion):
    ovtrim("optimize", "-m", save(model_of(op.relu, [1]), "model.xml"), "--convert-precision", conversion, status=2)
