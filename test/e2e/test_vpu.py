import json
from xml.etree import ElementTree

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import ISAS, assert_close, const, input_options, openvino_outputs, ovtrim, ovtrim_outputs, reals, save
from trimming import trim

VPU = ("-d", "vpu")
CHANNELS = 4


def image(batch="1..8", size="8,8"):
    return op.parameter(ov.PartialShape(f"[{batch},{CHANNELS},{size}]"), name="image")


def weights(rng, *shape):
    return op.convert(op.constant(reals(rng, *shape, low=-0.3, high=0.3, dtype=np.float16)), np.float32)


def conv(x, kernel, name=None):
    return op.convolution(x, kernel, [1, 1], [1, 1], [1, 1], [1, 1], name=name)


def kernel(rng):
    return weights(rng, CHANNELS, CHANNELS, 3, 3)


def diamond(rng, x):
    top = conv(x, kernel(rng))
    return [op.maximum(op.relu(top), conv(op.tanh(top), kernel(rng)))]


def residual_blocks(rng, x):
    for _ in range(3):
        x = op.relu(x + conv(op.relu(conv(x, kernel(rng)) + weights(rng, CHANNELS, 1, 1)), kernel(rng)))
    return [op.avg_pool(x, [2, 2], [0, 0], [0, 0], [2, 2], True)]


def regions_that_share_weights(rng, x):
    shared = kernel(rng)
    first = op.relu(conv(conv(x, shared), shared))
    rows = op.reshape(conv(op.softmax(first, 1), shared), [0, CHANNELS, 64], True)
    return [
        op.matmul(rows, weights(rng, 64, 5), False, False),
        op.reduce_sum(shared, [0]) + op.reduce_mean(x, [0, 1, 2, 3]),
    ]


def result_on_an_inner_node(rng, x):
    inner = op.relu(conv(x, kernel(rng)))
    return [conv(inner, kernel(rng)), inner]


def random_graph(rng, x):
    shared = kernel(rng)
    makers = [
        lambda a, _: conv(a, kernel(rng)),
        lambda a, _: conv(a, shared),
        lambda a, _: op.max_pool(a, [1, 1], [1, 1], [1, 1], [1, 1], [3, 3]).output(0),
        lambda a, _: op.relu(a),
        lambda a, _: op.softmax(a, 1),
        lambda a, _: op.multiply(a, weights(rng, 1, CHANNELS, 1, 1)),
        op.add,
        op.minimum,
    ]
    nodes, unused = [x, conv(x, shared)], {1}
    for _ in range(16):
        # Mostly recent nodes, so that paths are long as well as tangled.
        a, b = (max(len(nodes) - rng.geometric(0.5), 0) for _ in range(2))
        maker = rng.integers(len(makers))
        unused = unused - ({a, b} if maker >= 6 else {a}) | {len(nodes)}
        nodes.append(makers[maker](nodes[a], nodes[b]))
    return [nodes[index] for index in sorted(unused | {int(rng.integers(1, len(nodes)))})]


def model_file(folder, build, seed=0, **shape):
    x = image(**shape)
    outputs = [item.output(0) if isinstance(item, ov.Node) else item for item in build(np.random.default_rng(seed), x)]
    return save(ov.Model(outputs, [x]), folder / "model.xml")


def assert_within_f16(outputs, expected):
    for ours, right in zip(outputs, expected, strict=True):
        assert ours.shape == right.shape and ours.dtype == right.dtype
        assert np.abs(ours - right).max() <= 0.01 * np.abs(right).max()


CASES = [(diamond, 0, 1), (residual_blocks, 0, 1), (regions_that_share_weights, 0, 3), (result_on_an_inner_node, 0, 2)]


