"""netlift in one process with libraries that bring a protobuf, an HDF5, a Highway or picture codecs of their own."""

import os
import zipfile

import pytest
from PIL import Image

# For each library: the environment that has it, and code that uses it. That code runs before and after netlift's.
NEIGHBOURS = {
    "tensorflow": (
        "frameworks",
        """
        graph = tensorflow.compat.v1.GraphDef.FromString((fixtures / "tensorflow/windows/model.pb").read_bytes())
        with tensorflow.Graph().as_default():
            tensorflow.import_graph_def(graph)
        assert tensorflow.saved_model.load(str(fixtures / "tensorflow/saved-model-stateful/model")).signatures
        assert float(tensorflow.reduce_sum(tensorflow.ones((2, 3)))) == 6
        """,
    ),
    "onnxruntime": (
        "frameworks",
        """
        session = onnxruntime.InferenceSession(fixtures / "onnx/residual/model.onnx")
        model, inputs, outputs = read_case("onnx/residual")
        numpy.testing.assert_allclose(session.run(None, inputs)[0], next(iter(outputs.values())), atol=1e-4)
        """,
    ),
    "h5py": (
        "frameworks",
        """
        with h5py.File(read_case("keras/k2-sequential-h5")[0]) as file:
            use_netlift()
            assert "model_weights" in file
        """,
    ),
    **{
        f"paddle{major}": (
            f"paddle{major}",
            f"""
            model, inputs, outputs = read_case("paddle{major}/{kind}-convolution")
            result = paddle.jit.load(str(model.with_suffix("")))(*map(paddle.to_tensor, inputs.values()))
            numpy.testing.assert_allclose(result[0].numpy(), next(iter(outputs.values())), atol=1e-4)
            """,
        )
        for major, kind in ((2, "protobuf"), (3, "json"))
    },
}

PROGRAM = """
import {first}
import {second}
import json, pathlib, sys, numpy

fixtures = pathlib.Path(sys.argv[1])

def read_case(name):
    folder = fixtures / name
    case = json.loads((folder / "case.json").read_text())
    call = case.get("calls", [case])[0]
    arrays = [{{name: numpy.load(folder / file) for name, file in call[key].items()}} for key in ("inputs", "outputs")]
    return folder / case["model"], *arrays

def use_netlift():
    for name in ("keras/k2-sequential-h5", "keras/k3-sequential-archive", "tensorflow/checkpoint", "onnx/residual",
                 "tensorflow/saved-model-text", "paddle2/protobuf-lstm", "paddle3/json-lstm", "caffe2/pooling-text"):
        model, inputs, outputs = read_case(name)
        results = netlift.load(model, outputs=list(outputs)).run(inputs)
        for key, expected in outputs.items():
            numpy.testing.assert_allclose(results[key], expected, rtol=0, atol=1e-4 * abs(expected).max())
    digits, *sevens = sys.argv[2:]
    assert netlift.load(digits).predict(sevens).labels == ["7", "7"]

def use_neighbour():
{use}
use_neighbour()
use_netlift()
use_neighbour()
"""


@pytest.fixture(scope="module", params=["linked", "wheel"])
def package(request, root, tmp_path_factory):
    if request.param == "linked":
        return root / "build/python-package"
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(request.getfixturevalue("wheel")) as archive:
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("netlift_first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize("neighbour", NEIGHBOURS)
def test_both_work(neighbour, netlift_first, package, root, output_of, tmp_path):
    environment, use = NEIGHBOURS[neighbour]
    python = os.environ.get(f"{environment.upper()}_PYTHON", root / "build/python" / environment / "bin/python")
    first, second = ["netlift", neighbour.rstrip("23")][:: 1 if netlift_first else -1]
    program = PROGRAM.format(first=first, second=second, use=use)
    demo = root / "examples/demo"
    Image.open(demo / "seven.png").save(tmp_path / "seven.jpg", quality=95)
    pictures = [demo / "seven.png", tmp_path / "seven.jpg"]
    output_of(python, "-c", program, root / "tests/fixtures", demo / "digits.keras", *pictures, PYTHONPATH=package)
