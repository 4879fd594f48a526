"""measure.py JOB: times one runtime on one model in a process of its own. The job and the result are JSON."""

import importlib
import json
import re
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from cases import Arrays

Infer = Callable[[], Any]
# Takes the job, the inputs, threads for each request and the number of requests.
Loader = Callable[[dict[str, Any], Arrays, int, int], list[Infer]]
BINDING = runpy.run_path(str(Path(__file__).parents[2] / "examples/python/classify.py"))


def load_ovtrim(job: dict[str, Any], inputs: Arrays, threads: int, requests: int) -> list[Infer]:
    return [partial(BINDING["Model"](job["library"], job["model"], threads), *inputs) for _ in range(requests)]


def load_openvino(job: dict[str, Any], inputs: Arrays, threads: int, requests: int) -> list[Infer]:
    import openvino as ov

    config = {"INFERENCE_NUM_THREADS": str(threads * requests), "NUM_STREAMS": str(requests)}
    config["ENABLE_HYPER_THREADING"] = "YES"
    if job["f32"]:
        config |= {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"}
    compiled = ov.Core().compile_model(job["model"], "CPU", config)
    calls = [compiled.create_infer_request().infer for _ in range(requests)]
    return [partial(call, inputs, share_inputs=True, share_outputs=True) for call in calls]


def load_onnxruntime(job: dict[str, Any], inputs: Arrays, threads: int, requests: int) -> list[Infer]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(job["model"], options, ["CPUExecutionProvider"])
    return [
        partial(session.run, None, {port.name: array for port, array in zip(session.get_inputs(), inputs)})
    ] * requests


LOADERS: dict[str, Loader] = {"ctypes": load_ovtrim, "openvino": load_openvino, "onnxruntime": load_onnxruntime}


def megabytes(field: str) -> float:
    return int(re.findall(rf"^{field}:\s+(\d+)", Path("/proc/self/status").read_text(), re.MULTILINE)[0]) / 1024


def latency(infer: Infer, seconds: float) -> float:
    """The median, of at least three runs; so the first, cold run never decides it."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        infer()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(job: dict[str, Any]) -> dict[str, float]:
    importlib.import_module(job["module"])
    inputs = [np.load(file) for file in job["inputs"]]
    load, threads, seconds = partial(LOADERS[job["module"]], job, inputs), job["threads"], job["seconds"]

    resident, start = megabytes("VmRSS"), time.perf_counter()
    infer = load(threads, 1)[0]
    output = infer()[0]
    figures = {"cold": time.perf_counter() - start}
    np.save(job["output"], output)
    figures |= {"latency": latency(infer, seconds), "memory": megabytes("VmHWM") - resident}
    del infer, output

    figures["latency1"] = latency(load(1, 1)[0], seconds)
    if job["throughput"]:
        with ThreadPoolExecutor(threads) as pool:
            rates = [1 / each for each in pool.map(partial(latency, seconds=seconds), load(1, threads))]
        figures["period"] = 1 / (sum(rates) * len(inputs[0]))
    return figures


if __name__ == "__main__":
    print(json.dumps(measure(json.loads(sys.argv[1]))))
