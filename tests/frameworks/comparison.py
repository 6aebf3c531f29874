"""Runs the netlift command on a case folder and compares its answer with the framework's."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

NETLIFT = os.environ.get("NETLIFT", Path(__file__).parents[2] / "build" / "netlift")
REFUSED = 2


class RefusedError(Exception):
    """netlift declined the model or its inputs."""


def read_case(folder: Path) -> dict[str, Any]:
    case: dict[str, Any] = json.loads((folder / "case.json").read_text())
    return case


def weights_options(folder: Path, case: dict[str, Any]) -> list[Any]:
    """The flags for a separate weights file. Keras 3 records its version in neither file, so it is passed too."""
    if "weights" not in case:
        return []
    library, _, version = case.get("saved_with", "").partition(" ")
    is_keras3 = library == "Keras" and re.fullmatch(r"3[.\d]+", version)
    return ["--weights", folder / case["weights"], *(["--keras-version", version] if is_keras3 else [])]


def run(folder: Path, result: Path, flags: Sequence[str]) -> None:
    case = read_case(folder)
    command = [NETLIFT, "run", folder / case["model"], "--save", result, *flags]
    command += weights_options(folder, case)
    for name, file in case["inputs"].items():
        command += ["--input", f"{name}={folder / file}"]
    for name in case["outputs"] if case.get("select_outputs") else ():
        command += ["--output", name]
    for layer, expression in case.get("replace", {}).items():
        command += ["--replace", f"{layer}={expression}"]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", timeout=300)
    if done.returncode == REFUSED:
        raise RefusedError(done.stderr)
    assert done.returncode == 0, f"exit status {done.returncode}: {done.stderr}"


def kernels_of(model: Path, *flags: str) -> list[str]:
    command = [str(NETLIFT), "bench", str(model), "--layers", "--json", "--runs=1", *flags]
    layers = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["layers"]
    return [kernel for layer in layers for kernel in layer["kernels"]]


def assert_close(name: str, got: NDArray[Any], expected: NDArray[Any], tolerance: float) -> None:
    """Floats may differ by `tolerance` times the largest expected value, and in dtype. Others must be equal."""
    if expected.dtype.kind == got.dtype.kind == "f":
        limit = tolerance * float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        np.testing.assert_allclose(got.astype(float), expected.astype(float), 0, limit, err_msg=name, strict=True)
    else:
        np.testing.assert_array_equal(got, expected, err_msg=name, strict=True)


def assert_agrees(folder: Path, scratch: Path, flags: Sequence[str] = ()) -> None:
    case, result = read_case(folder), scratch / "outputs.npz"
    run(folder, result, flags)
    with np.load(result) as got:
        assert list(got) == list(case["outputs"]), f"outputs {list(got)}, expected {list(case['outputs'])}"
        for name, file in case["outputs"].items():
            assert_close(name, got[name], np.load(folder / file), case["tolerance"])
