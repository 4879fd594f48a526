"""The threshold and the budget, and the models that other optimisers got wrong."""

import json

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import ovtrim, ovtrim_outputs, save
from optimizing import OUTPUT, Optimized, conv, f32, half, inputs_for, int8, model_of, noise


def tiled(x, repeats=64, seed=0):
    """64 bytes of data and 8 of repeats become 64 * repeats."""
    return op.concat([x, op.tile(noise(16) + seed, [repeats])], 0)


@pytest.mark.parametrize(
    ("limit", "folds"), [("0", 0), ("4023", 0), ("4024", 1), ("4KiB", 1), ("4KB", 0), ("unlimited", 1)]
)
def test_the_threshold_is_on_growth(limit, folds):
    result = Optimized(model_of(tiled, [1]), "--cf-threshold", limit).is_equivalent()
    assert result.declined() == ([] if folds else [("Tile", "threshold", 4024)])
    assert result.bin_bytes == (4096 if folds else 72)


def test_a_shared_constant_frees_nothing():
    weights = f32(noise(512))
    result = Optimized(model_of(lambda x: [op.add(x, weights), op.add(x, op.exp(weights))], [512]))
    assert result.declined() == [("Exp", "threshold", 2048)]


def test_the_threshold_does_not_apply_to_shapes_or_unknown_sizes():
    model = model_of(lambda x: [op.add(op.convert(x, "i64"), op.shape_of(x)), op.non_zero(noise(3, 2))], [2, 2])
    assert Optimized(model, "--cf-threshold", 0).is_equivalent().layers() == "Add Convert"


def test_the_budget_bounds_the_sum_of_small_folds():
    model = model_of(lambda x: [tiled(x, 16, seed) for seed in range(40)], [1])
    assert Optimized(model).is_no_larger().ops["Tile"] > 20
    assert Optimized(model, "--cf-budget", "unlimited").ops["Tile"] == 0
    ovtrim("optimize", "-m", "model.xml", "-o", "tight.xml", "--disable-pass", "fold-constants")
    for budget in (0, 8000):
        done = ovtrim("optimize", "-m", "tight.xml", "-o", "out.xml", "--cf-budget", budget, "--json")
        before, after = (json.loads(done.stdout)[key] for key in ("before", "after"))
        growth = after["xml_bytes"] + after["bin_bytes"] - before["xml_bytes"] - before["bin_bytes"]
        assert budget / 2 <= growth <= budget


def test_a_chain_with_a_large_middle_folds():
    def build(x, side):
        return op.add(x, op.reduce_max(op.exp(op.broadcast(f32([0.5]), [side, side])), [0, 1]))

    assert Optimized(model_of(lambda x: build(x, 512), [3])).is_equivalent().layers() == "Add"
    beyond_memory = Optimized(model_of(lambda x: build(x, 2**20), [3]))
    assert [reason for _, reason, _ in beyond_memory.declined()] == ["threshold", "threshold", "memory"]


def test_no_threshold_lets_a_fold_exhaust_memory():
    model = model_of(lambda x: op.add(x, op.broadcast(f32([1]), [2**20, 2**20])), [1])
    assert Optimized(model, "--cf-threshold", "unlimited").declined()[0][:2] == ("Broadcast", "memory")


def test_what_must_not_fold():
    def build(x):
        sample = op.random_uniform([3], f32(0), f32(1), "f32")
        levels = op.fake_quantize(noise(3), f32(-1), f32(1), f32(-1), f32(1), 255)
        return [op.add(x, levels), op.subtract(sample, op.random_uniform([3], f32(0), f32(1), "f32"))]

    assert Optimized(model_of(build, [3])).layers() == "Add FakeQuantize RandomUniform RandomUniform Subtract"


@pytest.mark.parametrize("repeat", [op.tile, op.broadcast])
@pytest.mark.parametrize("shape", [[512, 512], [1]])
def test_folding_does_not_bloat(repeat, shape):
    result = Optimized(model_of(lambda x: op.add(x, repeat(f32([[1]]), [512, 512])), shape)).is_equivalent()
    assert result.bin_bytes < 100


def test_a_tiny_tile_folds():
    assert Optimized(model_of(lambda x: tiled(x, 2), [1])).is_equivalent().layers() == "Concat"


@pytest.mark.parametrize("store", [f32, half])
@pytest.mark.parametrize("use", ["matmul", "add"])
def test_a_shared_constant_is_stored_once(store, use):
    def build(x):
        table = store(noise(1000, 64))
        rows = op.gather(table, op.convert(op.abs(x), "i32"), 0)
        turned = op.transpose(table, [1, 0])
        return (
            op.matmul(rows, turned, False, False) if use == "matmul" else [rows, op.add(turned, op.reduce_sum(x, [0]))]
        )

    assert (
        Optimized(model_of(build, [5])).is_equivalent().is_no_larger().bin_bytes
        < 64000 * (4 if store is f32 else 2) + 100
    )


