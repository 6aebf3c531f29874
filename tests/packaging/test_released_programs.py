"""Release 6d81564's examples, and the programs in its docs, build and run unchanged against today's package."""

import pathlib
import re
import runpy
import shutil
import types
import zipfile

import numpy as np
import pytest

import netlift

TESTS = pathlib.Path(__file__).parents[1]
RELEASED = TESTS / "fixtures/released/6d81564"
EXAMPLES = TESTS.parent / "examples"
HARNESS = TESTS / "packaging/released_docs"

# The docs' blocks by file name, such as "run.cpp".
BLOCKS = dict(re.findall(r"^## (\S+), .*?^```\w+\n(.*?)^```", (RELEASED / "programs.md").read_text(), re.S | re.M))
# The picture in the examples, to which Keras gives a probability of 0.9998 of being a seven.
PIXELS = re.search(r"pixels\[64\] = \{(.*?)\}", (RELEASED / "examples/classify.c").read_text(), re.S)[1]
SEVEN = np.array(re.findall(r"\d+", PIXELS), np.float32).reshape(1, 8, 8, 1)


def says_seven(scores):
    return scores[0, 7] == pytest.approx(0.9998, abs=1e-4)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with every file that a block names."""
    shutil.copytree(TESTS / "fixtures/documented", tmp_path, dirs_exist_ok=True)
    for name in ("digits.keras", "model.keras", "churn.keras", "mobilenet.keras"):
        shutil.copy(EXAMPLES / "demo/digits.keras", tmp_path / name)
    shutil.copy(EXAMPLES / "denoiser/denoiser.keras", tmp_path)
    shutil.copy(RELEASED / "latency.table", tmp_path / "server.txt")
    for name in ("predict_net.pb", "init_net.pb"):
        shutil.copy(TESTS / "fixtures/caffe2/nchw" / name, tmp_path)
    (tmp_path / "digits.json").write_bytes(zipfile.Path(tmp_path / "digits.keras", "config.json").read_bytes())
    SEVEN.tofile(tmp_path / "seven.raw")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_examples_build_with_cmake_and_give_their_answers(prefix, output_of, tmp_path):
    examples = shutil.copytree(RELEASED / "examples", tmp_path / "examples")
    for models in ("demo", "denoiser"):
        shutil.copytree(EXAMPLES / models, examples / models)
    output_of("cmake", "-S", examples, "-B", examples / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", examples / "build")
    assert "0 tests failed out of 3" in output_of("ctest", "--test-dir", examples / "build", "--output-on-failure")


def test_the_python_example_fits_and_renders_a_field(folder):
    main = runpy.run_path(str(RELEASED / "examples/image_field.py"))["main"]
    np.save("sky.npy", np.linspace(1, 2, 16 * 16 * 3, dtype=np.float32).reshape(16, 16, 3))
    main(["fit", "sky.npy", "field", "--epochs", "100", "--layer-size", "32"])
    main(["render", "field/field.onnx", "field/nif_metadata.txt", "drawn.npy"])
    assert np.abs(np.load("drawn.npy") - np.load("sky.npy")).mean() < 0.1


@pytest.fixture
def compile_and_run(prefix, folder, output_of):
    library = next(prefix.rglob("libnetlift.so")).parent
    flags = output_of("pkg-config", "--cflags", "--libs", "netlift", PKG_CONFIG_PATH=library / "pkgconfig").split()

    def run(compiler, standard, harness):
        blocks = {name: code for name, code in BLOCKS.items() if name.endswith(harness.suffix)}
        assert set(blocks) == set(re.findall(r'#include "(.*)"', harness.read_text()))
        for name, code in blocks.items():
            (folder / name).write_text(code)
        output_of(compiler, f"-std={standard}", "-iquote", folder, harness, "-o", folder / "programs", *flags)
        return output_of("env", "--chdir", folder, "./programs", LD_LIBRARY_PATH=library)

    return run


def test_the_cpp_in_the_docs_runs(compile_and_run):
    assert "conv1 Conv2D" in compile_and_run("c++", "c++20", HARNESS / "programs.cpp")


def test_the_c_in_the_docs_runs(compile_and_run):
    assert compile_and_run("cc", "c99", HARNESS / "programs.c") == "0.9998\n"


def test_the_python_in_the_docs_runs(folder):
    unrun = {name for name in BLOCKS if name.endswith(".py")}

    def run(name, **given):
        """Returns the variables that the block leaves."""
        unrun.remove(name)
        variables = {"netlift": netlift, "pathlib": pathlib, "pictures": SEVEN, **given}
        exec(BLOCKS[name], variables)
        return types.SimpleNamespace(**variables)

    digits = netlift.load("digits.keras")
    assert says_seven(run("readme.py").scores)
    assert run("run.py").scores.argmax() == 7
    assert says_seven(run("store.py", rows=SEVEN).scores["digit"])
    assert run("layers.py", model=digits).array.shape == (10,)

    # The block gives one model first one input and then two, which suits no single model.
    pair, answers = netlift.load("pair.json"), []
    either = types.SimpleNamespace(run=lambda given: answers.append((digits if given is SEVEN else pair).run(given)))
    run("inputs.py", model=either, left=np.float32([[5]]), right=np.float32([[3]]))
    assert [answer["distance"].item() for answer in answers[1:]] == [2, 2]

    played = []
    run("stream.py", model=netlift.load("denoiser.keras"), blocks=np.ones((2, 1, 4, 1), np.float32), play=played.append)
    assert not np.array_equal(*played)

    run("convert.py", model=digits)
    assert all(says_seven(netlift.load(path).run(SEVEN)["digit"]) for path in ("digits.onnx", "digits_paddle"))

    architecture = (folder / "digits.json").read_text()
    table = run("latency.py", keras_model=types.SimpleNamespace(to_json=lambda: architecture)).table
    assert table.predict(architecture).predicted_ms > 0

    pictures = np.concatenate([SEVEN, 255 - SEVEN] * 8)
    assert run("train.py", pictures=pictures, classes=np.arange(16) % 2).scores.shape == (16, 2)

    run("view.py")
    assert "conv1" in (folder / "model.html").read_text(encoding="utf-8")
    assert not unrun
