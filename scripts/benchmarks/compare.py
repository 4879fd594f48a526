"""Measures trimmed runtimes against OpenVINO and ONNX Runtime, and writes tables.md, chart.svg and results.json."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import openvino as ov
from cases import OTHER, USUAL, Case
from report import I16, ONNX_RUNTIME, OPENVINO, OPENVINO_DEFAULT, OVTRIM, Figures, chart, tables

HERE = Path(__file__).resolve().parent
# What a program must ship to run a model on the CPU.
PEER_LIBRARIES = {
    "openvino": r"lib(openvino|openvino_intel_cpu_plugin|openvino_ir_frontend|tbb)\.so.*",
    "onnxruntime": r"libonnxruntime\.so.*",
}
# Of the largest output. A runtime that is further from OpenVINO in f32 is not running the same model.
SAME_RESULT = 1e-3
Job = dict[str, Any]


def output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.strip()[-600:]}")
    return done.stdout


def peer_job(package: str, model: Path, f32: bool = True) -> Job:
    files = [file for file in metadata.files(package) or [] if re.fullmatch(PEER_LIBRARIES[package], file.name)]
    size = sum(Path(file.locate()).stat().st_size for file in files)
    return {"module": package, "model": str(model), "f32": f32, "size": size}


def trimmed_job(ovtrim: Path, xml: Path, folder: Path, *options: str) -> Job:
    output_of(ovtrim, "trim", "-m", xml, "-o", folder, *options)
    library, model = folder / "lib/libovtrim.so", folder / f"models/{xml.stem}.ovt"
    output_of("strip", library)
    return {"module": "ctypes", "library": str(library), "model": str(model), "size": library.stat().st_size}


def with_fixed_shapes(case: Case, models: Path, folder: Path) -> tuple[Path, Path]:
    """Every runtime knows the shape beforehand, which is the peers' best case."""
    source, xml, onnx_path = models / case.model / case.model, folder / "model.xml", folder / "model.onnx"
    graph = ov.Core().read_model(f"{source}.xml")
    graph.reshape({index: list(case.shape) for index in range(len(graph.inputs))})
    ov.save_model(graph, xml)
    model = onnx.load(f"{source}.onnx")
    for port in model.graph.input:
        for dimension, size in zip(port.type.tensor_type.shape.dim, case.shape):
            dimension.dim_value = size
    for port in model.graph.output:
        port.type.tensor_type.ClearField("shape")
    model.graph.ClearField("value_info")
    onnx.save(model, onnx_path)
    return xml, onnx_path


def measure(case: Case, options: argparse.Namespace, folder: Path) -> dict[str, Figures]:
    xml, onnx_path = with_fixed_shapes(case, options.models, folder)
    jobs = {
        OPENVINO: peer_job("openvino", xml),
        ONNX_RUNTIME: peer_job("onnxruntime", onnx_path),
        OVTRIM: trimmed_job(options.ovtrim, xml, folder / "f32"),
    }
    exact = set(jobs)
    if options.i16 and case in USUAL:
        jobs[OPENVINO_DEFAULT] = peer_job("openvino", xml, f32=False)
        jobs[I16] = trimmed_job(options.ovtrim, xml, folder / "i16", "--infer-precision", "i16")
    inputs = {str(folder / f"input{index}.npy"): array for index, array in enumerate(case.inputs())}
    for file, array in inputs.items():
        np.save(file, array)

    # Rounds alternate among the runtimes and the best counts, since other work can only slow a run down.
    best: dict[str, Figures] = {name: {"size": job["size"]} for name, job in jobs.items()}
    for _ in range(options.rounds):
        for name, job in jobs.items():
            job |= {"inputs": list(inputs), "output": str(folder / f"{name}.npy"), "throughput": name in exact}
            job |= {"threads": options.threads, "seconds": options.seconds}
            figures = json.loads(output_of(sys.executable, HERE / "measure.py", json.dumps(job)).splitlines()[-1])
            best[name] |= {key: min(value, best[name].get(key, value)) for key, value in figures.items()}

    reference = np.load(folder / f"{OPENVINO}.npy")
    for name, figures in best.items():
        figures["error"] = float(np.abs(np.load(folder / f"{name}.npy") - reference).max() / np.abs(reference).max())
    if not best[OVTRIM]["error"] <= SAME_RESULT:
        raise RuntimeError(f"ovtrim's result is off by {best[OVTRIM]['error']:.1e}")
    return best


def describe_machine(options: argparse.Namespace) -> str:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    peers = f"OpenVINO {metadata.version('openvino')} and ONNX Runtime {metadata.version('onnxruntime')}"
    return f"{output_of(options.ovtrim, '--version').strip()}, {peers}, on {options.threads} threads of: {cpu[0]}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("benchmark.sh", description=__doc__)
    parser.add_argument("only", nargs="*", help="measure only the cases whose labels start like these")
    parser.add_argument("--ovtrim", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--output", type=Path, default="build/benchmarks", help="default: %(default)s")
    parser.add_argument(
        "--models",
        type=Path,
        default=".cache/benchmark-models",
        help="holds NAME/NAME.xml and .onnx; missing models are exported there",
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=2, help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=0.4, help="for each figure in a round; default: %(default)s")
    parser.add_argument("--i16", action="store_true", help="add 16-bit inference, and OpenVINO's default precision")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    cases = [case for case in USUAL + OTHER if case.label.startswith(tuple(options.only) or "")]
    for folder in (options.models, options.output):
        folder.mkdir(parents=True, exist_ok=True)
    if missing := {case.model for case in cases if not (options.models / case.model).exists()}:
        subprocess.run([sys.executable, HERE / "export_models.py", options.models, *missing], check=True)

    results, failures = {}, []
    for case in cases:
        print(case.label, file=sys.stderr)
        try:
            with tempfile.TemporaryDirectory() as folder:
                results[case.label] = measure(case, options, Path(folder))
        except RuntimeError as error:
            failures.append(f"{case.label}: {error}")
    if results:
        machine = describe_machine(options)
        (options.output / "results.json").write_text(json.dumps({"machine": machine, "cases": results}, indent=2))
        (options.output / "chart.svg").write_text(chart(results, options.threads))
        (options.output / "tables.md").write_text(text := f"{machine}\n{tables(results, options.threads)}")
        print(text)
    sys.exit("\n".join(failures) or (0 if results else "no case has such a label"))


if __name__ == "__main__":
    main()
