"""Seeded graphs, rich in what passes look for and in other consumers of it, give the same outputs before and after.

OVTRIM_RANDOM_GRAPHS sets how many are tried.
"""

import os

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import openvino_outputs, ovtrim, ovtrim_outputs, save
from optimizing import OUTPUT, Optimized, conv, f32, half, inputs_for, without_passes


class RandomGraph:
    """Grows from one input. Each step takes a recent tensor; only the batch may be dynamic."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.is_for_f16 = seed % 4 == 3
        self.input = op.parameter([self.choose([1, 2, -1]), *self.rng.integers(1, 5, 3).tolist()], name="x")
        self.tensors = [self.input.output(0)]
        steps = [
            self.unary,
            self.scale,
            self.scale,
            self.scale,
            self.binary,
            self.transpose,
            self.transpose,
            self.reshape,
            self.convolve,
            self.matmul,
            self.reduce,
            self.join,
            self.pad,
            self.formula,
            self.slice,
            self.broadcast,
        ]
        for _ in range(self.rng.integers(6, 30)):
            x = self.choose(self.tensors[-3:]) if self.rng.random() < 0.3 else self.tensors[-1]
            made = self.choose(steps)(x)
            if made is not None:
                made = made.output(0) if isinstance(made, ov.Node) else made
                if np.prod([abs(size) for size in self.sizes(made)]) < 2000:
                    self.tensors.append(made)

    def model(self):
        ends = [x for x in self.tensors[1:] if not x.get_target_inputs() or self.rng.random() < 0.1]
        ends = list(dict.fromkeys([*ends, self.tensors[-1]]))
        for index, output in enumerate(ends):
            output.add_names({f"y{index}"})
        return ov.Model(ends, [self.input])

    def choose(self, items):
        return items[self.rng.integers(len(items))]

    @staticmethod
    def sizes(x):
        return [dim.get_length() if dim.is_static else -1 for dim in x.get_partial_shape()]

    def axis(self, x):
        rank = len(self.sizes(x))
        return int(self.rng.integers(-rank, rank))

    def weights(self, shape, may_be_neutral=False):
        values = self.rng.uniform(0.3, 1.2, shape) * self.rng.choice([-1, 1], shape)
        if may_be_neutral and self.rng.random() < 0.15:
            values = np.ones(shape)
        if len(shape) > 1 and self.rng.random() < 0.2:
            order = self.rng.permutation(len(shape))
            return op.transpose(self.weights([shape[axis] for axis in np.argsort(order)]), order)
        if len(shape) > 1 and self.rng.random() < 0.15:
            scale = self.rng.uniform(0.005, 0.01, [shape[0]] + [1] * (len(shape) - 1))
            return op.multiply(op.convert(op.constant((values * 100).astype(np.int8)), "f32"), f32(scale))
        return self.choose([f32, f32, half])(values)

    def operand_for(self, x):
        sizes = self.sizes(x)[self.rng.integers(len(self.sizes(x)) + 1) :]
        return self.weights(
            [size if size > 0 and self.rng.random() < 0.4 else 1 for size in sizes], may_be_neutral=True
        )

    def unary(self, x):
        return self.choose(
            [
                op.relu,
                op.tanh,
                op.sigmoid,
                op.abs,
                op.negative,
                lambda x: op.clamp(x, -1, 2),
                lambda x: op.softmax(x, self.axis(x)),
                lambda x: op.prelu(x, f32([0.25])),
            ]
        )(x)

    def scale(self, x):
        operation = self.choose(
            [op.add, op.add, op.multiply, op.multiply, op.subtract, op.divide, op.maximum, op.minimum]
        )
        operands = [x, self.operand_for(x)]
        return operation(*(operands if operation is op.divide or self.rng.random() < 0.8 else operands[::-1]))

    def twin(self, x):
        """A tensor of the same shape, which may be x."""
        return self.choose([y for y in self.tensors if self.sizes(y) == self.sizes(x)])

    def binary(self, x):
        return self.choose([op.add, op.multiply, op.maximum])(x, self.twin(x))

    def transpose(self, x):
        order = self.rng.permutation(len(self.sizes(x)))
        earlier = [
            y.get_node()
            for y in self.tensors
            if y.get_node().get_type_name() == "Transpose" and len(self.sizes(y)) == len(order)
        ]
        if earlier and self.rng.random() < 0.6:
            order = np.argsort(earlier[-1].input_value(1).get_node().data)
        return op.transpose(x, order)

    def reshape(self, x):
        sizes, kind = self.sizes(x), self.rng.integers(4)
        if kind == 0 and len(sizes) < 5:
            return op.unsqueeze(x, self.axis(x))
        if kind == 1 and 1 in sizes and len(sizes) > 1:
            return op.squeeze(x, sizes.index(1))
        order = self.rng.permutation(len(sizes)) if self.rng.random() < 0.5 else range(len(sizes))
        if kind == 2:
            return op.reshape(
                x, op.concat([op.gather(op.shape_of(self.twin(x)), [int(axis)], 0) for axis in order], 0), False
            )
        return op.reshape(x, [sizes[axis] for axis in order], False)

    def convolve(self, x):
        sizes = self.sizes(x)
        if len(sizes) != 4 or -1 in sizes[1:]:
            return None
        taps = self.choose([1, 3])
        if self.rng.random() < 0.3:
            weights = op.reshape(self.weights([sizes[1], 1, taps, taps]), [sizes[1], 1, 1, taps, taps], False)
            return op.group_convolution(x, weights, [1, 1], [taps // 2] * 2, [taps // 2] * 2, [1, 1])
        return conv(x, self.weights([self.choose([2, sizes[1]]), sizes[1], taps, taps]), taps // 2)

    def matmul(self, x):
        inner, is_transposed = self.sizes(x)[-1], self.rng.random() < 0.5
        shape = [inner, self.choose([3, inner])]
        return (
            op.matmul(x, self.weights(shape[::-1] if is_transposed else shape), False, is_transposed)
            if inner > 0
            else None
        )

    def reduce(self, x):
        keeps = len(self.sizes(x)) == 1 or self.rng.random() < 0.6
        return self.choose([op.reduce_mean, op.reduce_max, op.reduce_l1])(x, [self.axis(x)], keeps)

    def join(self, x):
        axis = self.axis(x)
        size = self.sizes(x)[axis]
        if size < 0:
            return None
        if self.rng.random() < 0.5:
            return op.concat([x, self.twin(x)], axis)
        parts = op.split(x, axis, size).outputs()
        return op.concat(
            [self.choose([op.relu, op.negative])(parts[0]), *parts[1:]]
            if self.rng.random() < 0.4
            else parts[:: self.choose([1, -1])],
            axis,
        )

    def pad(self, x):
        sizes = self.sizes(x)
        amounts = [
            [int(self.rng.integers(2)) if size > 0 and axis > 1 else 0 for axis, size in enumerate(sizes)] for _ in "ab"
        ]
        return op.pad(x, *amounts, "constant", f32(self.choose([0, 0, 1])))

    def slice(self, x):
        axis = self.axis(x)
        begin = int(self.sizes(x)[axis] > 1 and self.rng.random() < 0.5)
        return op.slice(x, [begin], [2**31], [1], [axis])

    def broadcast(self, x):
        return op.add(x, op.broadcast(self.operand_for(x), op.shape_of(self.twin(x))))

    def formula(self, x):
        other = self.twin(x) if self.rng.random() < 0.2 else x
        gates = [
            lambda: op.sigmoid(other),
            lambda: op.add(op.erf(op.divide(other, f32(2**0.5))), f32(1)),
            lambda: op.divide(op.clamp(op.add(other, f32(3)), 0, 6), f32(6)),
        ]
        # In f16 the root of 2 is off by 1e-4, and a fusion restores it, as OpenVINO's does.
        gate = self.choose(gates[::2] if self.is_for_f16 else gates)()
        self.tensors.append(gate.output(0))
        return op.multiply(x, gate)


def in_f16(model):
    """The same layers, all in f16 and not yet optimised. The CPU runs them in f32, so any new rounding shows."""
    ovtrim(
        "optimize",
        "-m",
        save(model, "wide.xml"),
        "--convert-precision",
        "f32:f16",
        *without_passes("convert-precision"),
    )
    return ov.Core().read_model("wide.opt.xml")


def agree(outputs, expected, tolerance=1e-4):
    pairs = zip(outputs, expected, strict=True)
    return all(a.shape == b.shape and np.abs(a - b).max() <= tolerance * max(np.abs(b).max(), 1) for a, b in pairs)


def openvino_is_right_on(model, inputs, expected):
    """Its CPU plugin fails on a few originals, as with a scale along the depth of a MatMul, and rounds some in f16."""
    try:
        return agree(openvino_outputs(model, inputs), expected, 1e-5)
    except RuntimeError:
        return False


def test_openvino_can_judge_nearly_all():
    judged = 0
    for seed in range(20):
        model = RandomGraph(seed).model()
        inputs = inputs_for(model)
        judged += openvino_is_right_on(model, inputs, ovtrim_outputs(save(model, "model.xml"), inputs))
    assert judged >= 18


@pytest.mark.parametrize("seed", range(int(os.environ.get("OVTRIM_RANDOM_GRAPHS", 60))))
def test_random_graph(seed):
    graph = RandomGraph(seed)
    model = in_f16(graph.model()) if graph.is_for_f16 else graph.model()
    result = Optimized(model).is_no_larger()
    inputs = inputs_for(model)
    plain = ovtrim_outputs("model.xml", inputs, *without_passes())
    assert agree(ovtrim_outputs(OUTPUT, inputs), plain)
    if openvino_is_right_on(model, inputs, plain):
        assert agree(openvino_outputs(OUTPUT, inputs), plain)
    assert [port.names for port in result.model.outputs] == [port.names for port in model.outputs]
    ovtrim("optimize", "-m", "model.xml", "-o", "again.xml")
    assert OUTPUT.read_bytes() == OUTPUT.with_name("again.xml").read_bytes()
