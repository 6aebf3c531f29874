"""Every function on tensors: keras.ops in Keras 3, and TensorFlow's own in Keras 2."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from case_cache import case_folders, suite_folder
from comparison import NETLIFT, REFUSED, read_case
from functions_models.calls import function_of
from numpy.typing import NDArray

FOLDERS = case_folders("calls", "functions")

# The functions of keras.ops that no saved model can have, or that have no one answer.
EXCLUDED = {
    "takes a Python function": "associative_scan cond custom_gradient fori_loop grad jvp map scan switch vectorize "
    "vectorized_map while_loop",
    "takes no tensor, so its result is saved as a constant": "bartlett blackman empty eye hamming hanning identity "
    "kaiser ones tri zeros",
    "answers while the model is built": "convert_to_numpy dtype is_tensor ndim shape size",
    "fails in Keras on TensorFlow when it is given a model's tensor": "arange view_as_complex",
    "is random": "image.elastic_transform",
    "gives its results in no defined order": "eig",
}


def difference(got: NDArray[Any], expected: NDArray[Any]) -> str | None:
    """Floats may differ by a share of the largest finite value. Dtypes, NaN and infinities must agree."""
    if got.dtype != expected.dtype or got.shape != expected.shape:
        return f"{got.dtype} {got.shape}, expected {expected.dtype} {expected.shape}"
    agrees = got == expected
    if expected.dtype.kind in "fc":
        share = 2e-3 if expected.dtype == np.float16 else 1e-4
        limit = share * max(1e-2, float(np.abs(expected[np.isfinite(expected)]).max(initial=0)))
        agrees = np.isclose(got, expected, 0, limit, equal_nan=True)
    return None if agrees.all() else f"{got[~agrees][:4]}, expected {expected[~agrees][:4]}"


def verdicts(folder: Path, calls: list[str], flags: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each call that is refused or wrong, with "refused" or "wrong" and why. Bisection finds the refused call."""
    case = read_case(folder)
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch) / "outputs.npz"
        command = [NETLIFT, "run", folder / case["model"], "--save", result, *flags]
        command += [f"--output={name}" for call in calls for name in case["results"][call]]
        command += [f"--input={name}={folder / file}" for name, file in case["inputs"].items()]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
        if done.returncode == REFUSED:
            if len(calls) == 1:
                return {calls[0]: ("refused", done.stderr.strip().splitlines()[-1])}
            named = [call for call in calls if any(f'"{name}"' in done.stderr for name in case["results"][call])]
            part = named if 0 < len(named) < len(calls) else calls[: len(calls) // 2]
            return verdicts(folder, part, flags) | verdicts(folder, [call for call in calls if call not in part], flags)
        assert done.returncode == 0, f"exit status {done.returncode}: {done.stderr}"
        with np.load(result) as got:
            return {
                call: ("wrong", problem)
                for call in calls
                for name in case["results"][call]
                if (problem := difference(got[name], np.load(folder / case["outputs"][name])))
            }


@cache
def verdicts_of(folder: Path, *flags: str) -> dict[str, tuple[str, str]]:
    return verdicts(folder, list(read_case(folder)["results"]), flags)


@pytest.mark.parametrize("flags", [[], ["--reference"]], ids=["fast", "reference"])
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_no_call_gets_a_wrong_answer(folder: Path, flags: list[str]) -> None:
    assert {call: why for call, (kind, why) in verdicts_of(folder, *flags).items() if kind == "wrong"} == {}


def functions_called(folders: Iterable[Path]) -> set[str]:
    return {function_of(call) for folder in folders for call in read_case(folder)["results"]}


def test_the_calls_reach_every_function_of_keras_ops() -> None:
    everything = set(json.loads((suite_folder("calls", "functions") / "keras.ops.json").read_text()))
    excluded = {name for names in EXCLUDED.values() for name in names.split()}
    called = functions_called(folder for folder in FOLDERS if folder.name.startswith("k3"))
    assert everything - called == excluded


@pytest.mark.parametrize("generation", ["k2", "k3"])
def test_98_percent_of_the_functions_run_in_all_their_calls(generation: str) -> None:
    folders = [folder for folder in FOLDERS if folder.name.startswith(generation)]
    refusals = {
        call: why for folder in folders for call, (kind, why) in verdicts_of(folder).items() if kind == "refused"
    }
    called, refused = functions_called(folders), set(map(function_of, refusals))
    print(f"{len(called) - len(refused)} of {len(called)} functions run; refused: {refusals}")
    assert len(refused) <= 0.02 * len(called), refusals
