#!/usr/bin/env python3
"""tidy.py BUILD_FOLDER FILE...: runs clang-tidy on each source, once."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# For the sources that this build leaves out, such as the examples.
PLAIN_OPTIONS = [f"-I{ROOT}", f"-I{ROOT}/apps/library/include", "-w"]


def clang_options(command: str) -> list[str]:
    """Without GCC's tuning, which clang does not know."""
    words = shlex.split(command)[1:]
    return [word for word in words[: words.index("-o")] if not word.startswith(("-f", "-g", "--param"))] + ["-w"]


def findings(source: Path, options: list[str]) -> str:
    command = ["clang-tidy-22", "--quiet", str(source), "--", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return (done.stdout or done.stderr or f"clang-tidy failed on {source}\n") if done.returncode else ""


def main(build: str, *names: str) -> None:
    # A kernel's source is listed for each instruction set; the last stands for all.
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    options = {Path(entry["file"]).resolve(): clang_options(entry["command"]) for entry in entries}
    sources = [Path(name).resolve() for name in names]
    for source in sources:
        options.setdefault(source, PLAIN_OPTIONS + ["-std=c++23"] * (source.suffix == ".cpp"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(lambda source: findings(source, options[source]), sources))
    sys.exit(report or (0 if sources else "there is nothing to check"))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
