"""Both ways of installing the Python package, each into a new environment outside the checkout."""

import json
import re
import shutil
import sys
import zipfile

import pytest

PROGRAM = """
import pickle, sys, netlift
model = pickle.loads(pickle.dumps(netlift.load(sys.argv[1])))
print(*model.predict(sys.argv[2]).labels)
"""
# The libraries that the wheel's manylinux tag lets it expect on any system.
SYSTEM = re.compile(r"linux-vdso|.*ld-linux|lib(c|m|dl|pthread|resolv|rt|gcc_s|stdc\+\+|z)\.so")


@pytest.fixture
def environment(tmp_path, output_of):
    output_of(sys.executable, "-m", "venv", tmp_path / "environment")
    return tmp_path / "environment"


@pytest.fixture
def expect_the_demo_to_run(root, environment, tmp_path, output_of):
    def check():
        demo = shutil.copytree(root / "examples/demo", tmp_path / "demo")
        assert output_of(environment / "bin/python", "-c", PROGRAM, demo / "digits.keras", demo / "seven.png") == "7\n"
        arguments = [demo / "digits.keras", "--input", demo / "seven.png", "--labels", demo / "labels.txt", "--top=1"]
        assert "seven" in output_of(environment / "bin/netlift", "run", *arguments)
        package = next(environment.rglob("site-packages/netlift"))
        assert (package / "py.typed").exists()
        assert (package / "_native/model.pyi").exists()
        return package

    return check


def test_the_wheel_needs_nothing_from_the_system(wheel, environment, output_of, expect_the_demo_to_run):
    output_of(environment / "bin/pip", "install", wheel)
    package = expect_the_demo_to_run()
    for binary in (next(package.glob("_native.*.so")), package / "bin/netlift"):
        for line in output_of("ldd", binary).splitlines():
            assert "/netlift.libs/" in line or SYSTEM.match(line.strip()), line


def test_the_wheel_has_the_licence_of_each_library_that_it_carries(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = archive.namelist()
        materials = json.loads(archive.read(next(file for file in files if file.endswith(".cdx.json"))))
    packages = [part["name"] for part in materials["components"] if part["name"] != "netlift"]
    assert packages
    licences = {file.partition("/licenses/bundled/")[2] for file in files}
    # libzip needs libbz2, which auditwheel carries but may not list.
    assert {*packages, "libbz2-1.0", "libeigen3-dev", "libxxhash-dev", "common-licenses/LGPL-2.1"} <= licences
    assert all(any(name.startswith(codec) for name in licences) for codec in ("libjpeg", "libpng"))


def test_pip_installs_the_last_commit_from_a_git_url(root, environment, tmp_path, output_of, expect_the_demo_to_run):
    # The settings of scripts/build-wheel, so that a compiler cache can reuse that build.
    cached = {"TMPDIR": tmp_path, "CCACHE_BASEDIR": tmp_path, "SKBUILD_BUILD_DIR": "build", "CXX": "c++"}
    output_of(environment / "bin/pip", "install", f"git+{root.as_uri()}", **cached)
    expect_the_demo_to_run()
