"""--infer-precision i16 on every instruction set. Layers are large enough not to be left in f32."""

import json

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import ISAS, input_options, openvino_outputs, ovtrim, ovtrim_outputs, save

I16 = ["--infer-precision", "i16"]
# Of the product of a row's and a column's norms. Rounding to steps of 1/46300 of each leaves about a tenth of this.
RANDOM_ERROR = 1e-4


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def compiled(model, folder):
    path = folder / "model.ovt"
    ovtrim("compile", "-m", save(model, folder / "model.xml"), "-o", path, *I16)
    assert "_i16" in str(json.loads(ovtrim("info", "-m", path, "--json").stdout)["kernels"])
    return path


class Layer:
    """A MatMul or a convolution on rows of `depth` items, each of which makes one row of the output."""

    def __init__(self, kind, weights, folder):
        self.weights, self.side = weights, {"matmul": 0, "pointwise": 1, "strided": 2}[kind]
        depth, columns = weights.shape
        if self.side:
            x = op.parameter([-1, depth // self.side**2, self.side, -1])
            filters = weights.T.reshape(columns, -1, self.side, self.side).copy()
            y = op.convolution(x, filters, [self.side] * 2, [0, 0], [0, 0], [1, 1])
        else:
            x = op.parameter([-1, -1, depth])
            y = op.matmul(x, weights, False, False)
        self.path = compiled(ov.Model([y], [x]), folder)

    def __call__(self, rows, isa, *options):
        """Takes [batch, row, depth], and gives [batch, row, column]."""
        if not self.side:
            return ovtrim_outputs(self.path, [rows], *options, isa=isa)[0]
        batch, count, _ = rows.shape
        image = rows.reshape(batch, count, -1, self.side, self.side).transpose(0, 2, 3, 1, 4)
        image = image.reshape(batch, -1, self.side, count * self.side)
        return ovtrim_outputs(self.path, [image], *options, isa=isa)[0][:, :, 0].transpose(0, 2, 1)

    def check(self, rows, error=RANDOM_ERROR):
        """Each result must be near its own row's exact one, whatever the other rows hold."""
        wide, weights = rows.astype(np.float64), self.weights.astype(np.float64)
        with np.errstate(invalid="ignore"):
            exact = wide @ weights
        finite = np.isfinite(exact)
        allowed = error * np.linalg.norm(wide, axis=-1, keepdims=True) * np.linalg.norm(weights, axis=0) + 1e-44
        for isa in ISAS:
            result = self(rows, isa)
            np.testing.assert_array_equal(result[~finite], exact[~finite], isa)
            is_near = np.abs(result[finite] - exact[finite]) <= allowed[finite]
            assert is_near.all(), f"on {isa}, these are off: {np.argwhere(finite)[~is_near][:5].tolist()}"


@pytest.fixture(params=["matmul", "pointwise", "strided"])
def make_layer(request, tmp_path):
    return lambda weights: Layer(request.param, weights.astype(np.float32), tmp_path)


@pytest.mark.parametrize(("depth", "columns"), [(128, 128), (260, 131), (20000, 128)])
def test_random_and_all_zero_rows(rng, make_layer, depth, columns):
    weights = normal(rng, depth, columns)
    weights[:, 5] = 0
    rows = normal(rng, 2, 27, depth)
    rows[0, [0, 13]] = 0
    rows[1, 26] = -0.0
    make_layer(weights).check(rows)


@pytest.mark.parametrize("depth", [128, 4096, 32768])
def test_no_sum_overflows(rng, make_layer, depth):
    """A sum is largest where a row is parallel to a column, and rounding adds most where all items are equal."""
    weights = np.ones((depth, 128))
    weights[:, 1] = -1
    weights[:, 2] = rng.choice([-1, 1], depth)
    weights[:, 3] = normal(rng, depth)
    for column, count in enumerate([1, 2, 3, 5, 101], 4):
        weights[count:, column] = 0
    rows = np.concatenate([weights.T[:9], -weights.T[:9]]).astype(np.float32)[None]
    make_layer(weights).check(rows, error=2 * np.sqrt(depth) / 46300)


def test_rows_and_columns_of_any_size_keep_their_digits(rng, make_layer):
    rows = normal(rng, 1, 16, 256) * np.float32(10) ** np.linspace(-30, 30, 16, dtype=np.float32)[:, None]
    rows[0, 7, 3] = 1e12
    rows[0, 8, 255] = -1e25
    make_layer(normal(rng, 256, 128) * np.logspace(-5, 5, 128)).check(rows)


def test_results_near_the_limits_of_f32(rng, make_layer):
    rows = normal(rng, 1, 4, 128) * np.array([[1e36], [1e34], [1], [1e-36]], np.float32)
    make_layer(normal(rng, 128, 128)).check(rows)


def test_nan_and_infinity_come_through(rng, make_layer):
    weights = normal(rng, 256, 128)
    weights[9, :3] = [0, 1e-12, -1e-12]
    rows = normal(rng, 2, 9, 256)
    rows[0, 1, 9], rows[0, 2, 255], rows[0, 4, 0] = np.inf, -np.inf, np.nan
    rows[1, 0, [3, 200]] = np.inf, -np.inf
    rows[1, 5], rows[1, 7] = np.nan, 0
    rows[1, 7, 100] = np.nan
    make_layer(weights).check(rows)


def test_a_batch_item_does_not_change_another(rng, make_layer):
    layer = make_layer(normal(rng, 256, 144))
    item = normal(rng, 1, 21, 256)
    batch = np.concatenate([item * 1e9, item, item * np.nan, item * 0])
    for isa in ISAS:
        alone = layer(item, isa, "--threads", 1)[0]
        np.testing.assert_array_equal(layer(batch, isa, "--threads", 3)[1], alone, isa)


def test_padded_strided_convolution_with_bias_and_relu(rng, tmp_path):
    x = op.parameter([2, 65, 13, 10])
    y = op.convolution(x, normal(rng, 130, 65, 3, 3), [2, 2], [1, 1], [1, 1], [1, 1])
    model = ov.Model([op.relu(op.add(y, normal(rng, 1, 130, 1, 1)))], [x])
    image = normal(rng, 2, 65, 13, 10)
    [expected] = openvino_outputs(model, [image])
    path = compiled(model, tmp_path)
    for isa in ISAS:
        np.testing.assert_allclose(ovtrim_outputs(path, [image], isa=isa)[0], expected, atol=RANDOM_ERROR * 65 * 9)


def test_attention_with_hostile_rows_and_items(rng, tmp_path):
    inputs = [op.parameter([-1, 2, 160, 128]) for _ in range(3)]
    path = compiled(ov.Model([op.scaled_dot_product_attention(*inputs)], inputs), tmp_path)
    query, key, value = (normal(rng, 3, 2, 160, 128) for _ in range(3))
    query[0, 0, 3] = 0
    query[0, 0, 4, 7] = np.nan
    query[0, 1, 5, 0] = 1e6
    key[0, 1, 17, 0] = 6  # takes all of that row's weight
    value[1] *= 1e20
    value[2, 0, 9, 1] = np.inf
    key[2, 1, 8, 2] = np.nan
    with np.errstate(invalid="ignore"):
        scores = query.astype(np.float64) @ key.swapaxes(2, 3) / np.sqrt(128)
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        exact = weights / weights.sum(-1, keepdims=True) @ value
    for isa in ISAS:
        [result] = ovtrim_outputs(path, [query, key, value], isa=isa)
        for item, size in enumerate([1, 1e20, 1]):
            np.testing.assert_allclose(result[item], exact[item], rtol=0, atol=2e-3 * size, err_msg=isa)
        [alone] = ovtrim_outputs(path, [query[:1], key[:1], value[:1]], isa=isa)
        np.testing.assert_array_equal(alone[0], result[0], isa)


@pytest.mark.plain_build
def test_compile_and_trim_print_the_difference_from_f32(rng, tmp_path):
    x = op.parameter([8, 128])
    path = save(ov.Model([op.matmul(x, normal(rng, 128, 128), False, False)], [x]), tmp_path / "model.xml")
    assert "differs" not in ovtrim("compile", "-m", path, cwd=tmp_path).stdout
    assert "i16 differs from f32, on seeded inputs" in ovtrim("compile", "-m", path, *I16, cwd=tmp_path).stdout

    inputs = [normal(rng, 8, 128) * 50]
    gap = np.abs(ovtrim_outputs(path, inputs, *I16)[0].astype(np.float64) - ovtrim_outputs(path, inputs)[0]).max()
    assert gap > 0
    for command in (["compile"], ["trim", "--isa", ISAS[-1]]):
        printed = ovtrim(*command, "-m", path, *I16, *input_options(inputs, tmp_path), cwd=tmp_path).stdout
        assert "on the given inputs" in printed and f"by at most {gap:.3g}," in printed