USES = {
    "gather": lambda x, weights: op.gather(weights, op.convert(op.abs(x), "i32"), 0),
    "add": op.add,
    "einsum": lambda x, weights: op.einsum([x, weights], "ij,kj->ik"),
    "matmul": lambda x, weights: op.matmul(x, weights, False, True),
    "transposed": lambda x, weights: op.multiply(x, op.transpose(weights, [1, 0])),
    "sliced": lambda x, weights: [op.add(x, part) for part in op.split(weights, 0, 2).outputs()],
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("weights", "size"), [(lambda: int8(256, 256), 66560), (lambda: half(noise(256, 256)), 131072)], ids=["i8", "f16"]
)
def test_narrow_weights_never_expand(use, weights, size):
    result = Optimized(model_of(lambda x: USES[use](x, weights()), [1, 256]), "--cf-threshold", "unlimited")
    assert size <= result.is_equivalent().bin_bytes < size + 64


def test_the_decompression_mark_survives():
    model = model_of(lambda x: op.add(x, op.reshape(noise(256, 256), [64, 1024], False)), [1024])
    ov.save_model(model, "half.xml", compress_to_fp16=True)
    ovtrim("optimize", "-m", "half.xml", "-o", OUTPUT)
    assert "decompression" in OUTPUT.read_text() and "Reshape" not in OUTPUT.read_text().replace('name="Reshape', "")
    assert OUTPUT.with_suffix(".bin").stat().st_size == 131072


def zero_padded(x):
    return op.pad(x, [0, 0, 1, 1], [0, 0, 1, 1], "constant", f32(0))


def test_explicit_zeros_win_in_a_max_pool():
    model = model_of(
        lambda x: op.max_pool(zero_padded(x), [2, 2], [1, 1], [0, 0], [0, 0], [2, 2]).output(0), [1, 1, 2, 2]
    )
    Optimized(model).gives([-np.ones((1, 1, 2, 2), np.float32)], [np.zeros((1, 1, 2, 2), np.float32)])


def test_a_fused_layer_keeps_its_other_consumers():
    def build(x):
        padded = zero_padded(x)
        first = conv(padded, noise(2, 2, 3, 3))
        return [op.multiply(first, noise(1, 2, 1, 1)), first, conv(padded, noise(2, 2, 5, 5)), padded]

    Optimized(model_of(build, [1, 2, 6, 6])).is_equivalent().is_no_larger()


def test_a_dynamic_dimension_stays_dynamic():
    model = model_of(lambda x: op.reshape(x, op.concat([op.gather(op.shape_of(x), [0], 0), [6]], 0), False), [-1, 2, 3])
    result = Optimized(model)
    assert result.model.output().partial_shape == ov.PartialShape([-1, 6])
    for batch in (1, 5):
        result.is_equivalent(inputs_for(model, batch))


def flatten(pattern, shape):
    return model_of(lambda x: op.reshape(op.relu(x), pattern, False, name="flatten"), shape)


@pytest.mark.parametrize("shape", ["[4,2,3]", "x0[?,2,3]"])
@pytest.mark.parametrize("pattern", [[1, 6], [1, -1]])
def test_shape_follows_the_batch(shape, pattern):
    data = noise(4, 2, 3)
    Optimized(flatten(pattern, [1, 2, 3]), "--shape", shape).gives([data], [np.maximum(data, 0).reshape(4, 6)])


@pytest.mark.parametrize(("pattern", "shape"), [([1, 6], "[1,4,3]"), ([1, 6], "[1,?,3]"), ([3, 2], "[4,2,3]")])
def test_a_hard_coded_shape_is_named(pattern, shape):
    path = save(flatten(pattern, [1, 2, 3]), "model.xml")
    message = ovtrim("optimize", "-m", path, "--shape", shape, status=1).stderr
    assert all(part in message for part in ("model.xml", "'flatten'", shape, str(pattern).replace(" ", "")))
    assert not OUTPUT.exists()


def test_shape_names_other_obstacles():
    path = save(model_of(lambda x: op.add(x, noise(3, 5), name="table"), [3, 5]), "model.xml")
    message = ovtrim("optimize", "-m", path, "--shape", "[4,5]", status=1).stderr
    assert all(part in message for part in ("'table'", "[4,5]", "[3,5]"))
    assert "x0 [3,5]" in ovtrim("optimize", "-m", path, "--shape", "image[3,5]", status=1).stderr
    assert "more shapes" in ovtrim("optimize", "-m", path, "--shape", "[3,5],[1]", status=1).stderr
    assert ovtrim_outputs(path, [noise(1, 5)], "--shape", "[1,5]")[0].shape == (3, 5)
