"""Writes a case for each line of a list in layers_models/, with whichever Keras is named. Runs on Python 3.7 too.

A line is a Python expression that calls layers on the inputs in INPUTS. The expected outputs are those of `predict`.
A line that this Keras cannot build or run is left out, so one list serves every release.
"""

# ruff: noqa: B905  (Python 3.7's zip has no `strict`.)
from __future__ import annotations

import argparse
import importlib
import inspect
import json
import logging
import os
import shutil
import tempfile
import warnings
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

LISTS = Path(__file__).parent / "layers_models"
BATCH = 2

Array = Any
Values = Any  # A function from a random generator and a shape to an array.


def normal(rng: Any, shape: tuple[int, ...]) -> Array:
    return rng.normal(size=shape)


def integers(low: int, high: int) -> Values:
    return lambda rng, shape: rng.randint(low, high, shape)


def padded(rows: Sequence[Sequence[int]]) -> Values:
    """Tokens from 1 to 8, and 0 where `rows` has it."""
    return lambda rng, shape: rng.randint(1, 9, shape) * np.array(rows)


# Name to shape without the batch, dtype and values.
INPUTS: dict[str, tuple[tuple[int, ...], str, Values]] = {
    "vector": ((4,), "float32", normal),
    "state": ((3,), "float32", normal),
    "doubles": ((4,), "float64", normal),
    "sequence": ((5, 4), "float32", normal),
    "other": ((5, 4), "float32", normal),
    "square": ((4, 4), "float32", normal),
    "image": ((6, 5, 3), "float32", normal),
    "volume": ((4, 5, 3, 2), "float32", normal),
    "film": ((2, 4, 3, 3, 2), "float32", normal),
    "sound": ((200,), "float32", normal),
    "stereo": ((80, 2), "float32", normal),
    "photo": ((18, 20, 3), "float32", integers(0, 256)),
    "pixels": ((6, 5, 3), "uint8", integers(0, 256)),
    "counts": ((5, 4), "int32", integers(-9, 9)),
    "longs": ((5, 4), "int64", integers(-9, 9)),
    "tokens": ((5,), "int32", integers(0, 6)),
    "ids": ((5,), "int32", padded([[1, 1, 1, 0, 0], [0, 1, 0, 1, 1]])),
    "ids2": ((5,), "int32", padded([[1, 0, 1, 1, 0], [0, 1, 1, 1, 0]])),
    "blank": ((5,), "int32", padded([[1, 1, 0, 0, 0], [0, 0, 0, 0, 0]])),
    "mask": ((5,), "bool", padded([[1, 1, 0, 1, 0], [0, 1, 1, 0, 1]])),
    "pairs": ((5, 5), "bool", integers(0, 2)),
}


class Scope(dict):  # type: ignore[type-arg]
    """The names that a line may use. An input is made when it is first named."""

    def __init__(self, keras: Any, tf: Any, rng: Any) -> None:
        super().__init__(layer_classes(keras), keras=keras, tf=tf, np=np, Sequential=keras.Sequential)
        self.update(
            array=lambda *shape: rng.normal(size=shape).astype("float32"),
            constant=lambda *shape: tf.constant(self["array"](*shape)),
            # Four features for each token, masked where the token is 0.
            masked=lambda ids: keras.layers.Embedding(9, 4, mask_zero=True)(ids),
            # A layer whose answer shows which mask it was given.
            reader=lambda x: keras.layers.SimpleRNN(2)(x),
            nested=self.nested,
        )
        self.keras = keras
        self.inputs: dict[str, Any] = {}

    def __missing__(self, name: str) -> Any:
        shape, dtype, _ = INPUTS[name]
        self[name] = self.inputs[name] = self.keras.Input(shape, name=name, dtype=dtype)
        return self[name]

    def nested(self, function: Callable[..., Any], dtype: str = "float32", **shapes: tuple[int, ...]) -> Any:
        inputs = [self.keras.Input(shape, name=name, dtype=dtype) for name, shape in shapes.items()]
        return self.keras.Model(inputs if len(inputs) > 1 else inputs[0], function(*inputs))


def layer_classes(keras: Any) -> dict[str, Any]:
    """By every name that Keras has for them."""
    modules = [keras.layers, getattr(keras.layers, "experimental", None)]
    modules.append(getattr(modules[1], "preprocessing", None))
    members = [member for module in modules if module for member in inspect.getmembers(module, inspect.isclass)]
    return {name: each for name, each in members if issubclass(each, keras.layers.Layer)}


def flattened(result: Any) -> list[Any]:
    return [x for part in result for x in flattened(part)] if isinstance(result, (list, tuple)) else [result]


def tensor_name(tensor: Any) -> str:
    layer, _, index = tensor._keras_history
    return f"{layer.name}:{index}" if index else str(layer.name)


def randomise(model: Any, rng: Any) -> None:
    """Randomises the weights, since defaults such as zero biases would hide a reader's mistakes."""
    # Layer by layer, as standalone Keras orders a model's `weights` and its `get_weights()` differently.
    for layer in model.layers:
        arrays = []
        for weight, array in zip(layer.weights, layer.get_weights()):
            is_positive = any(word in weight.name for word in ("variance", "stddev", "scale"))
            values = rng.uniform(0.5 if is_positive else -0.8, 0.8, array.shape)
            arrays.append(values.astype(array.dtype) if array.dtype.kind == "f" else array)
        layer.set_weights(arrays)
        if type(layer).__name__ == "Normalization" and hasattr(layer, "finalize_state"):
            layer.finalize_state()  # The layer caches its weights, and this refreshes that copy.


