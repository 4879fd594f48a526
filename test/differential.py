"""Compares ovtrim with OpenVINO on small graphs. Tests in any folder import it as `differential`.

    def test_gather(rng):
        check(Case("Gather", 8, [reals(rng, 2, 5), integers(rng, 3, low=0, high=5), axis]) for axis in (1, -1))

`check` packs its cases into one model. `check_model` takes a whole model; the functions above it are the parts.
"""

import functools
import itertools
import json
import os
import platform
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import openvino as ov
from openvino.op import Constant, Parameter
from openvino.utils.node_factory import NodeFactory

ROOT = Path(__file__).resolve().parent.parent
OVTRIM = Path(os.environ.get("OVTRIM", ROOT / "build/release/bin/ovtrim")).resolve()
TOLERANCE = 1e-4
# (op, the opset that introduced its version) for all that has passed a comparison; op_coverage.py reads it.
COMPARED = set()


def _instruction_sets():
    if platform.machine() == "aarch64":
        return ["scalar", "neon"]
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"scalar": [], "sse4": ["sse4_2"], "avx2": ["avx2", "fma"], "avx512": ["avx512bw", "avx512dq", "avx512vl"]}
    return [isa for isa, wanted in needs.items() if flags.issuperset(wanted)]


ISAS = _instruction_sets()


def reals(rng, *shape, low=-3.0, high=3.0, dtype=np.float32):
    return np.asarray(rng.uniform(low, high, shape), dtype)


def integers(rng, *shape, low=-9, high=10, dtype=np.int32):
    """From `low` up to, not including, `high`."""
    return np.asarray(rng.integers(low, high, shape), dtype)


def values(rng, shape, dtype):
    """Small values of any NumPy type."""
    kind = np.dtype(dtype).kind
    if kind == "f":
        return reals(rng, *shape, dtype=dtype)
    return integers(rng, *shape, low=-9 if kind == "i" else 0, high=2 if kind == "b" else 10, dtype=dtype)


def const(value, dtype=None):
    """An input of a Case that is stored in the model. Python's integers become i64, and its floats f32."""
    array = np.array(value, dtype)
    if dtype is None and not isinstance(value, np.ndarray | np.generic) and array.dtype == np.float64:
        array = array.astype(np.float32 if array.size else np.int64)
    return Constant(array)


def make_node(op, opset, inputs, **attributes):
    """Any op by its name in the opset, with attributes as the XML spells them."""
    outputs = [item.output(0) if isinstance(item, ov.Node) else item for item in inputs]
    return _factory(opset).create(op, outputs, attributes)


@functools.cache
def _factory(opset):
    return NodeFactory(f"opset{opset}")


@functools.cache
def _core():
    return ov.Core()


def ovtrim(*arguments, isa=None, status=0, cwd=None):
    """Runs the tool, and fails unless it exits with `status`."""
    environment = os.environ | ({"OVTRIM_MAX_ISA": isa} if isa else {})
    command = [str(OVTRIM), *map(str, arguments)]
    done = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, f"ovtrim {arguments[0]} exited with {done.returncode}: {done.stderr}"
    return done


def save(model, path):
    ov.save_model(model, str(path), compress_to_fp16=False)
    return Path(path)


def input_options(inputs, folder):
    """Saves the arrays in `folder`, and gives the options that name them."""
    options = []
    for index, array in enumerate(inputs):
        np.save(Path(folder) / f"input{index}.npy", np.array(array, order="C"))
        options += ["--input", Path(folder) / f"input{index}.npy"]
    return options


def load_outputs(folder):
    return [np.load(Path(folder) / f"output{i}.npy") for i in range(len(list(Path(folder).glob("output*.npy"))))]


def ovtrim_outputs(path, inputs, *options, isa=None):
    """Runs an .xml or .ovt file on a list of arrays."""
    with tempfile.TemporaryDirectory() as folder:
        ovtrim("run", "-m", path, *input_options(inputs, folder), "--output-dir", folder, *options, isa=isa)
        return load_outputs(folder)


def openvino_outputs(model, inputs, repeat=1):
    """Runs a model or an .xml file on OpenVINO's CPU plugin, in f32."""
    config = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0", "INFERENCE_NUM_THREADS": "1"}
    compiled = _core().compile_model(model if isinstance(model, ov.Model) else str(model), "CPU", config)
    request = compiled.create_infer_request()
    for index, array in enumerate(inputs):
        request.set_input_tensor(index, ov.Tensor(np.array(array, order="C")))
    for _ in range(repeat):
        request.infer()
    return [request.get_output_tensor(index).data.copy() for index in range(len(compiled.outputs))]


def reference_outputs(model, inputs):
    """Runs a model on the plain kernels that OpenVINO folds constants with. Not every op has one."""
    tensors = [ov.Tensor(np.array(array, order="C")) for array in inputs]
    results = [ov.Tensor(output.get_element_type(), [0]) for output in model.outputs]
    assert model.evaluate(results, tensors), "OpenVINO cannot evaluate this model"
    return [result.data.copy() for result in results]


