import itertools

import numpy as np
import openvino as ov
import pytest
from differential import Case, check, const, integers, make_node, reals, refusal
from weights import CHANNELS, WEIGHT_FORMS, in_form

AUTO_PADS = ["explicit", "explicit", "same_upper", "same_lower", "valid"]


def random_window(rng, rank):
    def draw(low, high):
        return rng.integers(low, high, rank).tolist()

    window = {"strides": draw(1, 4), "dilations": draw(1, 3), "pads_begin": draw(0, 3), "pads_end": draw(0, 3)}
    return draw(1, 4), window | {"auto_pad": str(rng.choice(AUTO_PADS))}


def square_window(stride=1, pad=0, dilation=1):
    return {"strides": [stride] * 2, "dilations": [dilation] * 2, "pads_begin": [pad] * 2, "pads_end": [pad] * 2}


@pytest.mark.parametrize("form", WEIGHT_FORMS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolution(rng, rank, form):
    cases = []
    for channels, filters in zip(CHANNELS * 2, rng.permutation(CHANNELS * 2)):
        kernel, window = random_window(rng, rank)
        data = reals(rng, rng.integers(1, 3), channels, *rng.integers(5, 16 - 3 * rank + 2, rank))
        cases.append(Case("Convolution", 1, [data, in_form(reals(rng, filters, channels, *kernel), form)], **window))
    check(cases)


# Channels, filters, height, width, kernel, stride, pad.
NETWORK_LAYERS = [
    (3, 32, 61, 47, 7, 2, 3),
    (3, 40, 28, 42, 14, 14, 0),
    (64, 64, 30, 29, 3, 1, 1),
    (70, 40, 13, 14, 3, 1, 1),
    (40, 70, 17, 17, 3, 1, 0),
    (128, 96, 7, 7, 3, 1, 1),
    (40, 17, 20, 21, 3, 2, 1),
    (300, 70, 9, 11, 1, 1, 0),
    (70, 130, 14, 13, 1, 2, 0),
    (17, 1, 33, 31, 5, 1, 2),
    (40, 3, 1, 1, 1, 1, 0),
    (17, 17, 1, 1, 3, 1, 1),
    (17, 40, 4, 3, 1, 1, 2),
]


@pytest.mark.parametrize("form", WEIGHT_FORMS[1:])
def test_convolution_as_in_networks(rng, form):
    check(
        Case(
            "Convolution",
            1,
            [reals(rng, 1, channels, height, width), in_form(reals(rng, filters, channels, kernel, kernel), form)],
            **square_window(stride, pad),
        )
        for channels, filters, height, width, kernel, stride, pad in NETWORK_LAYERS
    )


@pytest.mark.parametrize("form", WEIGHT_FORMS)
def test_group_convolution(rng, form):
    cases = []
    groupings = [(channels, 1, 1) for channels in CHANNELS] + [(2, 3, 17), (3, 17, 1), (17, 1, 2), (4, 8, 8), (1, 3, 3)]
    for rank, (groups, channels, filters) in itertools.product([1, 2, 3], groupings):
        kernel, window = random_window(rng, rank)
        data = reals(rng, rng.integers(1, 3), groups * channels, *rng.integers(5, 9, rank))
        weights = in_form(reals(rng, groups, filters, channels, *kernel), form)
        cases.append(Case("GroupConvolution", 1, [data, weights], **window))
    for channels, (kernel, stride) in itertools.product([3, 40, 70], [(3, 1), (3, 2), (5, 1), (7, 2)]):
        inputs = [reals(rng, 1, channels, 23, 30), in_form(reals(rng, channels, 1, 1, kernel, kernel), form)]
        cases.append(Case("GroupConvolution", 1, inputs, **square_window(stride, kernel // 2)))
    check(cases)


@pytest.mark.parametrize("form", WEIGHT_FORMS)
@pytest.mark.parametrize("op", ["ConvolutionBackpropData", "GroupConvolutionBackpropData"])
def test_transposed_convolution(rng, op, form):
    def case(groups, channels, filters, sizes, kernel, output_shape=(), **window):
        groups = [groups] if op.startswith("Group") else []
        data = reals(rng, rng.integers(1, 3), channels * int(np.prod(groups)), *sizes)
        return Case(
            op, 1, [data, in_form(reals(rng, *groups, channels, filters, *kernel), form), *output_shape], **window
        )

    cases = []
    for rank, channels in itertools.product([1, 2, 3], CHANNELS):
        kernel, window = random_window(rng, rank)
        window["output_padding"] = [int(rng.integers(stride)) for stride in window["strides"]]
        cases.append(case(2, channels, rng.choice(CHANNELS[:3]), rng.integers(5, 8, rank), kernel, **window))
    for auto_pad, size in itertools.product(["same_upper", "same_lower"], [[12, 10], [11, 9]]):
        cases.append(case(3, 2, 3, [6, 5], [3, 4], [size], **square_window(2), auto_pad=auto_pad))
    cases.append(case(2, 3, 2, [6, 5], [3, 3], [[12, 10]], **square_window(2, 1), output_padding=[1, 1]))
    cases.append(case(2, 40, 17, [13, 16], [2, 2], **square_window(2)))
    cases.append(case(2, 17, 70, [9, 8], [4, 4], **square_window(2, 1)))
    cases.append(case(40, 1, 1, [9, 8], [4, 4], **square_window(2, 1)))
    check(cases)


def test_convolution_edges(rng):
    weights = reals(rng, 5, 3, 3, 3)
    special = reals(rng, 1, 3, 9, 9)
    special[0, 0, 1, 1], special[0, 2, 7, 6] = np.nan, np.inf
    whole = [integers(rng, 1, 3, 6, 7), const(integers(rng, 4, 3, 2, 2))]
    check(
        [
            Case("Convolution", 1, [special, const(weights)], **square_window(1, 1)),
            Case("Convolution", 1, [reals(rng, 0, 3, 5, 5), const(weights)], **square_window()),
            Case("Convolution", 1, [reals(rng, 1, 3, 7, 8), const(weights)], **square_window(1, 4, 4)),
            Case("Convolution", 1, whole, **square_window(1, 1)),
        ]
    )


@pytest.mark.parametrize(("shape", "message"), [((1, 4, 5, 5), "4 channels"), ((1, 3, 2, 5), "does not fit")])
def test_convolution_refuses(rng, shape, message):
    assert message in refusal(Case("Convolution", 1, [reals(rng, *shape), reals(rng, 2, 3, 3, 3)], **square_window()))


@pytest.mark.parametrize(("opset", "masked", "padded"), [(1, False, False), (8, True, False), (8, True, True)])
def test_deformable_convolution(rng, opset, masked, padded):
    cases = []
    for groups, deformable_groups, channels in [(1, 1, 3), (2, 1, 4), (1, 2, 18), (2, 4, 8), (3, 3, 3)]:
        kernel, window = random_window(rng, 2)
        data, weights = reals(rng, 2, channels, 7, 9), reals(rng, 6, channels // groups, *kernel)
        sizes = list(make_node("Convolution", 1, [const(data[:, :1]), const(weights[:, :1])], **window).shape)[2:]
        taps = deformable_groups * kernel[0] * kernel[1]
        inputs = [data, reals(rng, 2, 2 * taps, *sizes), weights] + [reals(rng, 2, taps, *sizes)] * masked
        window |= {"group": groups, "deformable_group": deformable_groups}
        window |= {"bilinear_interpolation_pad": padded} if opset == 8 else {}
        cases.append(Case("DeformableConvolution", opset, inputs, **window))
    check(cases)


def test_binary_convolution(rng):
    def case(channels, pad_value, stride):
        bits = integers(rng, 8, channels, 3, 3, low=0, high=2, dtype=np.uint8)

        def binary_convolution(data):
            limits = [const(np.full([1, 1, 1, 1], limit, np.float32)) for limit in (0, 0, 0, 1)]
            weights = ov.op.Constant(ov.Type.u1, ov.Shape(bits.shape), bits.ravel().tolist())
            inputs = [make_node("FakeQuantize", 1, [data, *limits], levels=2), weights]
            window = square_window(stride, 1)
            return make_node("BinaryConvolution", 1, inputs, mode="xnor-popcount", pad_value=pad_value, **window)

        return Case(binary_convolution, 1, [reals(rng, 2, channels, 6, 7)], dynamic=False)

    check(itertools.starmap(case, itertools.product([8, 40], [0.0, 1.0, -1.0], [1, 2])))
