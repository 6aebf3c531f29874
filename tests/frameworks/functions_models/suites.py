"""Saves each family of calls as one model, which has the results of all its calls as outputs."""

import inspect
import json
import re
import sys
import zipfile
from collections.abc import Callable, Sequence
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from keras_models.case import save_arrays, tensor_name, write_description
from keras_models.draw import KERAS, Array, Tensor

from .calls import expanded, families, function_of
from .operands import CONSTANTS, draw_inputs

INPUTS = draw_inputs()
FILES = {2: "model.h5", 3: "model.keras"}


class Calls:
    """A model that has the results of some calls as its outputs."""

    def __init__(self, generation: int, calls: Sequence[str]) -> None:
        self.generation, self.keras = generation, KERAS[generation]
        words = set(re.findall(r"\w+", re.sub(r'".*?"|\w+=|\.\w+', "", " ".join(calls))))
        self.inputs = {name: array for name, array in INPUTS.items() if name in words}
        tensors = {
            name: self.keras.Input(x.shape[1:], dtype=x.dtype.name, name=name) for name, x in self.inputs.items()
        }
        library = tf if generation == 2 else self.keras.ops
        names = {word: getattr(library, word) for word in words if hasattr(library, word)}
        names |= CONSTANTS | tensors | {"keras": self.keras, "masked": self.masked}
        results = {call: tf.nest.flatten(eval(call, names)) for call in calls}
        self.names = {call: [tensor_name(tensor) for tensor in own] for call, own in results.items()}
        self.model = self.keras.Model(list(tensors.values()), [tensor for own in results.values() for tensor in own])

    def masked(self, x: Tensor) -> Tensor:
        return self.keras.layers.Masking()(x * np.array([[1], [0], [1]], "float32"))

    def run_eagerly(self) -> None:
        """Finds most of the calls that Keras cannot make, far more cheaply than saving and tracing would."""
        self.keras.models.model_from_json(self.model.to_json())(list(self.inputs.values()))

    def answers(self, file: Path, *, eagerly: bool = False) -> dict[str, Array]:
        """Saves the model, and predicts with what Keras loads from the file."""
        file.parent.mkdir(parents=True, exist_ok=True)
        self.model.save(str(file))
        loaded = self.keras.models.load_model(str(file), compile=False, safe_mode=False)
        loaded.run_eagerly = eagerly
        answers = tf.nest.flatten(loaded.predict_on_batch(list(self.inputs.values())))
        # Keras 2 returns a scalar as a Python number, without its dtype.
        return {
            tensor_name(tensor): np.asarray(x, tensor.dtype.name if self.generation == 2 else None)
            for tensor, x in zip(self.model.outputs, answers, strict=True)
        }

    def write(self, folder: Path, *, eagerly: bool = False, **keys: Any) -> None:
        answers = self.answers(folder / FILES[self.generation], eagerly=eagerly)
        description = {
            "model": FILES[self.generation],
            "inputs": save_arrays(folder, "in", self.model.inputs, list(self.inputs.values())),
            "outputs": save_arrays(folder, "out", self.model.outputs, list(answers.values())),
            "results": self.names,
            "saved_with": f"Keras {self.keras.__version__}",
        }
        write_description(folder, description | keys)


def complaint(action: Callable[[Calls], object], generation: int, calls: Sequence[str]) -> str | None:
    try:
        action(Calls(generation, calls))
    except Exception as error:  # Keras raises every kind.
        return " ".join(f"{type(error).__name__}: {error}".split())[:300]
    return None


def untraceable(generation: int, calls: Sequence[str], file: Path) -> list[str]:
    """The calls that predict() fails on, found by bisection."""
    if not complaint(lambda model: model.answers(file), generation, calls):
        return []
    middle = len(calls) // 2
    return (
        untraceable(generation, calls[:middle], file) + untraceable(generation, calls[middle:], file)
        if middle
        else list(calls)
    )


def write_family(generation: int, calls: Sequence[str], folder: Path) -> None:
    """Calls that Keras can only run eagerly get a case of their own."""
    failing = {call: why for call in calls if (why := complaint(Calls.run_eagerly, generation, [call]))}
    calls = [call for call in calls if call not in failing]
    if complaint(lambda model: model.write(folder, fails_in_keras=failing), generation, calls):
        eager = untraceable(generation, calls, folder / FILES[generation])
        Calls(generation, eager).write(folder.with_name(f"{folder.name}-eagerly"), eagerly=True)
        Calls(generation, [call for call in calls if call not in eager]).write(folder, fails_in_keras=failing)


def keras_functions() -> list[str]:
    ops = KERAS[3].ops
    names = {
        name
        for module in (ops, ops.numpy, ops.nn, ops.linalg)
        for name, _ in inspect.getmembers(module, inspect.isfunction)
    }
    return sorted(names | {f"image.{name}" for name, _ in inspect.getmembers(ops.image, inspect.isfunction)})


def write_calls(folder: Path) -> None:
    for generation in KERAS:
        for family, lines in families(generation).items():
            print(f"Keras {generation}: {family}", file=sys.stderr)
            write_family(generation, expanded(*lines), folder / f"k{generation}-{family}")
    (folder / "keras.ops.json").write_text(json.dumps(keras_functions()))


def write_fixtures(folder: Path) -> None:
    """One model for each generation, with the first call of each function on each line that Keras can make."""
    for generation in KERAS:
        calls: list[str] = []
        for line in chain(*families(generation).values()):
            for _, own in groupby(sorted(expanded(line), key=function_of), function_of):
                calls += islice((call for call in own if not complaint(Calls.run_eagerly, generation, [call])), 1)
        model, file = Calls(generation, calls), folder / f"k{generation}.keras"
        np.savez_compressed(folder / f"k{generation}-outputs.npz", **model.answers(file, eagerly=True))
        np.savez_compressed(folder / f"k{generation}-inputs.npz", **model.inputs)
        compress(file)


def compress(archive: Path) -> None:
    """Keras does not compress its archives, and the architecture is long and repetitive."""
    with zipfile.ZipFile(archive) as stored:
        members = {name: stored.read(name) for name in stored.namelist()}
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as deflated:
        for name, content in members.items():
            deflated.writestr(name, content)


SUITES: dict[str, Callable[[Path], None]] = {"calls": write_calls, "fixtures": write_fixtures}