def assert_close(actual, expected, tolerance=TOLERANCE, label="output"):
    """Integers, NaN and infinities must be equal. Reals may be off by `tolerance` of their own size plus the mean."""
    found, wanted = f"{actual.dtype}{list(actual.shape)}", f"{expected.dtype}{list(expected.shape)}"
    assert found == wanted, f"{label} is {found}, but should be {wanted}"
    right = actual == expected
    if expected.dtype.kind == "f" and not right.all():
        with np.errstate(invalid="ignore"):  # signalling NaNs
            actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        finite = np.isfinite(expected)
        typical = np.abs(expected[finite]).mean() if finite.any() else 0
        with np.errstate(invalid="ignore"):
            right |= finite & (np.abs(actual - expected) <= tolerance * (np.abs(expected) + typical))
        right |= np.isnan(actual) & np.isnan(expected)
    wrong = ~np.atleast_1d(right)
    assert not wrong.any(), (
        f"{label} differs in {wrong.sum()} of {wrong.size} elements, first at {np.argwhere(wrong)[0]}: "
        f"{np.atleast_1d(actual)[wrong][:6]} should be {np.atleast_1d(expected)[wrong][:6]}"
    )


def _declared_shape(shape, mode, rng):
    if mode == "dynamic":
        return ov.PartialShape([-1] * len(shape))
    ranges = [(size, size) for size in shape]
    if mode == "bounded":
        ranges = [(max(size - rng.integers(3), 0), size + rng.integers(3)) for size in shape]
    return ov.PartialShape([ov.Dimension(int(low), int(high)) for low, high in ranges])


def _run_in_mode(model, inputs, mode, fixed, folder, options):
    """Yields a label and ovtrim's outputs for each instruction set that `mode` is tried on.

    It also checks that the shapes which ovtrim infers before running contain the real ones.
    """
    if mode != "declared":
        rng = np.random.default_rng(0)
        for index, parameter in enumerate(model.get_parameters()):
            parameter.set_partial_shape(_declared_shape(inputs[index].shape, "static" if index in fixed else mode, rng))
        model.validate_nodes_and_infer_types()
    path = save(model, folder / f"{mode}.xml")
    inferred = json.loads(ovtrim("info", "-m", path, "--json").stdout)["outputs"]
    # Bounds matter to shape rules, which are the same on every instruction set.
    for isa in ISAS[-1:] if mode == "bounded" else ISAS:
        ovtrim("run", "-m", path, "--output-dir", folder / mode / isa, *options, isa=isa)
        outputs = load_outputs(folder / mode / isa)
        yield f"{mode} shapes on {isa}", outputs
    for port, output in zip(inferred, outputs):
        fits = ov.PartialShape(port["shape"]).compatible(ov.PartialShape(list(output.shape)))
        assert fits, f"from {mode} shapes it infers {port['shape']}, but gives {list(output.shape)}"


def check_model(model, inputs, *, expected=None, tolerance=TOLERANCE, dynamic=True, fixed=(), repeat=1, options=()):
    """Holds ovtrim to `expected`, by default OpenVINO's outputs, on every instruction set.

    The model runs with the shapes it declares and, if `dynamic`, with open and with bounded dimensions on all inputs
    but those whose indices are in `fixed`. `tolerance` is one number, or a list with one for each output.
    """
    inputs = [np.asarray(array) for array in inputs]
    if expected is None:
        expected = openvino_outputs(model, inputs, repeat)
    tolerances = np.broadcast_to(tolerance, len(expected))
    reshaped = model.clone()
    with tempfile.TemporaryDirectory() as folder:
        arguments = [*input_options(inputs, folder), "--repeat", repeat, *options]
        for mode in ["declared", "dynamic", "bounded"] if dynamic and len(fixed) < len(inputs) else ["declared"]:
            for label, outputs in _run_in_mode(reshaped, inputs, mode, fixed, Path(folder), arguments):
                assert len(outputs) == len(expected), f"{len(outputs)} outputs should be {len(expected)}"
                for index, output in enumerate(outputs):
                    assert_close(output, np.asarray(expected[index]), tolerances[index], f"output {index} ({label})")
    COMPARED.update((node.get_type_name(), node.get_type_info().version_id) for node in model.get_ops())


