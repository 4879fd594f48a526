import tempfile
from pathlib import Path

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import (
    assert_close,
    check_model,
    const,
    input_options,
    make_node,
    openvino_outputs,
    ovtrim,
    reals,
    save,
)
from openvino.op.util import Variable, VariableInfo

TRUE, FALSE = np.array(True), np.array(False)


def check_flow(model, inputs, *, expected=None, repeat=1, **options):
    """As check_model; and where OpenVINO is the oracle, it must also agree on the IR that ovtrim writes."""
    check_model(model, inputs, expected=expected, repeat=repeat, **options)
    if expected is not None:
        return
    with tempfile.TemporaryDirectory() as folder:
        written = Path(folder) / "written.xml"
        ovtrim("optimize", "-m", save(model, Path(folder) / "model.xml"), "-o", written)
        for ours, right in zip(openvino_outputs(written, inputs, repeat), openvino_outputs(model, inputs, repeat)):
            assert_close(ours, right)


def parameter(array):
    return op.parameter(list(array.shape), array.dtype)


def like(node, shape=None):
    return op.parameter(ov.PartialShape(shape) if shape else node.get_output_partial_shape(0), node.get_element_type())


def loop_over(trips, starts, results, parameters, counter=-1):
    """A Loop whose body's first result is its condition."""
    loop = op.loop(trips, starts)
    body = ov.Model([op.result(result) for result in results], parameters)
    loop.set_function(body)
    loop.set_special_body_ports([counter, 0])
    return loop, [result.output(0) for result in body.get_results()]


def finished(node, outputs, parameters):
    node.validate_and_infer_types()
    return ov.Model(outputs, parameters)


def running_sum(x, trips, starts, stop_at):
    """Adds the counter to a carried value; gives its last value, and all of them."""
    counter, carried = op.parameter([], np.int64), like(x)
    total = carried + op.convert(counter, np.float32)
    goes_on = const(TRUE) if stop_at is None else op.less(counter, const(stop_at))
    loop, results = loop_over(trips, starts, [goes_on, total], [counter, carried], counter=0)
    loop.set_merged_input(carried, x.output(0), results[1])
    outputs = [loop.get_iter_value(results[1], -1), loop.get_concatenated_slices(results[1], 0, 1, 1, -1, 1)]
    loop.validate_and_infer_types()
    return outputs


@pytest.mark.parametrize(
    ("trips", "starts", "stop_at", "iterations"),
    [(4, True, None, 4), (1, True, None, 1), (9, True, 2, 3), (-1, True, 5, 6), (0, True, None, 0), (3, False, 9, 0)],
)
def test_loop_counts_and_conditions(rng, trips, starts, stop_at, iterations):
    inputs = [reals(rng, 2, 1, 3), np.array([trips]), np.array(starts)]
    parameters = [parameter(array) for array in inputs]
    model = ov.Model(running_sum(*parameters, stop_at), parameters)
    # NumPy, since after no iteration OpenVINO's CPU plugin loses the dimensions of the joined output.
    steps = inputs[0] + np.cumsum(np.arange(iterations, dtype=np.float32))[None, :, None]
    expected = [steps[:, -1:] if iterations else inputs[0], steps]
    check_flow(model, inputs, expected=None if iterations else expected, dynamic=iterations > 0, fixed={1, 2})


def test_a_loop_that_never_ends_is_refused(tmp_path):
    x = op.parameter([1, 1])
    path = save(ov.Model(running_sum(x, const(-1), const(TRUE), None), [x]), tmp_path / "model.xml")
    assert "never end" in ovtrim("run", "-m", path, status=1).stderr


def test_shapes_change_between_iterations(rng):
    inputs = [reals(rng, 2, 1)]
    x, carried = parameter(inputs[0]), op.parameter([2, -1])
    longer = op.concat([carried, op.reduce_sum(carried, [1], True)], 1)
    loop, results = loop_over(const(5), const(TRUE), [const(TRUE), longer], [carried])
    loop.set_merged_input(carried, x.output(0), results[1])
    check_flow(finished(loop, [op.relu(loop.get_iter_value(results[1], -1))], [x]), inputs)


