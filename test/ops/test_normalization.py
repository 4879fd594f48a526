import itertools

import numpy as np
import openvino as ov
import pytest
from differential import Case, check, const, ovtrim, reals, refusal, save
from weights import CHANNELS, WEIGHT_FORMS, in_form


@pytest.mark.parametrize(("op", "opset"), [("Softmax", 1), ("Softmax", 8), ("LogSoftmax", 5)])
def test_softmax(rng, op, opset):
    shapes = [(2, size) for size in CHANNELS] + [(1000,), (2, 17, 3, 40), (1, 300, 2), (70, 131), (0, 3)]
    cases = [
        Case(op, opset, [reals(rng, *shape, low=-20, high=20)], axis=axis - len(shape) * (opset > 1 and axis % 2))
        for shape in shapes
        for axis in range(len(shape))
    ]
    extremes = np.array([[1000, 999, -1000], [-np.inf, 0, 1], [-500, -501, -502]], np.float32)
    check([*cases, Case(op, opset, [extremes], axis=1)])


def test_softmax_keeps_nan():
    # The CPU plugin's exponential clamps its argument, which loses NaN.
    data = np.array([[np.nan, 0, 1], [np.inf, 0, 1], [-np.inf] * 3], np.float32)
    check([Case("Softmax", 8, [data], axis=1, expected=[np.full_like(data, np.nan)])])


@pytest.mark.parametrize("normalize_variance", [False, True])
def test_mvn(rng, normalize_variance):
    common = {"normalize_variance": normalize_variance, "eps": 0.01}
    reductions = [((2, 5, size), [-1]) for size in [*CHANNELS, 384]] + [((2, size, 5, 7), [2, 3]) for size in CHANNELS]
    reductions += [((2, 3, 4, 5), axes) for axes in ([1, 2, 3], [1], [0, 2], [3, 1])]
    reductions += [((9,), [0]), ((1, 2, 3, 4, 5), [2, 3, 4]), ((0, 4), [1])]
    cases = [
        Case("MVN", 6, [reals(rng, *shape, low=8, high=12), axes], eps_mode=mode, **common)
        for (shape, axes), mode in itertools.product(reductions, ["inside_sqrt", "outside_sqrt"])
    ]
    for shape, across in itertools.product([(2, 17, 9), (1, 40, 33, 31), (2, 3, 2, 3, 4)], [False, True]):
        cases.append(Case("MVN", 2, [reals(rng, *shape)], across_channels=across, **common))
    check(cases)


@pytest.mark.parametrize("form", WEIGHT_FORMS)
def test_channel_normalizations(rng, form):
    cases = []
    shapes = [(2, 1, 5), (1, 3, 4, 5), (2, 17, 3, 3), (1, 40, 33, 31), (2, 70, 2, 3, 4), (3, 40)]
    for shape, groups in zip(shapes, [1, 3, 1, 4, 35, 5]):
        data = reals(rng, *shape, low=1, high=5)
        scale, bias, mean, variance = (in_form(reals(rng, shape[1], low=0.1), form) for _ in range(4))
        cases.append(Case("GroupNormalization", 12, [data, scale, bias], num_groups=groups, epsilon=0.01))
        cases.append(Case("BatchNormInference", 5, [data, scale, bias, mean, variance], epsilon=0.01))
        cases.append(Case("BatchNormInference", 1, [scale, bias, data, mean, variance], epsilon=0.01))
    check(cases)


def test_group_normalization_refuses_unequal_groups(rng):
    inputs = [reals(rng, 1, 5, 2), reals(rng, 5), reals(rng, 5)]
    assert "no multiple of 2" in refusal(Case("GroupNormalization", 12, inputs, num_groups=2, epsilon=0.1))


def test_l2_normalizations(rng):
    reductions = [((2, size, 3, 5), [1]) for size in CHANNELS] + [((2, 3, 4, 5), [1, 2, 3]), ((3, 40), [-1])]
    reductions += [((2, 3, 4), [0, 2]), ((0, 3), [1])]
    cases = [
        Case("NormalizeL2", 1, [reals(rng, *shape), axes], eps=2.0, eps_mode=mode)
        for (shape, axes), mode in itertools.product(reductions, ["add", "max"])
    ]
    cases.append(Case("NormalizeL2", 1, [np.array([[0, 2.5, 0.1]], np.float32), []], eps=1e-9, eps_mode="add"))
    cases += [Case("GRN", 1, [reals(rng, *shape)], bias=0.5) for shape in [(2, 17), (2, 3, 5), (1, 40, 3, 4)]]
    check(cases)


