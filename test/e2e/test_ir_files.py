"""What `optimize` writes means the same to OpenVINO as what it read."""

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import assert_close, openvino_outputs, ovtrim, ovtrim_outputs, save


def interface(path):
    model = ov.Core().read_model(path)
    nodes = [*model.get_parameters(), *model.get_results()]
    ports = [*model.inputs, *model.outputs]
    return [(port.names, port.element_type, port.partial_shape, node.layout) for port, node in zip(ports, nodes)]


def rewritten(path):
    output = path.with_name("out.xml")
    ovtrim("optimize", "-m", path, "-o", output)
    assert output.stat().st_size <= path.stat().st_size
    return output


def model_with_removable_ends():
    """Passes remove the layer before each Result, one of them down to a layer with two outputs."""
    x, unused = op.parameter([ov.Dimension(1, 4), ov.Dimension(6)], name="in"), op.parameter([1], np.int32, name="idle")
    halves = op.split(op.relu(x), 1, 2, name="halves")
    ends = [op.multiply(op.tanh(x), np.float32(1), name="one"), op.convert(halves.output(1), np.float32, name="two.1")]
    model = ov.Model([node.output(0) for node in (*ends, halves, op.shape_of(x, name="size"))], [unused, x])
    model.input(1).tensor.set_names({"x", "a,b"})
    model.output(0).tensor.set_names({"y", "<é>"})
    return model


@pytest.mark.parametrize("version", [10, 11])
def test_the_interface_stays(tmp_path, version):
    model = model_with_removable_ends()
    model.get_parameters()[1].layout = ov.Layout("NC")
    model.get_results()[0].layout = ov.Layout("N?")
    model.set_rt_info("cat dog", ["model_info", "labels"])
    path = save(model, tmp_path / "model.xml")
    path.write_text(path.read_text().replace('version="11"', f'version="{version}"', 1))
    output = rewritten(path)
    wanted = interface(path)
    if version == 10:
        wanted[3][0].add("halves.1")  # the layer's name is taken by its other output
    assert interface(output) == wanted
    assert ov.Core().read_model(output).get_rt_info(["model_info", "labels"]).astype(str) == "cat dog"
    inputs = [np.zeros(1, np.int32), np.linspace(-1, 1, 12, dtype=np.float32).reshape(2, 6)]
    for ours, again, right in zip(
        ovtrim_outputs(path, inputs), openvino_outputs(output, inputs), openvino_outputs(path, inputs)
    ):
        assert_close(ours, right)
        assert_close(again, right)


def test_an_output_that_becomes_its_input_keeps_its_name(tmp_path):
    x = op.parameter([2])
    model = ov.Model([op.multiply(x, np.float32(1))], [x])
    model.input().tensor.set_names({"x"})
    model.output().tensor.set_names({"y"})
    (given, *_), (taken, *_) = interface(rewritten(save(model, tmp_path / "model.xml")))
    assert "x" in given and "y" in taken


@pytest.mark.parametrize("mean", ['value="{value}"', 'offset="{offset}" size="16"'])
def test_a_legacy_mean_is_subtracted(tmp_path, mean):
    x = op.parameter([1, 2, 2, 2], name="image")
    path = save(ov.Model([op.tanh(x)], [x]), tmp_path / "model.xml")
    np.linspace(0, 1, 8, dtype=np.float32).tofile(path.with_suffix(".bin"))
    channels = "".join(
        f'<channel id="{c}"><mean {mean.format(value=c + 0.5, offset=16 * c)}/></channel>' for c in range(2)
    )
    section = f'<pre-process reference-layer-name="image">{channels}</pre-process></net>'
    path.write_text(path.read_text().replace("</net>", section))
    inputs = [np.ones([1, 2, 2, 2], np.float32)]
    (right,) = openvino_outputs(path, inputs)
    assert not np.allclose(right, np.tanh(1))
    assert_close(ovtrim_outputs(path, inputs)[0], right)
    ovtrim("optimize", "-m", path, "-o", tmp_path / "out.xml")
    assert_close(openvino_outputs(tmp_path / "out.xml", inputs)[0], right)
