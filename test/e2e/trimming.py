"""What the tests of trimming share."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import openvino as ov
import openvino.opset13 as op
from app_models import named, weights
from differential import OVTRIM, ROOT, input_options, load_outputs, ovtrim

BUILD = OVTRIM.parent.parent


def execute(*command, status=0, cwd=None, **environment):
    """Gives stdout and stderr together."""
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd, env=environment)
    assert done.returncode == status, f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def make_sample(folder):
    execute(sys.executable, ROOT / "scripts/make_sample.py", folder)
    return folder / "model.xml"


def sample_input():
    return [np.random.default_rng(0).standard_normal((1, 3, 32, 32), np.float32)]


def trim(folder, *options):
    """Gives the report."""
    return json.loads(ovtrim("trim", "-o", folder, "--json", *options).stdout)


def outputs_of(runner, inputs, **environment):
    with tempfile.TemporaryDirectory() as folder:
        execute(*runner, *input_options(inputs, folder), "--output-dir", folder, **environment)
        return load_outputs(folder)


def assert_same_bits(actual, expected):
    assert expected
    assert [(each.shape, each.tobytes()) for each in actual] == [(each.shape, each.tobytes()) for each in expected]


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def convolution(x, filters, depth, size=3, stride=1):
    pads = [size // 2] * 2
    return op.convolution(x, weights(filters, depth, size, size), [stride] * 2, pads, pads, [1, 1])


def winding():
    """Takes images of any size, a flag and a trip count. The branches and the loop each use ops of their own."""
    image = named(op.parameter([-1, 3, -1, -1]), "image")
    flag, trips = named(op.parameter([1], bool), "flag"), named(op.parameter([1], np.int64), "trips")
    features = op.relu(convolution(op.relu(convolution(image, 24, 3)), 24, 24))

    inner = [op.parameter([-1, 24, -1, -1]) for _ in range(2)]
    depthwise = op.group_convolution(inner[0], weights(24, 1, 1, 3, 3), [1, 1], [1, 1], [1, 1], [1, 1])
    strided = op.cumsum(convolution(inner[1], 24, 24, size=1, stride=2), np.int64(3))
    results = [op.result(op.hswish(depthwise)), op.result(op.sigmoid(strided))]
    choice = op.if_op(flag)
    choice.set_then_body(ov.Model([results[0]], [inner[0]]))
    choice.set_else_body(ov.Model([results[1]], [inner[1]]))
    choice.set_input(features.output(0), *inner)
    chosen = choice.set_output(*results)

    state = op.parameter([-1, 24])
    stepped = op.result(op.softmax(op.matmul(state, weights(24, 24), False, False), 1))
    loop = op.loop(trips, op.constant([True]))
    loop.set_function(ov.Model([op.result(op.constant([True])), stepped], [state]))
    loop.set_special_body_ports([-1, 0])
    loop.set_merged_input(state, op.reduce_mean(chosen, [2, 3]).output(0), stepped.output(0))
    last = loop.get_iter_value(stepped.output(0), -1)
    loop.validate_and_infer_types()
    return ov.Model([op.result(chosen), op.result(last)], [image, flag, trips])


def winding_inputs(rng):
    shape = (rng.integers(1, 4), 3, *rng.choice([1, 2, 5, 8, 17, 33, 64], 2))
    return [rng.standard_normal(shape, np.float32), rng.integers(0, 2, 1).astype(bool), rng.choice([0, 1, 2, 9], 1)]


def uncovered():
    """Needs two ops that no other model here has."""
    x = op.parameter([4, 8])
    return ov.Model([op.roll(op.atan(x), [1], [1])], [x])
