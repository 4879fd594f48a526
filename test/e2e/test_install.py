"""An installation works wherever it is moved, and holds all that trim needs."""

import os
import shutil

import pytest
import trimming
from differential import ROOT, ovtrim_outputs
from trimming import BUILD, assert_same_bits, execute, outputs_of, sample_input

pytestmark = pytest.mark.plain_build

PROJECT = """
cmake_minimum_required(VERSION 4.4)
project(user C)
find_package(ovtrim 0.1 REQUIRED)
ovtrim_add_runtime(shared MODELS model.xml)
ovtrim_add_runtime(archive MODELS model.xml STATIC ISA scalar)
foreach(runtime shared archive ovtrim::ovtrim)
  string(MAKE_C_IDENTIFIER "with_${runtime}" program)
  add_executable(${program} classify.c)
  target_link_libraries(${program} PRIVATE ${runtime})
endforeach()
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    execute("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def assert_trims(tool, folder):
    sample = trimming.make_sample(folder)
    execute(tool, "trim", "-m", "model.xml", cwd=folder)
    runner = [folder / "model-trimmed/bin/ovtrim-run", folder / "model-trimmed/models/model.ovt"]
    assert_same_bits(outputs_of(runner, sample_input()), ovtrim_outputs(sample, sample_input()))


def test_nothing_installed_refers_to_the_checkout(prefix):
    for path in prefix.rglob("*"):
        assert not path.is_symlink()
        assert path.is_dir() or os.fsencode(f"{ROOT}/") not in path.read_bytes(), path


def test_moved_installation_trims_through_a_link(prefix, tmp_path):
    (tmp_path / "ovtrim").symlink_to(prefix / "bin/ovtrim")
    assert_trims(tmp_path / "ovtrim", tmp_path)


def test_trimming_as_a_step_of_the_users_build(prefix, tmp_path):
    trimming.make_sample(tmp_path)
    sample_input()[0].tofile(tmp_path / "image.f32")
    shutil.copy(ROOT / "examples/c/classify.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    execute("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    assert "Trimming" in execute("cmake", "--build", "build", cwd=tmp_path)
    best = ovtrim_outputs(tmp_path / "model.xml", sample_input())[0].argmax()
    for program in ("with_shared", "with_archive", "with_ovtrim__ovtrim"):
        printed = execute(f"build/{program}", "build/shared-trimmed/models/model.ovt", "image.f32", cwd=tmp_path)
        assert printed.startswith(f"class {best},")

    assert "Trimming" not in execute("cmake", "--build", "build", cwd=tmp_path)
    (tmp_path / "model.bin").touch()
    assert "Trimming" in execute("cmake", "--build", "build", "--target", "with_archive", cwd=tmp_path)


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs Debian's tools")
def test_packages(tmp_path):
    execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "packages", cwd=tmp_path)
    (deb,), (tarball,) = (list(tmp_path.glob(f"packages/*.{kind}")) for kind in ("deb", "tar.gz"))
    depends = execute("dpkg-deb", "--field", deb, "Depends")
    assert "g++" in depends and "libc6" in depends
    execute("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert_trims(tmp_path / "root/usr/bin/ovtrim", tmp_path / "from deb")
    execute("tar", "-xf", tarball, cwd=tmp_path)
    assert_trims(next(tmp_path.glob("ovtrim-*/bin/ovtrim")), tmp_path / "from tarball")
