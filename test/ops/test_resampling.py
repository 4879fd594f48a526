import itertools

import numpy as np
import openvino as ov
import pytest
from differential import Case, check, integers, make_node, ovtrim_outputs, reals, refusal, save
from weights import CHANNELS

COORDINATES = ["half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners"]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"]


def interpolate(opset, data, target, axes, **attributes):
    """`target` holds sizes or scales, by its type. `axes` may be None."""
    by_scales = np.asarray(target).dtype.kind == "f"
    inputs = [target]
    if opset == 4:
        inputs = [[1] * len(target), target] if by_scales else [target, [1.0] * len(target)]
    zeros = [0] * data.ndim
    attributes = {
        "pads_begin": zeros,
        "pads_end": zeros,
        "shape_calculation_mode": "scales" if by_scales else "sizes",
    } | attributes
    return Case("Interpolate", opset, [data, *inputs, *([axes] if axes else [])], **attributes)


def resizings(rng):
    for target in [[2.0, 2.0], [0.6, 1.7], [13, 4], [1, 20], [3, 9]]:
        yield reals(rng, rng.integers(1, 3), rng.choice(CHANNELS), 6, 9), target, [2, 3]


@pytest.mark.parametrize("coordinates", COORDINATES)
def test_interpolate(rng, coordinates):
    modes = [{"mode": "nearest", "nearest_mode": rounding} for rounding in ROUNDINGS]
    modes += [{"mode": "linear_onnx"}, {"mode": "linear"}]
    # The CPU plugin ignores antialias.
    modes += [{"mode": "linear", "antialias": True, "expected": "reference"}]
    modes += [{"mode": "cubic", "cube_coeff": coefficient} for coefficient in (-0.75, -0.5)]
    check(
        interpolate(int(rng.choice([4, 11])), *resizing, coordinate_transformation_mode=coordinates, **mode)
        for mode in modes
        for resizing in resizings(rng)
    )


@pytest.mark.parametrize("mode", ["bilinear_pillow", "bicubic_pillow"])
def test_interpolate_as_pillow(rng, mode):
    more = [(reals(rng, 1, 40, 33, 3), [7, 50], [1, 2]), (reals(rng, 1, 3, 8, 8), [3], [3])]
    cases = [interpolate(11, *resizing, mode=mode, cube_coeff=-0.5) for resizing in [*resizings(rng), *more]]
    # The CPU plugin ignores cube_coeff in this mode.
    check(
        [
            *cases,
            interpolate(11, reals(rng, 1, 3, 8, 9), [5, 13], [2, 3], mode=mode, cube_coeff=-0.75, expected="reference"),
        ]
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int32])
def test_interpolate_rounds_and_saturates_integers(rng, dtype):
    def doubled(shape, axes, mode):
        data = integers(rng, *shape, low=0, high=256).astype(dtype)
        case = interpolate(11, data, [2 * shape[axis] for axis in axes], axes, mode=mode, cube_coeff=-0.5)
        if not mode.endswith("pillow"):
            return case  # doubling has weights that f32 holds exactly, so every kernel meets the same ties

        def as_reals(*inputs):
            resized = make_node("Interpolate", 11, inputs, **case.attributes)
            return make_node("Convert", 1, [resized], destination_type="f32")

        # Pillow's weights at the borders are inexact, so a tie may fall one level apart; the mean level is 50 or more.
        return Case(as_reals, 11, case.inputs, tolerance=1 / 45)

    layouts = [((1, 3, 6, 9), [2, 3]), ((1, 6, 9, 3), [1, 2])]
    modes = ["linear", "linear_onnx", "cubic", "bilinear_pillow", "bicubic_pillow"]
    check(doubled(*layout, mode) for layout in layouts for mode in modes)


@pytest.mark.parametrize("mode", ["nearest", "linear_onnx", "linear"])
def test_interpolate_forms(rng, mode):
    cases = [
        interpolate(11, reals(rng, 2, 3, 7), [12], [2], mode=mode),
        interpolate(11, reals(rng, 5, 7), [9, 3], [0, 1], mode=mode),
        interpolate(11, reals(rng, 1, 3, 4, 5, 6), [6, 3, 11], [2, 3, 4], mode=mode),
        interpolate(11, reals(rng, 1, 17, 5, 6), [11, 7], [3, 2], mode=mode),
        interpolate(11, reals(rng, 1, 17, 5, 6), [1.0, 1.0, 2.0, 1 / 3], None, mode=mode),
        interpolate(4, reals(rng, 1, 40, 5, 6), [1, 40, 10, 6], None, mode=mode),
        interpolate(11, reals(rng, 1, 70, 33, 31), [66, 62], [2, 3], mode=mode),
        interpolate(11, reals(rng, 1, 3, 1, 1), [4, 5], [2, 3], mode=mode),
        interpolate(11, reals(rng, 1, 3, 4, 4), [4, 4], [2, 3], mode=mode),
        interpolate(11, reals(rng, 0, 3, 4, 4), [8, 8], [2, 3], mode=mode),
        interpolate(11, reals(rng, 1, 3, 4, 5), np.array([7, 8]), [2, 3], mode=mode),
        interpolate(11, reals(rng, 1, 3, 4, 5), np.array([1.5, 2], np.float32), [2, 3], mode=mode),
        interpolate(
            11, reals(rng, 1, 2, 4, 5), [9, 8], [2, 3], mode=mode, pads_begin=[0, 0, 1, 0], pads_end=[0, 0, 2, 1]
        ),
    ]
    check(cases)


