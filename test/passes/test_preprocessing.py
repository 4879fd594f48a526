import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import openvino_outputs, ovtrim, save
from optimizing import Optimized, conv, f32, half, model_of, noise

MEAN, SCALE = np.float32([123.7, 116.3, 103.5]), np.float32([58.4, 57.1, 50])
CAMERA = [
    "--input-type",
    "u8",
    "--input-layout",
    "NHWC",
    "--reverse-channels",
    "--mean",
    "123.7,116.3,103.5",
    "--scale",
    "[58.4,57.1,50]",
]
FRAME = np.random.default_rng(0).integers(0, 256, (2, 6, 5, 3), np.uint8)


@pytest.mark.parametrize(
    ("build", "layers"),
    [
        (lambda x: op.add(conv(x, f32(noise(4, 3, 3, 3))), noise(1, 4, 1, 1)), "Add Convert Convolution Transpose"),
        (lambda x: conv(x, f32(noise(4, 3, 3, 3)), 1), "Add Convert Convolution Transpose"),
        (lambda x: conv(x, half(noise(4, 3, 3, 3)), 1), "Add Convert Convert Convolution Multiply Transpose"),
        (
            lambda x: [conv(x, f32(noise(4, 3, 1, 1))), op.tanh(x)],
            "Add Convert Convolution Gather Multiply Tanh Transpose",
        ),
    ],
    ids=["unpadded", "padded", "f16", "two consumers"],
)
def test_a_camera_frame_goes_straight_in(build, layers):
    model = model_of(build, [-1, 3, 6, 5])
    result = Optimized(model, *CAMERA)
    result.gives([FRAME], openvino_outputs(model, [((FRAME[..., ::-1] - MEAN) / SCALE).transpose(0, 3, 1, 2)]))
    assert result.layers() == layers
    parameter = result.model.get_parameters()[0]
    assert (parameter.get_layout(), parameter.output(0).names) == (ov.Layout("NHWC"), {"x0"})


@pytest.mark.parametrize("is_stated", [False, True])
def test_a_model_that_takes_channels_last(is_stated):
    model = model_of(op.tanh, [2, 3 if is_stated else 6, 5, 3])
    if is_stated:
        model.get_parameters()[0].set_layout(ov.Layout("NHWC"))
    frame = FRAME[:, :3] if is_stated else FRAME
    Optimized(model, *CAMERA).gives([frame], [np.tanh((frame[..., ::-1] - MEAN) / SCALE)])


def test_inputs_are_named_where_there_are_several():
    model, a, b = model_of(op.maximum, [1, 3, 2, 2], [1, 3, 2, 2]), noise(1, 3, 2, 2), noise(1, 3, 2, 2) * 7
    Optimized(model, "--scale", "x0[2],x1[4]", "--mean", "1").gives([a, b], [np.maximum((a - 1) / 2, (b - 1) / 4)])
    assert "say which input" in ovtrim("optimize", "-m", "model.xml", "--scale", 2, status=1).stderr


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--mean", "1,2"], 1, "has 3 channels"),
        (["--input-layout", "NHW"], 1, "does not rearrange"),
        (["--scale", "0"], 2, "cannot be 0"),
        (["--mean", "1;2"], 2, "no list of numbers"),
        (["--input-type", "byte"], 2, "no element type"),
    ],
)
def test_mistakes_are_named(options, status, message):
    path = save(model_of(op.relu, [1, 3, 8, 8]), "model.xml")
    assert message in ovtrim("optimize", "-m", path, *options, status=status).stderr