@pytest.mark.parametrize(("build", "seed", "loops"), CASES + [(random_graph, seed, None) for seed in range(12)])
def test_extracted_loops_give_the_same_outputs(tmp_path, build, seed, loops):
    path, exact, prepared = model_file(tmp_path, build, seed), tmp_path / "exact.xml", tmp_path / "prepared.xml"
    ovtrim("optimize", "-m", path, *VPU, "--disable-pass", "vpu-precision", "-o", exact)
    ovtrim("optimize", "-m", path, *VPU, "-o", prepared)
    outer = [layer.get("type") for layer in ElementTree.parse(prepared).findall("./layers/layer")]
    assert not {"Convolution", "MaxPool", "AvgPool", "MatMul"} & set(outer)
    assert outer.count("Loop") == loops or loops is None
    for batch in (1, 2, 5):
        inputs = [reals(np.random.default_rng(batch), batch, CHANNELS, 8, 8)]
        expected = openvino_outputs(path, inputs)
        for ours, right in zip(openvino_outputs(exact, inputs), expected, strict=True):
            assert_close(ours, right)
        assert_within_f16(ovtrim_outputs(path, inputs, *VPU), expected)
    assert_within_f16(openvino_outputs(prepared, inputs), expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_memory_plan_does_not_change_results(tmp_path, seed):
    """Buffers that overlapped while alive would, since each size of CMX gives other places and spills."""
    path = model_file(tmp_path, random_graph, seed, batch="1", size="88,88")
    inputs = [reals(np.random.default_rng(seed), 1, CHANNELS, 88, 88)]
    runs = [ovtrim_outputs(path, inputs, *VPU, "--cmx-slices", slices, "--streams", 1) for slices in (1, 2, 19)]
    assert_within_f16(runs[0], openvino_outputs(path, inputs))
    for outputs in zip(*runs):
        assert all(np.array_equal(output, outputs[0]) for output in outputs)
        assert np.array_equal(outputs[0], outputs[0].astype(np.float16))


def test_a_batch_costs_little_intermediate_memory(tmp_path):
    def report(batch):
        path = model_file(tmp_path, residual_blocks, batch=batch, size="64,64")
        return json.loads(ovtrim("info", "-m", path, *VPU, "--json").stdout)["vpu"]

    single, batched = report("1"), report("1..8")
    assert not batched["problems"]
    assert batched["memory"]["input"] == 8 * single["memory"]["input"]
    assert batched["memory"]["intermediate"] < 5 * single["memory"]["intermediate"]
    assert [stage["engine"] for stage in batched["stages"] if "Convolution" in stage["types"]] == ["NCE"] * 6


def test_all_problems_come_at_once(tmp_path):
    def build(rng, x):
        low, high = np.float32(-1), np.float32(1)
        quantised = op.fake_quantize(x, low, high, low, high, 256, name="quantiser")
        return [op.sin(conv(quantised, kernel(rng), "stem"), name="wave")]

    path = model_file(tmp_path, build, batch="?", size="8..16,8")
    message = ovtrim("compile", "-m", path, *VPU, "-o", tmp_path / "model.ovt", status=1).stderr
    for words in ("'image'", "no upper bound", "'quantiser'", "int8", "'stem'", "dynamic size", "'wave'", "Sin has no"):
        assert words in message
    assert message.count("remedy:") == 4 and not (tmp_path / "model.ovt").exists()


@pytest.mark.parametrize(
    ("scale", "offset", "verdict"),
    [
        (1, 0, "No layer overflows or drifts"),
        (50000, 0, "overflows first at 'scaled'"),
        (1, 2000, "drifts first at 'back'"),
    ],
)
def test_the_comparison_names_the_first_bad_layer(tmp_path, scale, offset, verdict):
    def build(rng, x):
        far = op.softmax(conv(x, kernel(rng)), 1) + const(np.float32(offset))
        back = op.subtract(far, op.reduce_min(far, [1], True), name="back")
        return [op.sqrt(op.multiply(op.exp(back), np.float32(scale), name="scaled"))]

    inputs = input_options([reals(np.random.default_rng(0), 3, CHANNELS, 8, 8)], tmp_path)
    assert verdict in ovtrim("run", "-m", model_file(tmp_path, build), *VPU, *inputs, "--compare-cpu").stdout


def test_a_compiled_model_keeps_its_bound_and_calls_timings_the_hosts(tmp_path):
    ovtrim("compile", "-m", model_file(tmp_path, diamond), *VPU, "-o", tmp_path / "model.ovt")
    run = ("run", "-m", tmp_path / "model.ovt")
    assert "host" in ovtrim(*run, "--repeat", 2).stderr
    too_many = input_options([np.zeros([9, CHANNELS, 8, 8], np.float32)], tmp_path)
    assert "1..8" in ovtrim(*run, *too_many, status=1).stderr


def test_integers_and_shapes_that_depend_on_data(tmp_path):
    x, picks = op.parameter([6, 5], np.uint8), op.parameter([3], np.int64)
    scores = op.gather(op.convert(x, np.float32), picks, 0) - const(100.0)
    best = op.topk(scores, 2, 1, "max", "value", "i64")
    positive = op.gather_nd(scores, op.transpose(op.non_zero(op.relu(scores)), [1, 0]))
    path = save(ov.Model([*best.outputs(), positive.output(0)], [x, picks]), tmp_path / "model.xml")
    inputs = [np.random.default_rng(0).permutation(240)[:30].astype(np.uint8).reshape(6, 5), np.array([5, 0, 2])]
    for ours, right in zip(ovtrim_outputs(path, inputs, *VPU), openvino_outputs(path, inputs), strict=True):
        assert_close(ours, right, 0)


def test_only_a_runtime_for_the_vpu_holds_its_compiler(tmp_path):
    path = model_file(tmp_path, diamond)
    for device in ("CPU", "VPU"):
        report = trim(tmp_path / device, "-m", path, "-d", device, "--keep-ir", "--isa", ISAS[-1])
        assert all(check["verified"] for check in report["checks"]) and report["checks"]
        assert (b"the VPU cannot run it" in (tmp_path / device / "lib/libovtrim.so").read_bytes()) == (device == "VPU")
