#!/usr/bin/env python3
"""Prints the bytes of a --keep-ir runtime with i64:i32, with and without a plain table of precision rules."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def library_bytes(tool: Path, folder: Path, *options: str | Path) -> int:
    command = [tool, "trim", "--quiet", "--json", "-o", folder, *options]
    return int(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["library_bytes"])


def rows(module: str, keys: list[str]) -> str:
    """Usage that keeps these entries of a table, as a plain table keeps them all."""
    names = [name for key in keys for name in (f"CREATE$table${key}", f"REG$table${key}${key}")]
    return "".join(f"FACTORY_{module},{name},0,0,0.0,0,0\n" for name in names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--ovtrim", type=Path, default=ROOT / "build/release/bin/ovtrim")
    arguments = parser.parse_args()
    ops = re.findall(r"^RULE\((\w+),", (ROOT / "libcore/passes/precision/rules.inc").read_text(), re.MULTILINE)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        options = ["-m", arguments.model, "--keep-ir", "--convert-precision", "i64:i32"]
        least = library_bytes(arguments.ovtrim, folder / "least", *options)
        print(
            f"| rules in the runtime | bytes | more |\n| --- | --- | --- |\n| those that the model uses | {least:,} | |"
        )
        usage = (folder / "least/usage.csv").read_text()
        for label, module in (("all", "ovtrim_precision"), ("all, and the ops that they name", "ovtrim_op")):
            usage += rows(module, [op for op in ops if f"{module},CREATE$table${op}," not in usage])
            (folder / "more.csv").write_text(usage)
            size = library_bytes(arguments.ovtrim, folder / module, *options, "--stat", folder / "more.csv")
            print(f"| {label} | {size:,} | {size - least:,} |")


if __name__ == "__main__":
    main()
