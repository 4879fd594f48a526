import re
import subprocess
from pathlib import Path

import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import OVTRIM, ovtrim, ovtrim_outputs, save
from optimizing import OUTPUT, Optimized, conv, f32, model_of, noise


def small():
    def build(x):
        scaled = op.multiply(conv(x, noise(4, 3, 3, 3)), noise(1, 4, 1, 1))
        return op.concat(
            [op.reshape(op.clamp(scaled, 0.5, 1.5), [-1], False), op.tile(noise(16), [64], name="ramp")], 0
        )

    return model_of(build, [1, 3, 6, 6])


def pair(path):
    return Path(path).read_bytes(), Path(path).with_suffix(".bin").read_bytes()


def test_the_table():
    result = Optimized(small())
    assert result.report["after"]["flops"] == 2 * 4 * 16 * 27
    assert result.report["after"]["peak_activation_bytes"] == 4 * (64 + 1088)
    assert (result.report["after"]["xml_bytes"], result.report["after"]["bin_bytes"]) == tuple(map(len, pair(OUTPUT)))
    printed = ovtrim("optimize", "-m", "model.xml").stdout
    assert re.search(r"Multiply +1 +0 +-100", printed) and "ramp (Tile) would add 4024 bytes" in printed


def test_verify_measures():
    def difference(*options):
        (output,) = Optimized(small(), "--verify", *options).report["verification"]["outputs"]
        return output["largest_difference"]

    assert difference() < 1e-6 < difference("--precision", "f16") < 1e-2
    np.save("zeros.npy", np.zeros((1, 3, 6, 6), np.float32))
    assert difference("--precision", "f16", "--input", "zeros.npy") == 0


def test_passes_can_be_disabled_and_dumped():
    assert Optimized(small(), "--disable-pass", "fuse-output-scale").ops["Multiply"] == 1
    ovtrim("optimize", "-m", "model.xml", "--dump-after", "fuse-output-scale")
    assert "Multiply" in [
        node.get_type_name() for node in ov.Core().read_model("model.opt.01-fuse-output-scale.xml").get_ops()
    ]
    for option in ("--disable-pass", "--dump-after"):
        assert "fold-constants" in ovtrim("optimize", "-m", "model.xml", option, "folding", status=2).stderr


@pytest.mark.parametrize("limit", ["-1", "1.5", "4 apples", "1e3", ""])
def test_a_bad_byte_count_is_wrong_usage(limit):
    ovtrim("optimize", "-m", save(small(), "model.xml"), "--cf-threshold", limit, status=2)


def test_metadata_and_layouts_stay():
    model = small()
    model.set_rt_info("cat dog", ["model_info", "labels"])
    model.get_parameters()[0].set_layout(ov.Layout("NCHW"))
    model.get_results()[0].set_layout(ov.Layout("C"))
    optimized = Optimized(model).model
    assert optimized.get_rt_info(["model_info", "labels"]).astype(str) == "cat dog"
    assert optimized.get_parameters()[0].get_layout() == ov.Layout("NCHW")
    assert optimized.get_results()[0].get_layout() == ov.Layout("C")


def test_the_output_repeats_in_any_locale_and_may_replace_the_input(monkeypatch):
    Optimized(small())
    first = pair(OUTPUT)
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    ovtrim("optimize", "-m", "model.xml", "-o", "model.xml")
    assert pair("model.xml") == first and b'min="0.5" max="1.5"' in first[0]
    ovtrim("optimize", "-m", "model.xml", "-o", "model.xml")
    assert pair("model.xml") == first


@pytest.mark.parametrize("output", ["model", "model.bin", "model.txt"])
def test_the_weights_alone_are_never_replaced(output):
    before = pair(save(small(), "model.xml"))
    assert "weights" in ovtrim("optimize", "-m", "model.xml", "-o", output, status=2).stderr
    assert pair("model.xml") == before


def test_paths_in_other_scripts():
    folder = Path("模型/Tèst Fòlder")
    folder.mkdir(parents=True)
    save(model_of(lambda x: op.add(x, f32([1, 2])), [2]), folder / "a.b.xml")
    ovtrim("optimize", "-m", folder / "a.b.xml", "-o", folder / "c.d.xml")
    assert sorted(path.name for path in folder.iterdir()) == ["a.b.bin", "a.b.xml", "c.d.bin", "c.d.xml"]
    assert ovtrim_outputs(folder / "c.d.xml", [np.float32([1, 1])])[0].tolist() == [2, 3]


def test_a_broken_model_is_named_and_nothing_is_written():
    def refusal(model="model.xml"):
        message = ovtrim("optimize", "-m", model, status=1).stderr
        assert not list(Path().glob("*.opt.*"))
        return message

    xml = save(model_of(lambda x: op.exp(op.add(x, noise(4), name="sum"), name="power"), [4]), "model.xml")
    whole, weights = xml.read_text(), Path("model.bin")
    assert "xml" in refusal(weights)
    xml.write_text(re.sub(r'(type="(Add|Exp)" version=)"opset1"', r'\1"opset99"', whole))
    assert all(part in refusal() for part in ("sum", "Add", "power", "Exp", "opset99"))
    xml.write_text(whole.replace('version="11"', 'version="5"'))
    assert "5" in refusal() and "convert" in refusal().lower()
    xml.write_text(whole)
    weights.write_bytes(bytes(8))
    assert all(part in refusal() for part in ("model.bin", " 8 ", " 16 "))
    weights.unlink()
    assert "model.bin" in refusal()


@pytest.mark.plain_build
def test_a_trimmed_runtime_lists_the_passes_that_it_lacks():
    def layers(x):
        return op.multiply(op.sigmoid(x), op.transpose(x, [1, 0]))

    lacking = ["fuse-swish", "sink-transposes"]
    path = save(model_of(layers, [2, 2]), "model.xml")
    ovtrim("collect", "-m", path, "-o", "usage.csv")
    rows = Path("usage.csv").read_text().splitlines(keepends=True)
    Path("usage.csv").write_text("".join(row for row in rows if not re.search("fuse_swish|sink_transposes", row)))
    ovtrim("trim", "--stat", "usage.csv", "--keep-ir", "-o", "runtime")
    done = subprocess.run(["runtime/bin/ovtrim-run", path], capture_output=True, text=True)
    assert done.returncode == 1 and all(word in done.stderr for word in [*lacking, "model.xml", "--keep-ir"])


@pytest.mark.plain_build
def test_weights_pass_through_without_filling_memory():
    def layers(x):
        for index in range(16):
            x = op.add(op.matmul(x, noise(1024, 1024) + index, False, False), noise(1024) + index)
        return x

    command = ["/usr/bin/time", "-f", "%M", OVTRIM, "optimize", "-m", save(model_of(layers, [1, 1024]), "model.xml")]
    peak_kilobytes = int(subprocess.run(command, capture_output=True, text=True, check=True).stderr)
    assert peak_kilobytes * 1024 < OUTPUT.with_suffix(".bin").stat().st_size / 2