class Trial:
    """A model of some lines, with inputs and Keras's answer."""

    def __init__(self, keras: Any, tf: Any, lines: Sequence[str]) -> None:
        keras.backend.clear_session()
        rng = np.random.RandomState(zlib.crc32("".join(lines).encode()))
        scope = Scope(keras, tf, rng)
        # A lambda in a line sees only its globals, so everything but the inputs is passed as a global.
        outputs = flattened([eval(line, dict(scope), scope) for line in lines])
        self.model = keras.Model(list(scope.inputs.values()), outputs)
        randomise(self.model, rng)
        self.inputs = {}
        for name in scope.inputs:
            shape, dtype, values = INPUTS[name]
            self.inputs[name] = values(rng, (BATCH, *shape)).astype(dtype)
        self.outputs = dict(zip(map(tensor_name, outputs), self.predict()))
        self.is_random = not all(map(np.allclose, self.outputs.values(), self.predict()))
        self.description: dict[str, Any] = {
            "code": list(lines),
            "saved_with": f"Keras {getattr(keras, '__version__', tf.__version__)}",
        }

    def predict(self) -> list[Array]:
        return [np.asarray(y) for y in flattened(self.model.predict_on_batch(list(self.inputs.values())))]

    def write(self, folder: Path, file: str, loader: Any = None) -> None:
        """With a loader, the answer is that of the saved file: early releases do not save every setting."""
        folder.mkdir(parents=True)
        self.model.save(str(folder / file))
        if loader is not None:
            self.model = loader(str(folder / file), compile=False)
            self.outputs = dict(zip(self.outputs, self.predict()))
        layers = getattr(self.model, "_flatten_layers", lambda: self.model.layers)()
        is_narrow = any("float16" in line for line in self.description["code"])
        case: dict[str, Any] = {
            "model": file,
            "tolerance": 2e-2 if is_narrow else 1e-4,
            "ops": sorted({type(layer).__name__ for layer in layers}),
            **self.description,
            **({"must_refuse": True} if self.is_random else {}),
        }
        for key, prefix, arrays in (("inputs", "in", self.inputs), ("outputs", "out", self.outputs)):
            case[key] = {name: f"{prefix}_{index}.npy" for index, name in enumerate(arrays)}
            for name, array in arrays.items():
                np.save(folder / case[key][name], array.astype("float32") if array.dtype.name == "bfloat16" else array)
        (folder / "case.json").write_text(json.dumps(case, indent=1) + "\n")


def lines_of(name: str) -> list[str]:
    """A line with <<a|b>> in it stands for one with a and one with b."""
    lines = [line for line in (LISTS / f"{name}.txt").read_text().splitlines() if line and not line.startswith("#")]
    done = []
    while lines:
        line = lines.pop(0)
        before, _, rest = line.partition("<<")
        choices, _, after = rest.partition(">>")
        if rest:
            lines[:0] = [before + choice + after for choice in choices.split("|")]
        else:
            done.append(line)
    return done


def write_list(keras: Any, tf: Any, name: str, files: Sequence[str], together: bool, folder: Path) -> None:
    left_out = {}
    for index, line in enumerate(lines_of(name)):
        # Keras reports what it lacks with all kinds of exception.
        try:
            trial = Trial(keras, tf, [line])
        except Exception as error:
            left_out[line] = f"{type(error).__name__}: {error}"[-300:]
            continue
        for file in () if together else files:
            place = folder / f"{index:03}-{line.split('(')[0]}-{file.split('.')[-1]}"
            try:
                trial.write(place, file)
            except Exception as error:
                left_out[f"{line} as {file}"] = f"{type(error).__name__}: {error}"[-300:]
                shutil.rmtree(place)
    if together:
        lines = [line for line in lines_of(name) if line not in left_out]
        Trial(keras, tf, lines).write(folder, files[0], keras.models.load_model)
        return
    classes = sorted({each.__name__ for each in layer_classes(keras).values()})
    (folder / "survey.json").write_text(json.dumps({"classes": classes, "left_out": left_out}, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", help="LIST-LIBRARY, as in classes-keras, habits-tf_keras or releases-tf.keras")
    parser.add_argument("folder", type=Path, help="a new folder, which appears once the suite is complete")
    parser.add_argument("--files", nargs="+", default=["model.keras", "model.h5"], help="save each model as these")
    parser.add_argument("--together", action="store_true", help="write one case that has every line")
    arguments = parser.parse_args()
    name, library = arguments.suite.split("-")

    # TensorFlow's oneDNN kernels vary with the CPU. Parts of tf-keras refer to themselves as tf.keras.
    os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3", KERAS_BACKEND="tensorflow")
    os.environ["TF_USE_LEGACY_KERAS"] = str(int(library == "tf_keras"))
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    tf = importlib.import_module("tensorflow")
    keras = tf.keras if library == "tf.keras" else importlib.import_module(library)

    arguments.folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.folder.parent) as scratch:
        unfinished = Path(scratch) / "cases"
        write_list(keras, tf, name, arguments.files, arguments.together, unfinished)
        unfinished.rename(arguments.folder)


if __name__ == "__main__":
    main()
