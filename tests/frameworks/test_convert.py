"""Converted models in real ONNX Runtime and real PaddlePaddle, against their source frameworks' outputs."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from case_cache import case_folders
from comparison import RefusedError, read_case
from conversions import HERE, ROOT, Call, Runtime, call_in, calls_of, convert, input_words, model_words, netlift
from onnx_models import corners, random_graphs

FIXTURES = ROOT / "tests" / "fixtures"
PUBLIC_CASES = Path(os.environ.get("PUBLIC_CASES") or ROOT.parent / "shared" / "cases")
CORNERS = {case.name: case for case in corners.all_cases()}
# Paddle 2.6's own kernels raise an error on a tensor without elements.
EMPTY_IN_PADDLE2 = ("json-loop", "empty-", "suppression")


@pytest.fixture(scope="module", params=["onnx", "paddle2", "paddle3"])
def runtime(request):
    runtime = Runtime(request.param)
    yield runtime
    runtime.close()


@pytest.fixture(scope="module")
def onnx_runtime():
    runtime = Runtime("onnx")
    yield runtime
    runtime.close()


def each(folders):
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: f"{folder.parent.name}/{folder.name}")


def runnable(root, pattern):
    folders = sorted(file.parent for file in root.glob(f"{pattern}/case.json"))
    # Each of these joins many rare ops of Paddle's, of which some have no translation.
    folders = [folder for folder in folders if not folder.parent.name.endswith(("-calls", "-control"))]
    return [folder for folder in folders if read_case(folder)["inputs"] and read_case(folder)["outputs"]]


def convert_or_skip(folder, runtime, scratch, flags=()):
    """A conversion may be refused only because the target lacks an operator or a dtype."""
    if runtime.name == "paddle2" and folder.name.startswith(EMPTY_IN_PADDLE2):
        pytest.xfail("Paddle 2.6 has no empty tensors")
    try:
        return convert(folder, runtime.target, scratch, flags)
    except RefusedError as refusal:
        assert "cannot express" in str(refusal), refusal
        pytest.skip(str(refusal))


def second_size_in_framework(folder):
    """The case at another size, if its framework takes one."""
    sizes = folder.parent.with_name(f"{folder.parent.name}-second-sizes")
    if not sizes.exists():
        subprocess.run([sys.executable, HERE / "generate_second_sizes.py", folder.parent, sizes], check=True)
    second = sizes / folder.name
    return [call_in(second, read_case(second))] if second.exists() else []


def second_size_in_netlift(folder, report, scratch):
    """For files that no current framework loads. The first size has shown that netlift reads them right."""
    first = calls_of(folder)[0]
    shapes = {port["name"]: port["shape"] for port in report["inputs"]}
    second = Call({}, {})
    for name, file in first.inputs.items():
        array = np.load(file)
        for axis in (axis for axis, size in enumerate(shapes.get(name, [])) if size is None):
            array = np.take(array, np.arange(2 * array.shape[axis]), axis, mode="wrap")
        second.inputs[name] = scratch / f"in_{len(second.inputs)}.npy"
        np.save(second.inputs[name], array)
    if report["states"] or not any(None in shape for shape in shapes.values()):
        return []
    try:
        netlift("run", *model_words(folder), *input_words(second), "-o", scratch / "second.npz")
    except RefusedError:
        return []
    with np.load(scratch / "second.npz") as outputs:
        for index, name in enumerate(first.outputs):
            second.outputs[name] = scratch / f"out_{index}.npy"
            np.save(second.outputs[name], outputs[name])
    return [second]


def tolerance_of(folder):
    return read_case(folder).get("tolerance", 1e-4)


@each(runnable(FIXTURES, "*/*") + runnable(PUBLIC_CASES, "[ckpt]*/*"))
def test_saved_model_agrees(runtime, folder, tmp_path):
    report = convert_or_skip(folder, runtime, tmp_path)
    calls = calls_of(folder) + second_size_in_netlift(folder, report, tmp_path)
    runtime.assert_agrees(report, calls, tolerance_of(folder), tmp_path)


@each([FIXTURES / "tensorflow" / name for name in ("binary", "detection", "lookups", "shapes", "unary")])
def test_outputs_beside_a_refused_one_agree(runtime, folder, tmp_path):
    (call,) = calls_of(folder)
    agreed = 0
    for name, file in call.outputs.items():
        with contextlib.suppress(RefusedError):
            report = convert(folder, runtime.target, tmp_path, ["--output", name])
            runtime.assert_agrees(report, [Call(call.inputs, {name: file})], tolerance_of(folder), tmp_path)
            agreed += 1
    if not agreed:
        pytest.skip("every output is refused")


@pytest.mark.parametrize("name", CORNERS)
def test_corner_agrees(runtime, name, tmp_path):
    folder = tmp_path / name
    CORNERS[name].write(folder)
    runtime.assert_agrees(convert_or_skip(folder, runtime, tmp_path), calls_of(folder), tolerance_of(folder), tmp_path)


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("make", [random_graphs.random_case, random_graphs.random_windows_case])
def test_random_graph_agrees(runtime, make, seed, tmp_path):
    folder = tmp_path / "source"
    make(seed).write(folder)
    runtime.assert_agrees(convert(folder, runtime.target, tmp_path), calls_of(folder), tolerance_of(folder), tmp_path)


@each(case_folders("random"))
def test_random_keras_model_agrees(runtime, folder, tmp_path):
    report = convert_or_skip(folder, runtime, tmp_path)
    calls = calls_of(folder) + second_size_in_framework(folder)
    runtime.assert_agrees(report, calls, tolerance_of(folder), tmp_path)


@each(case_folders("random", "tensorflow"))
def test_random_tensorflow_model_agrees(runtime, folder, tmp_path):
    report = convert_or_skip(folder, runtime, tmp_path)
    calls = calls_of(folder) + second_size_in_framework(folder)
    runtime.assert_agrees(report, calls, tolerance_of(folder), tmp_path)


@each(case_folders("applications") + case_folders("sweeps", "tensorflow"))
def test_application_or_sweep_agrees(runtime, folder, tmp_path):
    runtime.assert_agrees(convert_or_skip(folder, runtime, tmp_path), calls_of(folder), tolerance_of(folder), tmp_path)


@pytest.mark.parametrize("opset", [11, 12, 13, 14, 18, 19, 20, 23])
@each(runnable(FIXTURES, "keras/k3-*") + runnable(FIXTURES, "tensorflow/*"))
def test_other_opset_agrees(onnx_runtime, folder, opset, tmp_path):
    report = convert_or_skip(folder, onnx_runtime, tmp_path, ["--opset", opset])
    onnx_runtime.assert_agrees(report, calls_of(folder), tolerance_of(folder), tmp_path)


@each([FIXTURES / "keras" / f"k3-{name}" for name in ("convolution", "dense", "recurrent", "attention")])
def test_half_size_weights_agree(runtime, folder, tmp_path):
    report = convert(folder, runtime.target, tmp_path, ["--precision", "fp16"])
    runtime.assert_agrees(report, calls_of(folder), 1e-2, tmp_path)


def test_external_data_agrees(onnx_runtime, tmp_path):
    folder = FIXTURES / "keras" / "k3-recurrent"
    report = convert(folder, "onnx", tmp_path, ["--external-data"])
    assert Path(report["files"][0]).stat().st_size > 0
    onnx_runtime.assert_agrees(report, calls_of(folder), tolerance_of(folder), tmp_path)


@each([FIXTURES / "keras" / f"k3-{name}" for name in ("separable", "transposed")])
def test_channels_first_takes_and_gives_nchw(runtime, folder, tmp_path):
    plain = json.loads(netlift("inspect", *model_words(folder), "--json"))
    report = convert(folder, runtime.target, tmp_path, ["--channels-first"])
    call, turned = calls_of(folder)[0], 0
    for kind, files in (("inputs", call.inputs), ("outputs", call.outputs)):
        for before, after in zip(plain[kind], report[kind], strict=True):
            if before["shape"] != after["shape"]:
                array = np.moveaxis(np.load(files[before["name"]]), -1, 1)
                files[before["name"]] = tmp_path / f"turned_{(turned := turned + 1)}.npy"
                np.save(files[before["name"]], array)
    assert turned >= 2
    runtime.assert_agrees(report, [call], tolerance_of(folder), tmp_path)