class Case:
    """One op, or a small graph, on given inputs.

    `op` is a name in `opset`, with further keywords as its attributes; or a function from input nodes to a node or a
    list of outputs. NumPy arrays in `inputs` are fed at run time; const(), lists and numbers are stored in the model.
    `expected` is "cpu", "reference" (see reference_outputs) or a list of arrays; say why where it is not "cpu".
    `dynamic=False` keeps the input shapes static.
    """

    def __init__(self, op, opset, inputs, *, expected="cpu", tolerance=TOLERANCE, dynamic=True, **attributes):
        self.op, self.opset, self.inputs, self.attributes = op, opset, inputs, attributes
        self.expected, self.tolerance, self.dynamic = expected, tolerance, dynamic
        self.fed = [item for item in inputs if isinstance(item, np.ndarray)]

    def __repr__(self):
        def describe(item):
            if isinstance(item, np.ndarray):
                return f"{item.dtype}{list(item.shape)}" + (f"={item.tolist()}" if item.size <= 6 else "")
            return f"const {describe(item.data)}" if isinstance(item, Constant) else repr(item)

        name = getattr(self.op, "__name__", f"{self.op}-{self.opset}")
        return f"{name}({', '.join(map(describe, self.inputs))}) {self.attributes}"

    def build(self, open_shapes=False, stored=False):
        """Gives new parameters, and the outputs that they lead to. With `stored`, all inputs are constants."""
        parameters, nodes = [], []
        for item in self.inputs:
            if isinstance(item, np.ndarray) and not stored:
                shape = [-1] * item.ndim if open_shapes else list(item.shape)
                parameters.append(Parameter(ov.Type(item.dtype), ov.PartialShape(shape)))
                nodes.append(parameters[-1])
            else:
                nodes.append(item if isinstance(item, ov.Node) else const(item))
        built = self.op(*nodes) if callable(self.op) else make_node(self.op, self.opset, nodes, **self.attributes)
        parts = built if isinstance(built, list | tuple) else [built]
        return parameters, [out for part in parts for out in (part.outputs() if isinstance(part, ov.Node) else [part])]

    def cpu_outputs(self):
        """What the CPU plugin gives, as a start for the expected outputs of a case that it gets wrong."""
        return openvino_outputs(*_pack([self])[:2])


def _pack(cases):
    """One model for all cases, its inputs, and the number of outputs that each case has."""
    built = [case.build() for case in cases]
    model = ov.Model([out for _, outputs in built for out in outputs], [p for inputs, _ in built for p in inputs])
    return model, [array for case in cases for array in case.fed], [len(outputs) for _, outputs in built]


def _check_together(cases, options):
    oracles = {}
    for name, run in (("cpu", openvino_outputs), ("reference", reference_outputs)):
        if chosen := [case for case in cases if isinstance(case.expected, str) and case.expected == name]:
            oracles[name] = iter(run(*_pack(chosen)[:2]))
    model, inputs, counts = _pack(cases)
    expected, tolerances = [], []
    for case, count in zip(cases, counts):
        source = oracles[case.expected] if isinstance(case.expected, str) else iter(case.expected)
        expected += [next(source) for _ in range(count)]
        tolerances += [case.tolerance] * count
    fixed = {index for index, case in enumerate(case for case in cases for _ in case.fed) if not case.dynamic}
    check_model(model, inputs, expected=expected, tolerance=tolerances, fixed=fixed, options=options)
    if options:
        return
    # The same answers must come from constant folding, and from OpenVINO on the IR that ovtrim writes.
    on_cpu = [isinstance(case.expected, str) and case.expected == "cpu" for case in cases]
    with tempfile.TemporaryDirectory() as folder:
        constants = ov.Model([out for case in cases for out in case.build(stored=True)[1]], [])
        for index, output in enumerate(ovtrim_outputs(save(constants, Path(folder) / "constants.xml"), [])):
            assert_close(output, np.asarray(expected[index]), tolerances[index], f"output {index} (folded)")
        if any(on_cpu):
            model, inputs, _ = _pack(list(itertools.compress(cases, on_cpu)))
            ovtrim("optimize", "-m", save(model, Path(folder) / "model.xml"), "-o", Path(folder) / "written.xml")
            for index, output in zip(
                np.flatnonzero(np.repeat(on_cpu, counts)), openvino_outputs(Path(folder) / "written.xml", inputs)
            ):
                assert_close(output, expected[index], tolerances[index], f"output {index} (written)")


def check(cases, options=()):
    """Checks the cases in one model. If that fails, it tries each alone, so that the report names those at fault."""
    cases = list(cases)
    assert cases
    try:
        _check_together(cases, options)
    except (AssertionError, RuntimeError):
        faults = []
        for case in cases:
            try:
                _check_together([case], options)
            except (AssertionError, RuntimeError) as error:
                faults.append(f"{case}: {' '.join(str(error).split())[:600]}")
        if not faults:
            raise
        raise AssertionError(f"{len(faults)} of {len(cases)} cases fail:\n" + "\n".join(faults[:12])) from None


def refusal(case):
    """Runs a case whose fed values or shapes are wrong, with open dimensions, and gives ovtrim's message."""
    with tempfile.TemporaryDirectory() as folder:
        path = save(ov.Model(*reversed(case.build(open_shapes=True))), Path(folder) / "model.xml")
        return ovtrim("run", "-m", path, *input_options(case.fed, folder), status=1).stderr
