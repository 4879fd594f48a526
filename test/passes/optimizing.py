"""Runs `ovtrim optimize` on a model, in the current folder, and checks what it wrote."""

import functools
import json
from collections import Counter
from pathlib import Path

import numpy as np
import openvino as ov
import openvino.opset13 as op
from differential import assert_close, openvino_outputs, ovtrim, ovtrim_outputs, save

OUTPUT = Path("model.opt.xml")


def f32(values):
    return op.constant(np.array(values, np.float32))


def noise(*shape, low=-1.0, high=1.0):
    return np.random.default_rng([len(shape), *shape]).uniform(low, high, shape).astype(np.float32)


def half(array):
    return op.convert(op.constant(np.array(array, np.float16)), np.float32)


def int8(*shape):
    """Quantised weights, with a scale for each row."""
    numbers = op.convert(op.constant((noise(*shape) * 127).astype(np.int8)), np.float32)
    return op.multiply(numbers, noise(shape[0], *[1] * (len(shape) - 1), low=0.001, high=0.01))


def conv(x, weights, pad=0):
    return op.convolution(x, weights, [1, 1], [pad, pad], [pad, pad], [1, 1])


def model_of(build, *shapes, dtype=np.float32):
    """`build` takes an input of each shape, and gives an output or a list of them."""
    inputs = [op.parameter(shape, dtype, name=f"x{index}") for index, shape in enumerate(shapes)]
    built = build(*inputs)
    outputs = [
        item.output(0) if isinstance(item, ov.Node) else item
        for item in (built if isinstance(built, list) else [built])
    ]
    for index, parameter in enumerate(inputs):
        parameter.output(0).set_names({f"x{index}"})
    for index, output in enumerate(outputs):
        output.add_names({f"y{index}"})
    return ov.Model(outputs, inputs)


def inputs_for(model, size=3):
    """Seeded data, with `size` for each open dimension."""
    rng = np.random.default_rng(size)
    shapes = [[dim.get_length() if dim.is_static else size for dim in port.partial_shape] for port in model.inputs]
    return [rng.uniform(-4, 4, shape).astype(port.element_type.to_dtype()) for shape, port in zip(shapes, model.inputs)]


@functools.cache
def pass_names():
    return [line.split()[0] for line in ovtrim("optimize", "--list-passes").stdout.splitlines()]


def without_passes(*spared):
    return [word for name in pass_names() if name not in spared for word in ("--disable-pass", name)]


class Optimized:
    def __init__(self, model, *options):
        self.original = model
        done = ovtrim("optimize", "-m", save(model, "model.xml"), "--json", *options)
        self.report = json.loads(done.stdout)
        self.model = ov.Core().read_model(OUTPUT.read_bytes(), OUTPUT.with_suffix(".bin").read_bytes())
        self.ops = Counter(self.report["after"]["ops"])
        self.bin_bytes = OUTPUT.with_suffix(".bin").stat().st_size

    def layers(self):
        """The types of all but inputs, outputs and constants, sorted and joined by spaces."""
        return " ".join(sorted(name for name in self.ops.elements() if name not in ("Parameter", "Result", "Constant")))

    def constants(self, element_type):
        nodes = [node for node in self.model.get_ops() if node.get_type_name() == "Constant"]
        return [node for node in nodes if node.get_element_type() == element_type]

    def declined(self):
        return [(fold["type"], fold["reason"], fold["bytes"]) for fold in self.report["declined_folds"]]

    def rewrites(self):
        return {entry["name"] for entry in self.report["passes"] if entry["rewrites"]}

    def gives(self, inputs, expected, tolerance=1e-4):
        for run in (openvino_outputs, ovtrim_outputs):
            outputs = run(OUTPUT, inputs)
            for index, (output, right) in enumerate(zip(outputs, expected, strict=True)):
                assert_close(output, np.asarray(right), tolerance, f"output {index} of {run.__name__}")
        return self

    def is_equivalent(self, inputs=None, tolerance=1e-4):
        for old, new in zip(
            self.original.inputs + self.original.outputs, self.model.inputs + self.model.outputs, strict=True
        ):
            assert (old.names, old.element_type) == (new.names, new.element_type)
        inputs = inputs_for(self.original) if inputs is None else inputs
        return self.gives(inputs, openvino_outputs(self.original, inputs), tolerance)

    def is_no_larger(self):
        before, after = self.report["before"], self.report["after"]
        assert after["layers"] <= before["layers"]
        assert after["xml_bytes"] + after["bin_bytes"] <= before["xml_bytes"] + before["bin_bytes"]
        return self
