"""Small models for the tests of the command line and of embedding."""

import numpy as np
import openvino as ov
import openvino.opset13 as op
from openvino.op.util import Variable, VariableInfo


def named(node, name):
    node.set_friendly_name(name)
    node.output(0).set_names({name})
    return node


def weights(*shape):
    return (np.random.default_rng(sum(shape)).standard_normal(shape) / np.sqrt(shape[-1] * 4)).astype(np.float32)


def classifier(conv_name="conv"):
    image = named(op.parameter([1, 3, 32, 32]), "image")
    conv = named(op.convolution(image, weights(16, 3, 3, 3), [1, 1], [1, 1], [1, 1], [1, 1]), conv_name)
    scaled = named(op.multiply(conv, weights(1, 16, 1, 1)), "scale")
    pooled = op.reduce_mean(named(op.relu(scaled), "relu"), [2, 3])
    return ov.Model([named(op.matmul(pooled, weights(16, 10), False, False), "scores")], [image], "classifier")


def sequence(features=24):
    """Two inputs and two outputs, of any batch and length."""
    x = named(op.parameter([-1, -1, features]), "x")
    mask = named(op.parameter([-1, -1], np.int32), "mask")
    hidden = op.tanh(named(op.matmul(x, weights(features, 8), False, False), "project"))
    masked = named(op.multiply(hidden, op.unsqueeze(op.convert(mask, np.float32), 2)), "masked")
    return ov.Model([masked, named(op.reduce_sum(masked, [1]), "pooled")], [x, mask], "sequence")


def accumulator():
    step = named(op.parameter([1, 4]), "step")
    info = VariableInfo()
    info.data_shape, info.data_type, info.variable_id = ov.PartialShape([1, 4]), ov.Type.f32, "total"
    variable = Variable(info)
    total = named(op.add(op.read_value(op.constant(np.ones((1, 4), np.float32)), variable), step), "sum")
    return ov.Model([op.result(total)], [op.assign(total, variable)], [step], "accumulator")


def branches():
    """Takes the layer `grow` if its flag is set, and `shrink` otherwise."""
    flag, x = named(op.parameter([1], bool), "flag"), named(op.parameter([64]), "x")
    inner = [op.parameter([64]), op.parameter([64])]
    results = [op.result(named(op.exp(inner[0]), "grow")), op.result(named(op.tanh(inner[1]), "shrink"))]
    choice = op.if_op(flag)
    choice.set_then_body(ov.Model([results[0]], [inner[0]]))
    choice.set_else_body(ov.Model([results[1]], [inner[1]]))
    choice.set_input(x.output(0), *inner)
    return ov.Model([choice.set_output(*results)], [flag, x])


def echo(shape, dtype=np.float32):
    """Gives its input twice over, side by side."""
    x = named(op.parameter(shape, dtype), "x")
    return ov.Model([op.concat([x, x], 0)], [x])
