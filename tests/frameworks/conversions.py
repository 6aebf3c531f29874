"""Converts a case folder with the netlift command, and runs the result in a real runtime."""

import json
import os
import select
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from comparison import NETLIFT, REFUSED, RefusedError, assert_close, read_case, weights_options

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
MOST_SECONDS = 90


@dataclass
class Call:
    """One run, and what the source's framework gave for it. Each maps a name to a .npy file."""

    inputs: dict[str, Path]
    outputs: dict[str, Path]


def call_in(folder: Path, keys: dict[str, Any]) -> Call:
    inputs, outputs = ({name: folder / file for name, file in keys[kind].items()} for kind in ("inputs", "outputs"))
    return Call(inputs, outputs)


def calls_of(folder: Path) -> list[Call]:
    case = read_case(folder)
    return [call_in(folder, keys) for keys in case.get("calls", [case])]


def netlift(*words: Any) -> str:
    done = subprocess.run(list(map(str, [NETLIFT, *words])), capture_output=True, text=True, timeout=300)
    # A conversion that fails its own check is a fault, not a refusal.
    if done.returncode == REFUSED and "failed its check" not in done.stderr:
        raise RefusedError(done.stderr)
    assert done.returncode == 0, f"exit status {done.returncode}: {done.stderr}"
    return done.stdout


def model_words(folder: Path) -> list[Any]:
    """The command-line arguments that select the case's model."""
    case = read_case(folder)
    words: list[Any] = [folder / case["model"], *weights_options(folder, case)]
    if "signature" in case:
        words += ["--signature", case["signature"]]
    for name in case["outputs"] if case.get("select_outputs") else ():
        words += ["--output", name]
    for layer, expression in case.get("replace", {}).items():
        words += ["--replace", f"{layer}={expression}"]
    for name, file in case["inputs"].items() if case.get("give_shapes") else ():
        words += ["--shape", f"{name}={','.join(map(str, np.load(folder / file).shape))}"]
    return words


def input_words(call: Call) -> list[str]:
    return [word for name, file in call.inputs.items() for word in ("--input", f"{name}={file}")]


def convert(folder: Path, target: str, scratch: Path, flags: Sequence[Any] = ()) -> dict[str, Any]:
    """Returns the command's report, with the path under "model"."""
    model = scratch / ("model.onnx" if target == "onnx" else "model")
    words = [*model_words(folder), *input_words(calls_of(folder)[0]), *flags]
    report: dict[str, Any] = json.loads(
        netlift("convert", *words, "--to", target, "-o", model, "--json", "--threads", 1)
    )
    return report | {"model": str(model)}


class Runtime:
    """ONNX Runtime ("onnx"), or PaddlePaddle in its own environment ("paddle2", "paddle3")."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.target = name.rstrip("23")
        usual = sys.executable if name == "onnx" else ROOT / f"build/python/{name}/bin/python"
        self.command = [os.environ.get(f"{name.upper()}_PYTHON") or usual, HERE / "run_converted.py", self.target]
        self.process: subprocess.Popen[str] | None = None

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def ask(self, request: dict[str, Any]) -> None:
        self.process = self.process or subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)
        has_answered = select.select([self.process.stdout], [], [], MOST_SECONDS)[0]
        answer = self.process.stdout.readline() if has_answered else ""
        if not answer:
            self.close()
        assert answer, f"{self.name} crashed or hung"
        assert json.loads(answer) is None, json.loads(answer)

    def assert_agrees(self, report: dict[str, Any], calls: Sequence[Call], tolerance: float, scratch: Path) -> None:
        """Runs the calls in order, and feeds each one the state that the previous one returned."""
        results = scratch / "results.npz"
        self.ask(report | {"calls": [call.inputs for call in calls], "results": results})
        names = [check["output"] for check in report["checks"]]
        assert sorted(names) == sorted(calls[0].outputs)
        with np.load(results) as got:
            assert got.files
            for key in got.files:
                _, number, index = key.split()
                if int(index) < len(names):
                    name = names[int(index)]
                    expected = np.load(calls[int(number)].outputs[name])
                    assert_close(f"{key}: {name}", got[key], expected, tolerance)