def test_nearest_keeps_elements_as_they_are(rng):
    special = np.array([[[[np.nan, np.inf], [-np.inf, 1]]]], np.float32)
    pixels = integers(rng, 1, 3, 5, 4, low=0, high=256, dtype=np.uint8)
    check(interpolate(11, data, [7, 6], [2, 3], mode="nearest") for data in (special, pixels))


def test_interpolate_refuses_pads_whose_coordinates_overflow(rng):
    case = interpolate(11, reals(rng, 1, 1, 2, 2), [3, 3], [2, 3], mode="nearest", pads_end=[0, 0, 0, 2**62])
    assert f"a pad is {2**62}" in refusal(case)


def test_interpolate_saturates_an_overshoot_of_wide_integers(tmp_path):
    limits = np.iinfo(np.int32)
    edge = np.int32([limits.min, limits.min, limits.max, limits.max]).reshape(1, 1, 1, 4)
    parameters, outputs = interpolate(11, edge, [8], [3], mode="cubic").build()
    [result] = ovtrim_outputs(save(ov.Model(outputs, parameters), tmp_path / "model.xml"), [edge])
    assert result.ravel()[[1, 2, 5, 6]].tolist() == [limits.min, limits.min, limits.max, limits.max]


def test_interpolate_by_a_vanishing_scale(tmp_path):
    """The margin on scales leaves so long an axis an output, whose source lies past the end."""
    row = np.arange(1_500_000, dtype=np.float32).reshape(1, 1, 1, -1)
    parameters, outputs = interpolate(11, row, [1e-30], [3], mode="linear_onnx").build()
    [result] = ovtrim_outputs(save(ov.Model(outputs, parameters), tmp_path / "model.xml"), [row])
    assert result.ravel().tolist() == [row.max()]


def test_interpolate_1(rng):
    resizes = [((1, 17, 5, 6), [9, 4], [2, 3]), ((2, 3, 5, 6), [2, 3, 3, 13], [0, 1, 2, 3])]
    check(
        Case(
            "Interpolate",
            1,
            [reals(rng, *shape), sizes],
            axes=axes,
            mode=mode,
            align_corners=aligned,
            pads_begin=[0],
            pads_end=[0],
        )
        for (shape, sizes, axes), mode, aligned in itertools.product(
            resizes, ["nearest", "linear", "cubic"], [False, True]
        )
    )


@pytest.mark.parametrize("mode", ["bilinear", "bicubic", "nearest"])
def test_grid_sample(rng, mode):
    check(
        Case(
            "GridSample",
            9,
            [reals(rng, *shape), reals(rng, shape[0], 5, 7, 2, low=-2.5, high=2.5)],
            mode=mode,
            padding_mode=padding,
            align_corners=aligned,
        )
        for shape, padding, aligned in itertools.product(
            [(2, 3, 6, 9), (1, 17, 1, 4)], ["zeros", "border", "reflection"], [False, True]
        )
    )


def test_extract_image_patches(rng):
    windows = [([3, 3], [2, 2], [1, 1]), ([2, 4], [3, 1], [2, 2]), ([1, 1], [1, 1], [1, 1])]
    check(
        Case("ExtractImagePatches", 3, [data], sizes=sizes, strides=strides, rates=rates, auto_pad=auto_pad)
        for data in (reals(rng, 2, 3, 9, 10), integers(rng, 1, 2, 8, 7, dtype=np.int8))
        for (sizes, strides, rates), auto_pad in itertools.product(windows, ["valid", "same_upper", "same_lower"])
    )


def test_col2im(rng):
    cases = []
    for batch, stride, dilation, pad in [((), 1, 1, 0), ((2,), 2, 1, 1), ((1,), 1, 2, 2), ((3,), 3, 2, 0)]:
        image, kernel = np.array([7, 9]), np.array([2, 3])
        positions = np.prod((image + 2 * pad - dilation * (kernel - 1) - 1) // stride + 1)
        window = {"strides": [stride] * 2, "dilations": [dilation] * 2, "pads_begin": [pad] * 2, "pads_end": [pad] * 2}
        cases.append(
            Case("Col2Im", 15, [reals(rng, *batch, 3 * 6, positions), image.tolist(), kernel.tolist()], **window)
        )
    check(cases)


@pytest.mark.parametrize("op", ["NV12toRGB", "NV12toBGR", "I420toRGB", "I420toBGR"])
def test_color_conversion(rng, op):
    chroma = [(2, 3, 5, 2)] if op.startswith("NV12") else [(2, 3, 5, 1)] * 2
    check(
        Case(op, 8, [integers(rng, *shape, low=0, high=256, dtype=dtype) for shape in planes])
        for planes, dtype in itertools.product([[(2, 9, 10, 1)], [(2, 6, 10, 1), *chroma]], [np.float32, np.uint8])
    )