def test_back_edges_that_swap_two_values(rng):
    inputs = [reals(rng, 3), reals(rng, 3)]
    outer = [parameter(array) for array in inputs]
    a, b = like(outer[0]), like(outer[1])
    loop, results = loop_over(const(3), const(TRUE), [const(TRUE), b, a], [a, b])
    loop.set_merged_input(a, outer[0].output(0), results[1])
    loop.set_merged_input(b, outer[1].output(0), results[2])
    outputs = [loop.get_iter_value(result, -1) for result in results[1:]]
    check_flow(finished(loop, outputs, outer), inputs, expected=inputs[::-1])


def scan(x, state, weight, axis, part, reverse_input, reverse_output):
    def walk(reverse):
        return (-1, -part, part, 0, axis) if reverse else (0, part, part, -1, axis)

    item, carried, invariant = like(state), like(state), like(weight)
    following = op.tanh(carried * invariant + item)
    body = ov.Model([following], [item, carried, invariant])
    result = body.get_results()[0].output(0)
    node = op.tensor_iterator()
    node.set_body(body)
    node.set_sliced_input(item, x.output(0), *walk(reverse_input))
    node.set_merged_input(carried, state.output(0), result)
    node.set_invariant_input(invariant, weight.output(0))
    outputs = [node.get_concatenated_slices(result, *walk(reverse_output)), node.get_iter_value(result, -1)]
    node.validate_and_infer_types()
    return outputs


@pytest.mark.parametrize(("axis", "part"), [(0, 1), (1, 2), (2, 1)])
def test_tensor_iterator_in_both_directions(rng, axis, part):
    shape = [3, 6, 4]
    inputs = [reals(rng, *shape), reals(rng, *shape[:axis], part, *shape[axis + 1 :]), reals(rng, 1)]
    parameters = [parameter(array) for array in inputs]
    directions = [(False, False), (True, True), (True, False)]
    outputs = [output for direction in directions for output in scan(*parameters, axis, part, *direction)]
    check_flow(ov.Model(outputs, parameters), inputs, fixed={1, 2})


@pytest.mark.parametrize(("start", "stride", "end", "rows"), [(1, 1, 3, [1, 2, 3]), (-2, -1, 2, [4, 3, 2])])
def test_tensor_iterator_over_part_of_an_axis(rng, start, stride, end, rows):
    inputs = [reals(rng, 6, 2)]
    x, item = parameter(inputs[0]), op.parameter([1, 2])
    node = op.tensor_iterator()
    body = ov.Model([op.negative(item)], [item])
    node.set_body(body)
    node.set_sliced_input(item, x.output(0), start, stride, 1, end, 0)
    joined = node.get_concatenated_slices(body.get_results()[0].output(0), 0, 1, 1, -1, 0)
    # `end` is included, as in OpenVINO's shape inference; its CPU plugin stops one short.
    check_flow(finished(node, [joined], [x]), inputs, expected=[-inputs[0][rows]])


def branch(condition, then_inputs, then_function, else_inputs, else_function):
    node = op.if_op(condition.output(0))
    bodies = []
    for outer, function in ((then_inputs, then_function), (else_inputs, else_function)):
        inner = [like(value) for value in outer]
        bodies.append(ov.Model(function(*inner), inner))
    node.set_then_body(bodies[0])
    node.set_else_body(bodies[1])
    for outer, inner in zip(then_inputs, bodies[0].get_parameters()):
        node.set_input(outer.output(0), inner, None)
    for outer, inner in zip(else_inputs, bodies[1].get_parameters()):
        node.set_input(outer.output(0), None, inner)
    outputs = [node.set_output(*pair) for pair in zip(bodies[0].get_results(), bodies[1].get_results())]
    node.validate_and_infer_types()
    return outputs


