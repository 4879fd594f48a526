"""The C API, the examples and the OpenVINO layer, each built against a trimmed runtime as a user builds them."""

import ctypes
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import app_models
import numpy as np
import openvino as ov
import pytest
from differential import OVTRIM, ROOT, openvino_outputs, ovtrim, save

PROGRAMS = Path(__file__).with_name("programs")
FULL_LIBRARY = OVTRIM.parent.parent / "lib/libovtrim.so"


def output_of(*command, **environment):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for make in (app_models.classifier, app_models.sequence, app_models.accumulator):
        save(make(), folder / f"{make.__name__}.xml")
    return folder


@pytest.fixture(scope="module")
def trimmed(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedding") / "trimmed"
    ovtrim("trim", "-m", *sources.glob("*.xml"), "-o", folder)
    return folder


def build_with_pkg_config(compiler, source, trimmed):
    flags = output_of("pkg-config", "--cflags", "--libs", "ovtrim", PKG_CONFIG_PATH=str(trimmed / "lib/pkgconfig"))
    program = trimmed.parent / source.stem
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread"]
    output_of(*compiler, *strict, source, *shlex.split(flags), f"-Wl,-rpath,{trimmed}/lib", "-o", program)
    return program


@pytest.fixture(scope="module")
def c_api_checks(trimmed):
    return build_with_pkg_config(["cc", "-std=c11"], PROGRAMS / "c_api_checks.c", trimmed)


@pytest.mark.parametrize("check", ["ports", "own-buffers", "mistakes", "from-memory", "threads", "flat-memory"])
def test_c_api(c_api_checks, trimmed, check):
    assert output_of(c_api_checks, check, trimmed / "models/sequence.ovt") == ""


def test_full_and_trimmed_libraries_export_the_header_and_nothing_else(trimmed):
    declared = set(re.findall(r"OVTRIM_API .*?(ovtrim_\w+)\(", (trimmed / "include/ovtrim/ovtrim.h").read_text()))
    for library in (FULL_LIBRARY, trimmed / "lib/libovtrim.so"):
        assert set(output_of("nm", "-D", "--defined-only", "--format=just-symbols", library).split()) == declared


def test_full_library_reads_ir_from_memory_with_options(sources):
    api = ctypes.CDLL(str(FULL_LIBRARY))
    api.ovtrim_model_load_memory.restype = ctypes.c_void_p
    api.ovtrim_last_error.restype = ctypes.c_char_p
    xml, weights = ((sources / f"sequence.{kind}").read_bytes() for kind in ("xml", "bin"))

    def load(option):
        sizes = [ctypes.c_size_t(len(contents)) for contents in (xml, weights)]
        return api.ovtrim_model_load_memory(xml, sizes[0], weights, sizes[1], (ctypes.c_char_p * 2)(option, None))

    model, port = ctypes.c_void_p(load(b"shape=x[2,5,24],mask[2,5]")), (ctypes.c_int64 * 25)()
    assert api.ovtrim_model_port(model, 1, 0, port) == 0
    assert port[1:4] == port[13:16] == [2, 5, 8]
    api.ovtrim_model_free(model)
    assert load(b"shap=[1]") is None
    assert b"no option 'shap'" in api.ovtrim_last_error()


def test_runtime_without_a_reader_says_what_to_do_with_ir(trimmed, sources):
    done = subprocess.run([trimmed / "bin/ovtrim-run", sources / "classifier.xml"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "classifier.xml" in done.stderr and "--keep-ir" in done.stderr


def test_examples(trimmed, sources, tmp_path):
    image = app_models.weights(1, 3, 32, 32) * 10
    image.tofile(tmp_path / "image.f32")
    np.save(tmp_path / "image.npy", image)
    scores = openvino_outputs(sources / "classifier.xml", [image])[0]
    model = trimmed / "models/classifier.ovt"

    output_of("cmake", "-S", ROOT / "examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={trimmed}")
    output_of("cmake", "--build", tmp_path)
    assert "NEEDED" not in output_of("readelf", "-d", tmp_path / "classify_static")
    programs = [tmp_path / name for name in ("classify", "classify_cpp", "classify_static")]
    programs.append(build_with_pkg_config(["cc", "-std=c99"], ROOT / "examples/c/classify.c", trimmed))
    lines = [output_of(program, model, tmp_path / "image.f32") for program in programs]
    script = ROOT / "examples/python/classify.py"
    lines.append(output_of(sys.executable, script, trimmed / "lib/libovtrim.so", model, tmp_path / "image.npy"))
    for line in lines:
        best, score = re.fullmatch(r"class (\d+), score (\S+)\n", line).groups()
        assert (int(best), float(score)) == (scores.argmax(), pytest.approx(scores.max(), abs=1e-5))


def test_one_source_gives_the_same_on_openvino_and_on_a_trimmed_runtime(trimmed, sources, tmp_path):
    source, package = PROGRAMS / "openvino_program.cpp", Path(ov.__file__).parent
    library = next(package.glob("libs/libopenvino.so*"))
    flags = ["-isystem", package / "include", library, f"-Wl,-rpath,{library.parent}", "-o", tmp_path / "theirs"]
    output_of("c++", "-std=c++17", "-pthread", source, *flags)
    theirs = output_of(tmp_path / "theirs", sources).splitlines()
    ours = output_of(build_with_pkg_config(["c++", "-std=c++17"], source, trimmed), trimmed / "models").splitlines()

    assert len(ours) > 25
    for our_line, their_line in zip(ours, theirs, strict=True):
        (our_text, _, our_values), (their_text, _, their_values) = our_line.partition("="), their_line.partition("=")
        assert our_text == their_text
        np.testing.assert_allclose(np.float64(our_values.split()), np.float64(their_values.split()), atol=1e-4)
