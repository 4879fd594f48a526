"""`python -m fuzz.seeds FOLDER`, in test/, fills FOLDER/ir, ovt, npy and csv with sound inputs for the fuzzer.

The models are those of the op and pass tests, which are run here with their checks replaced by a recorder.
"""

import collections
import contextlib
import io
import math
import re
import sys
import tempfile
from pathlib import Path

import differential
import numpy as np
import openvino as ov
import pytest
from differential import ovtrim

TESTS = Path(__file__).resolve().parent.parent
MAX_BYTES = 16_000
MODELS_PER_TEST = 4


def ir_seed(xml):
    """Without the parts that the reader skips, so that fewer mutations are wasted."""
    text = re.sub(r"(?s)<dim>.*?</dim>|<rt_info>.*?</rt_info>|[\t\n]", "", xml.read_text())
    return text.encode() + b"\n--weights--\n" + xml.with_suffix(".bin").read_bytes()


class ModelRecorder:
    def __init__(self, folder, scratch):
        self.folder, self.scratch, self.counts = folder, scratch, collections.Counter()

    def record(self, model):
        kind = "-".join(sorted({node.get_type_name() for node in model.get_ops()} - {"Parameter", "Result"}))[:100]
        seed = ir_seed(differential.save(model, self.scratch / "seed.xml"))
        if len(seed) <= MAX_BYTES:
            self.counts[kind] += 1
            (self.folder / f"{kind}-{self.counts[kind]}").write_bytes(seed)

    def check(self, cases, options=()):
        cases = list(cases)
        for case in cases[:: math.ceil(len(cases) / MODELS_PER_TEST)]:
            self.record(ov.Model(*reversed(case.build())))
        pytest.skip()

    def run_tool(self, *arguments, **options):
        for path in arguments:
            if str(path).endswith(".xml") and Path(path).exists():
                self.record(ov.Core().read_model(path))
        pytest.skip()


def write_models(folder, scratch):
    with contextlib.redirect_stdout(io.StringIO()), pytest.MonkeyPatch.context() as patch:
        recorder = ModelRecorder(folder, scratch)
        patch.setattr(differential, "check", recorder.check)
        patch.setattr(differential, "ovtrim", recorder.run_tool)
        arguments = [TESTS / "ops", TESTS / "passes", "-p", "no:cacheprovider", "--tb=no"]
        pytest.main(list(map(str, arguments)))


def write_arrays(folder):
    for index, dtype in enumerate(["?", "<f2", ">f4", "<f8", "i1", ">i2", "<i4", ">i8", "u1", "<u8"]):
        array = np.ones([(), (0, 3), (2, 3, 2), (5,)][index % 4], dtype, order="CF"[index // 4 % 2])
        with open(folder / f"array{index}", "wb") as file:
            np.lib.format.write_array(file, array, version=(1 + index % 3, 0))


def write_tool_outputs(folder, scratch):
    """Compiled models and usage files, from a spread of the IR seeds."""
    seeds = sorted(folder.glob("ir/*-*"))  # and not what a fuzzer has added
    with_bodies = [seed for seed in seeds if re.search("(If|Loop|Assign).*-1$", seed.name)][:8]
    for index, seed in enumerate(seeds[:: len(seeds) // 12] + with_bodies):
        for suffix, contents in zip((".xml", ".bin"), seed.read_bytes().split(b"\n--weights--\n")):
            (scratch / "model").with_suffix(suffix).write_bytes(contents)
        with contextlib.suppress(AssertionError):  # some tests are about models that are refused
            device = "VPU" if index % 4 == 3 else "CPU"
            ovtrim("compile", "-m", scratch / "model.xml", "-d", device, "-o", folder / f"ovt/{index}.ovt")
            if index < 3:
                ovtrim("collect", "-m", scratch / "model.xml", "-o", folder / f"csv/{index}.csv")
    ovtrim("merge-stats", *sorted(folder.glob("csv/?.csv")), "-o", folder / "csv/merged.csv")
    merged = (folder / "csv/merged.csv").read_text()
    (folder / "csv/spreadsheet.csv").write_text("\ufeff" + merged.replace(",", ";"), newline="\r\n")
    rows = ["SIMPLE_m,scope", "SWITCH_m,region$f32", "TYPE_LIST_m,list$int", "FACTORY_m,REG$f$key$Impl"]
    rows.append("FACTORY_m,CREATE$f$key")
    (folder / "csv/openvino.csv").write_text("".join(f"{row},1,2,1,3,2\n" for row in rows))


if __name__ == "__main__":
    root = Path(sys.argv[1])
    for target in ("ir", "ovt", "npy", "csv"):
        (root / target).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        write_models(root / "ir", Path(temporary))
        write_arrays(root / "npy")
        write_tool_outputs(root, Path(temporary))
