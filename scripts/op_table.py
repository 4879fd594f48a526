#!/usr/bin/env python3
"""op_table.py [--check]: rewrites the generated end of docs/ops.md from the op registry, or fails if it is stale.

The list of standard ops comes from the headers in the installed `openvino` package.
"""

import argparse
import importlib.metadata
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/ops.md"
MARKER = "<!-- scripts/op_table.py writes the rest of this page. -->\n"
NEWEST_OPSET = 16
GROUPS = {
    "ops": "Structure, control flow and state",
    "math": "Element-wise ops, reductions and linear algebra",
    "tensor": "Making, moving and selecting elements",
    "nn": "Neural-network layers",
    "sequence": "Sequences and signals",
    "vision": "Resampling and detection",
}


@dataclass(frozen=True)
class Op:
    name: str
    group: str
    type_set: str
    versions: tuple[int, ...]


def registered_ops() -> list[Op]:
    return [
        Op(name, path.parent.name, type_set, tuple(map(int, versions.split(","))))
        for path in sorted(ROOT.glob("libcore/ops/**/*.inc"))
        for name, type_set, versions in re.findall(r"^OP\((\w+), (\w+), ([\d, ]+)\)", path.read_text(), re.M)
    ]


def standard_versions() -> set[tuple[str, int]]:
    """Each definition of an op, by its name and the first opset that holds it."""
    folder = Path(str(importlib.metadata.distribution("openvino").locate_file("openvino/include/openvino/opsets")))
    first_opsets: dict[tuple[str, str], int] = {}
    for opset in range(1, NEWEST_OPSET + 1):
        table = (folder / f"opset{opset}_tbl.hpp").read_text()
        for definition in re.findall(r"^_OPENVINO_OP_REG\((\w+), ([\w:]+)\)", table, re.M):
            first_opsets.setdefault(definition, opset)
    return {(name, opset) for (name, _), opset in first_opsets.items()}


def kernel_types() -> dict[str, str]:
    header = (ROOT / "libcore/ops/type_sets.h").read_text()
    return dict(re.findall(r"^  ([A-Z]+), +// (.*)", header, re.M)) | {"NONE": "", "ANY": "any"}


def generated_text() -> str:
    ops = registered_ops()
    types = kernel_types()
    lines = ["", "## Supported ops", "", f"ovtrim runs {len(ops)} op types."]
    for group, title in GROUPS.items():
        lines += ["", f"### {title}", "", "| op | versions | kernels |", "| --- | --- | --- |"]
        for op in sorted((op for op in ops if op.group == group), key=lambda op: op.name.lower()):
            lines.append(f"| {op.name} | {', '.join(map(str, op.versions))} | {types[op.type_set]} |")
    missing = sorted(standard_versions() - {(op.name, version) for op in ops for version in op.versions})
    names = ", ".join(f"{name}-{version}" for name, version in missing) or "none"
    sentence = f"Of opsets 1 to {NEWEST_OPSET}, these are not supported: {names}."
    lines += ["", "## Ops that remain", "", textwrap.fill(sentence, 120, break_on_hyphens=False), ""]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    page = PAGE.read_text()
    fresh = page[: page.index(MARKER)] + MARKER + generated_text()
    if not check:
        PAGE.write_text(fresh)
    elif fresh != page:
        sys.exit("docs/ops.md is stale: run scripts/op_table.py")


if __name__ == "__main__":
    main()