def test_lrn(rng):
    check(
        Case("LRN", 1, [reals(rng, 2, channels, 6, 7), axes], alpha=0.3, beta=0.75, bias=2.0, size=size)
        for channels, axes, size in itertools.product([1, 17], [[1], [2, 3]], [1, 3, 4, 5])
    )


def test_lrn_with_a_fractional_bias(rng):
    # The CPU plugin drops the fraction.
    data = reals(rng, 1, 2, 3, 3)
    expected = data / (1.5 + 0.1 * (data**2).sum(1, keepdims=True)) ** 0.75
    check([Case("LRN", 1, [data, [1]], alpha=0.3, beta=0.75, bias=1.5, size=3, expected=[expected])])


ATTENTION = "ScaledDotProductAttention"


def attention_inputs(rng, batch, queries, keys, depth, width=None):
    return [
        reals(rng, *batch, *shape, low=-1, high=1)
        for shape in [(queries, depth), (keys, depth), (keys, width or depth)]
    ]


@pytest.mark.parametrize("causal", [False, True])
def test_attention(rng, causal):
    sizes = [((2, 3), size, size, depth) for size, depth in zip(CHANNELS, reversed(CHANNELS))]
    sizes += [((1, 2), 150, 150, 64), ((4,), 9, 9, 8), ((2, 1, 2), 5, 5, 8), ((1, 2), 17, 17, 32, 5)]
    cases = [Case(ATTENTION, 13, attention_inputs(rng, *size), causal=causal) for size in sizes]
    cases += [Case(ATTENTION, 13, attention_inputs(rng, (3,), *size, 16), causal=causal) for size in [(3, 40), (17, 5)]]
    query, key, value = attention_inputs(rng, (2, 3), 7, 7, 8)
    cases.append(Case(ATTENTION, 13, [query, key[:, :1], value[:, :1]], causal=causal))
    cases.append(Case(ATTENTION, 13, [query, key, value, 0.0, 0.9], causal=causal))
    cases.append(Case(ATTENTION, 13, [query, key, value, 0.0, np.array(0.2, np.float32)], causal=causal))
    cases.append(Case(ATTENTION, 13, [query, key, value, 0.0, 0.5, reals(rng, 1, 3, 1, 1)], causal=causal))
    check(cases)


@pytest.mark.parametrize("form", WEIGHT_FORMS)
def test_attention_masks(rng, form):
    cases = []
    for shape in [(2, 3, 17, 40), (2, 1, 1, 40), (1, 1, 17, 40), (17, 40), (3, 17, 40)]:
        inputs = attention_inputs(rng, (2, 3), 17, 40, 24)
        takes_part = rng.random(shape) < 0.6
        bias = np.where(takes_part, reals(rng, *shape), -np.inf).astype(np.float32)
        for mask in in_form(bias, form), takes_part if form == "input" else const(takes_part):
            cases.append(Case(ATTENTION, 13, [*inputs, mask], causal=False))
    check(cases)


def test_attention_refuses_a_mask_of_integers(rng, tmp_path):
    case = Case(ATTENTION, 13, [*attention_inputs(rng, (1, 2), 4, 16, 8), np.ones([4, 16], bool)], causal=False)
    path = save(ov.Model(*reversed(case.build())), tmp_path / "model.xml")
    path.write_text(path.read_text().replace('"boolean"', '"u8"'))
    with pytest.raises(RuntimeError, match="mask"):
        ov.Core().read_model(path)
    assert "input 3 is u8" in ovtrim("run", "-m", path, status=1).stderr


def test_attention_without_any_key(rng):
    takes_part = np.ones([1, 1, 4, 6], bool)
    takes_part[0, 0, 2] = False
    # The CPU plugin gives NaN, which the next layer would spread from a padding token to all others.
    case = Case(ATTENTION, 13, [*attention_inputs(rng, (1, 2), 4, 6, 8), takes_part], causal=False)
    case.expected = case.cpu_outputs()
    case.expected[0][:, :, 2] = case.inputs[2].mean(2)
    check([case])
