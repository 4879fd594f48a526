#!/usr/bin/env python3
"""Prints the time and peak memory of `ovtrim optimize` on generated graphs of 10,000 to 400,000 layers."""

import argparse
import json
import os
import struct
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path


class Writer:
    """Writes IR directly, which is much faster than building a large graph in OpenVINO."""

    def __init__(self) -> None:
        self.layers: list[str] = []
        self.edges: list[str] = []
        self.weights = bytearray()

    def layer(self, kind: str, *inputs: int, data: str = "") -> int:
        index = len(self.layers)
        ports = "".join(f'<port id="{port + 1}"/>' for port in range(len(inputs)))
        output = "" if kind == "Result" else '<output><port id="0" precision="UNSPECIFIED"/></output>'
        self.layers.append(
            f'<layer id="{index}" name="n{index}" type="{kind}" version="opset8">'
            f"<data {data}/><input>{ports}</input>{output}</layer>"
        )
        for port, source in enumerate(inputs):
            self.edges.append(f'<edge from-layer="{source}" from-port="0" to-layer="{index}" to-port="{port + 1}"/>')
        return index

    def constant(self, values: list[float] | list[int]) -> int:
        kind, code = ("f32", "f") if isinstance(values[0], float) else ("i32", "i")
        place = f'offset="{len(self.weights)}" size="{4 * len(values)}"'
        self.weights += struct.pack(f"<{len(values)}{code}", *values)
        return self.layer("Const", data=f'element_type="{kind}" shape="{len(values)}" {place}')

    def save(self, path: Path) -> None:
        layers, edges = "\n".join(self.layers), "\n".join(self.edges)
        path.write_text(f'<net name="scaling" version="11"><layers>{layers}</layers><edges>{edges}</edges></net>')
        path.with_suffix(".bin").write_bytes(self.weights)


def blocks(graph: Writer, _: int, x: int) -> int:
    """A residual block with something to fold, to fuse and to sink."""
    scale = graph.layer("Exp", graph.constant([len(graph.layers) * 1e-6]))
    turned = graph.layer("Transpose", x, graph.constant([1, 0]))
    scaled = graph.layer("Multiply", graph.layer("Multiply", turned, scale), graph.constant([0.5]))
    gated = graph.layer("Multiply", scaled, graph.layer("Sigmoid", scaled))
    return graph.layer(
        "Add", x, graph.layer("SoftMax", graph.layer("Transpose", gated, graph.constant([1, 0])), data='axis="1"')
    )


def chain(graph: Writer, _: int, x: int) -> int:
    """All of it merges into one Add."""
    return graph.layer("Add", x, graph.constant([len(graph.layers) * 1e-9]))


def fan(graph: Writer, source: int, x: int) -> int:
    """One tensor and one constant have most of the consumers."""
    return graph.layer("Maximum", x, graph.layer("Power", source, graph.constant([2.0])))


def measure(tool: Path, step: Callable[[Writer, int, int], int], count: int, folder: Path) -> str:
    graph = Writer()
    x = source = graph.layer("Parameter", data='element_type="f32" shape="4,8"')
    while len(graph.layers) < count:
        x = step(graph, source, x)
    graph.layer("Result", x)
    graph.save(folder / "model.xml")
    command = ["/usr/bin/time", "-f", "%U %S %M", os.fspath(tool), "optimize", "-m", "model.xml", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    user, system, kilobytes = map(float, done.stderr.split())
    left = json.loads(done.stdout)["after"]["layers"]
    return f"| {step.__name__} | {count:,} | {left:,} | {user + system:.2f} | {kilobytes / 1024:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ovtrim", type=Path, default=Path(__file__).parents[2] / "build/release/bin/ovtrim")
    tool = parser.parse_args().ovtrim.resolve()
    print("| graph | layers | layers left | CPU seconds | peak MB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for step in (blocks, chain, fan):
            for count in (10_000, 100_000, 400_000):
                print(measure(tool, step, count, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