@pytest.mark.parametrize("condition", [TRUE, FALSE])
def test_if_with_other_inputs_and_shapes_in_each_branch(rng, condition):
    inputs = [condition, reals(rng, 2, 3), reals(rng, 4, 3)]
    flag, x, y = parameters = [parameter(array) for array in inputs]
    outputs = branch(flag, [x], lambda a: [op.relu(a), a], [y, x], lambda b, a: [op.concat([a, b], 0), b * b])
    outputs += branch(flag, [], lambda: [const([1.0, 2.0])], [x], lambda a: [op.reduce_sum(a, [0])])
    check_flow(ov.Model([op.negative(output) for output in outputs], parameters), inputs, fixed={0})


def test_a_loop_in_an_if_in_a_loop(rng):
    inputs = [reals(rng, 2, 1)]
    x, counter, carried = parameter(inputs[0]), op.parameter([], np.int64), op.parameter([2, 1])
    is_odd = op.equal(op.floor_mod(counter, const(2)), const(1))
    (following,) = branch(
        is_odd,
        [carried, counter],
        lambda value, trips: running_sum(value, trips, const(TRUE), None)[:1],
        [carried],
        lambda value: [value * const(0.5)],
    )
    loop, results = loop_over(const(6), const(TRUE), [const(TRUE), following], [counter, carried], counter=0)
    loop.set_merged_input(carried, x.output(0), results[1])
    # NumPy, since OpenVINO's CPU plugin fails to compile this.
    steps = [inputs[0]]
    for index in range(6):
        steps.append(steps[-1] + sum(range(index)) if index % 2 else steps[-1] / 2)
    model = finished(loop, [loop.get_concatenated_slices(results[1], 0, 1, 1, -1, 0)], [x])
    check_flow(model, inputs, expected=[np.concatenate(steps[1:])])


def variable(name, shape):
    info = VariableInfo()
    info.variable_id, info.data_shape, info.data_type = name, ov.PartialShape(shape), ov.Type.f32
    return Variable(info)


@pytest.mark.parametrize("repeat", [1, 3])
def test_state(rng, repeat):
    inputs = [reals(rng, 2, 3)]
    x = parameter(inputs[0])
    total, history, previous = variable("total", [2, 3]), variable("history", [-1, 3]), variable("previous", [2, 3])
    summed = op.read_value(total) + x
    longer = op.concat([op.read_value(const(reals(rng, 1, 3)), history), summed], 0)
    # This Assign does not depend on its ReadValue, which must still give the earlier value.
    delayed = op.read_value(const(reals(rng, 2, 3)), previous) * const(2.0)
    sinks = [op.assign(summed, total), op.assign(longer, history), op.assign(op.abs(summed), previous)]
    model = ov.Model([op.result(value) for value in (summed, longer, delayed)], sinks, [x])
    check_flow(model, inputs, repeat=repeat, dynamic=False)


def test_state_of_opset3(rng):
    inputs = [reals(rng, 4)]
    x = parameter(inputs[0])
    summed = make_node("ReadValue", 3, [const(reals(rng, 4))], variable_id="sum") + x
    sink = make_node("Assign", 3, [summed], variable_id="sum")
    check_flow(ov.Model([op.result(summed)], [sink], [x]), inputs, repeat=2, dynamic=False)


def test_a_state_that_outgrows_its_declared_shape_is_refused(rng, tmp_path):
    x, state = op.parameter([-1]), variable("state", [-1])
    longer = op.concat([op.read_value(const([0.0]), state), x], 0)
    path = save(ov.Model([op.result(longer)], [op.assign(longer, state)], [x]), tmp_path / "model.xml")
    path.write_text(path.read_text().replace('variable_shape="?"', 'variable_shape="1..4"'))
    inputs = input_options([reals(rng, 3)], tmp_path)
    ovtrim("run", "-m", path, *inputs, "--repeat", 2)
    assert "declared as [1..4]" in ovtrim("run", "-m", path, *inputs, "--repeat", 3, status=1).stderr
