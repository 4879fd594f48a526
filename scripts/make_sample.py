#!/usr/bin/env python3
"""make_sample.py FOLDER: writes model.xml and model.bin, a small residual network with seeded weights.

It takes `image`, f32 [1,3,32,32], and gives `scores`, f32 [1,10]. Only Python's own library is needed.
"""

import math
import random
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree


@dataclass(frozen=True)
class Value:
    layer: int
    port: int
    shape: list[int]
    precision: str = "FP32"


class Network:
    def __init__(self) -> None:
        self.root = ElementTree.Element("net", name="sample", version="11")
        self.layers = ElementTree.SubElement(self.root, "layers")
        self.edges = ElementTree.SubElement(self.root, "edges")
        self.weights = bytearray()
        self.random = random.Random(0)

    def add(self, kind: str, inputs: list[Value], shape: list[int], name: str = "", /, **data: object) -> Value:
        index = len(self.layers)
        name = name or f"{kind.lower()}{index}"
        layer = ElementTree.SubElement(self.layers, "layer", id=str(index), name=name, type=kind, version="opset1")
        ElementTree.SubElement(layer, "data", {key: str(value) for key, value in data.items()})
        ports = ElementTree.SubElement(layer, "input")
        for port, value in enumerate(inputs):
            add_port(ports, port, value)
            ends = {"from-layer": value.layer, "from-port": value.port, "to-layer": index, "to-port": port}
            ElementTree.SubElement(self.edges, "edge", {key: str(end) for key, end in ends.items()})
        output = Value(index, len(inputs), shape, "I64" if data.get("element_type") == "i64" else "FP32")
        if kind != "Result":
            add_port(ElementTree.SubElement(layer, "output"), output.port, output).set("names", name)
        return output

    def constant(self, element_type: str, shape: list[int], contents: bytes) -> Value:
        self.weights += bytes(-len(self.weights) % 8)
        place = {"offset": len(self.weights), "size": len(contents), "shape": ",".join(map(str, shape))}
        value = self.add("Const", [], shape, "", element_type=element_type, **place)
        self.weights += contents
        return value

    def trained(self, shape: list[int], fan_in: int) -> Value:
        values = [self.random.gauss(0, math.sqrt(2 / fan_in)) for _ in range(math.prod(shape))]
        return self.constant("f32", shape, struct.pack(f"<{len(values)}f", *values))

    def convolution(self, x: Value, channels: int, stride: int = 1) -> Value:
        _, depth, height, width = x.shape
        shape = [1, channels, height // stride, width // stride]
        window = {"strides": f"{stride},{stride}", "dilations": "1,1", "pads_begin": "1,1", "pads_end": "1,1"}
        y = self.add("Convolution", [x, self.trained([channels, depth, 3, 3], depth * 9)], shape, **window)
        return self.add("Add", [y, self.trained([1, channels, 1, 1], 200)], shape)

    def relu(self, x: Value) -> Value:
        return self.add("ReLU", [x], x.shape)


def add_port(ports: ElementTree.Element, index: int, value: Value) -> ElementTree.Element:
    port = ElementTree.SubElement(ports, "port", id=str(index), precision=value.precision)
    for size in value.shape:
        ElementTree.SubElement(port, "dim").text = str(size)
    return port


def residual_network() -> Network:
    net = Network()
    x = net.add("Parameter", [], [1, 3, 32, 32], "image", element_type="f32", shape="1,3,32,32")
    x = net.relu(net.convolution(x, 32))
    x = net.add("MaxPool", [x], [1, 32, 16, 16], kernel="2,2", strides="2,2", pads_begin="0,0", pads_end="0,0")
    branch = net.convolution(net.relu(net.convolution(x, 32)), 32)
    x = net.relu(net.convolution(net.relu(net.add("Add", [branch, x], x.shape)), 64, stride=2))
    x = net.add("ReduceMean", [x, net.constant("i64", [2], struct.pack("<2q", 2, 3))], [1, 64], keep_dims="false")
    x = net.add("MatMul", [x, net.trained([10, 64], 64)], [1, 10], transpose_a="false", transpose_b="true")
    net.add("Result", [net.add("SoftMax", [x], x.shape, "scores", axis=1)], [])
    return net


def main(folder: Path) -> None:
    net = residual_network()
    folder.mkdir(parents=True, exist_ok=True)
    ElementTree.indent(net.root)
    ElementTree.ElementTree(net.root).write(folder / "model.xml", encoding="utf-8", xml_declaration=True)
    (folder / "model.bin").write_bytes(net.weights)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
