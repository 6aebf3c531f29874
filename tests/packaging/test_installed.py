"""What `cmake --install` puts in place, used from outside the checkout."""

import re
import shutil

import pytest


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("libnetlift.so"))


@pytest.fixture
def examples(root, tmp_path):
    return shutil.copytree(root / "examples", tmp_path / "examples")


def test_a_cmake_project_finds_it_and_runs_the_examples(prefix, examples, output_of):
    output_of("cmake", "-S", examples, "-B", examples / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", examples / "build")
    assert "0 tests failed out of 3" in output_of("ctest", "--test-dir", examples / "build", "--output-on-failure")


def test_the_command_runs(prefix, examples, output_of):
    assert "keras format" in output_of(prefix / "bin/netlift", "inspect", examples / "demo/digits.keras")


@pytest.mark.parametrize(
    ("compiler", "source"),
    [("cc -std=c99 -pedantic -Wall -Wextra -Werror", "classify.c"), ("c++ -std=c++20", "classify.cpp")],
)
def test_a_program_that_reads_pictures_builds_with_pkg_config(library, examples, output_of, compiler, source):
    flags = output_of("pkg-config", "--cflags", "--libs", "netlift-io", PKG_CONFIG_PATH=library.parent / "pkgconfig")
    output_of(*compiler.split(), examples / source, "-o", examples / "classify", *flags.split())
    data = [examples / "demo/digits.keras", examples / "demo/seven.png"]
    printed = output_of(examples / "classify", *data, LD_LIBRARY_PATH=library.parent)
    assert printed == "digit 7, with probability 0.9998\n"


def test_only_the_io_library_links_picture_codecs(library, output_of):
    assert not re.search(r"libpng|libjpeg", output_of("readelf", "--dynamic", library))
    assert "libpng" in output_of("readelf", "--dynamic", library.with_name("libnetlift_io.so"))


def test_the_io_library_has_no_copy_of_the_cores_state(library, output_of):
    defined = output_of("nm", "--defined-only", "--demangle", library.with_name("libnetlift_io.so"))
    assert not re.search(r"netlift::(Budget::Budget|ErrorScope::kind|Host::poll|option(\[abi:\w+\])?)\(", defined)


def test_the_libraries_export_what_the_headers_mark_and_nothing_else(prefix, library, output_of):
    headers = "".join(header.read_text() for header in (prefix / "include/netlift").glob("*.h"))
    classes = re.findall(r"(?:class|struct) NETLIFT_API (\w+)", headers)
    functions = re.findall(r"^NETLIFT_API [^(]*?(\w+)\(", headers, re.MULTILINE)
    exported = set()
    for file in library, library.with_name("libnetlift_io.so"):
        symbols = output_of("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", file)
        for symbol in symbols.splitlines():
            # The private version is for libnetlift_io.so, and each version is itself listed as a symbol.
            if "@NETLIFT_PRIVATE" in symbol or symbol.startswith("NETLIFT_"):
                continue
            ours = re.match(r"(?:(?:typeinfo|typeinfo name|vtable) for )?(?:netlift::|(?=netlift_))(\w+)", symbol)
            assert ours, symbol
            exported.add(ours[1])
    assert exported == {*classes, *functions}
