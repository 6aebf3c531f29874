"""Saves a model with inputs and Keras's outputs as a case folder."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .draw import KERAS, Array, Model, Sample, Tensor
from .weights import all_layers

# For each way of saving (a container): the model's file, and the weights' file if there is one.
CONTAINERS: dict[str, dict[str, str]] = {
    "h5": {"model": "model.h5"},
    "archive": {"model": "model.keras"},
    "json": {"model": "model.json", "weights": "model.weights.h5"},
    "json-legacy": {"model": "model.json", "weights": "weights.h5"},
}
CONTAINERS_OF = {2: ("h5", "archive", "json", "json-legacy"), 3: ("h5", "archive", "json")}


class UnfitError(Exception):
    """The model would make a poor test."""


def save(model: Model, container: str, folder: Path) -> None:
    files = CONTAINERS[container]
    if "weights" in files:
        (folder / files["model"]).write_text(model.to_json())
        model.save_weights(str(folder / files["weights"]))
    else:
        model.save(str(folder / files["model"]))


def load(generation: int, container: str, folder: Path) -> Model:
    keras, files = KERAS[generation], CONTAINERS[container]
    forgotten = {"SpectralNormalization": keras.layers.SpectralNormalization}  # Keras 2's loader lacks this one.
    if "weights" not in files:
        return keras.models.load_model(str(folder / files["model"]), forgotten, compile=False)
    model = keras.models.model_from_json((folder / files["model"]).read_text(), forgotten)
    model.load_weights(str(folder / files["weights"]))
    return model


def tensor_name(tensor: Tensor) -> str:
    layer, _, index = tensor._keras_history
    return f"{layer.name}:{index}" if index else str(layer.name)


def distance(got: Array, expected: Array) -> float:
    """The largest error as a share of the largest expected value."""
    wanted = expected.astype(float)
    return float(np.abs(got.astype(float) - wanted).max() / max(1e-6, np.abs(wanted).max()))


def jitter(array: Array, rng: np.random.Generator) -> Array:
    """Adds noise the size of a few roundings. Whole numbers are left alone: they may be tokens or padding."""
    noisy = array * (1 + rng.uniform(-1e-6, 1e-6, array.shape))
    return np.where(array == np.round(array.astype(float)), array, noisy).astype(array.dtype)


def telling_outputs(sample: Sample, inputs: Sequence[Array], other: Sequence[Array]) -> list[Array]:
    """Keras's answer to `inputs`, if it is finite, stable under rounding and far from its answer to `other`."""
    rng = np.random.default_rng(0)
    outputs = sample.predict(inputs)
    near, far = sample.predict([jitter(array, rng) for array in inputs]), sample.predict(other)
    for tensor, output, close, distant in zip(sample.model.outputs, outputs, near, far, strict=True):
        declared = tuple(size or actual for size, actual in zip(tensor.shape, output.shape, strict=True))
        if declared != output.shape:
            raise UnfitError(f"Keras declares the shape {tensor.shape} but computes {output.shape}")
        if not output.size or not np.isfinite(output.astype(float)).all():
            raise UnfitError("an output is empty or not finite")
        if (error := distance(close, output)) > sample.tolerance / 5:
            raise UnfitError(f"rounding the input moves an output by {error:.1e}")
        if (gap := distance(distant, output)) < 100 * sample.tolerance:
            raise UnfitError(f"two inputs give answers only {gap:.1e} apart")
    return outputs


def save_arrays(folder: Path, prefix: str, tensors: Sequence[Tensor], arrays: Sequence[Array]) -> dict[str, str]:
    files = {tensor_name(tensor): f"{prefix}_{index}.npy" for index, tensor in enumerate(tensors)}
    for file, array in zip(files.values(), arrays, strict=True):
        np.save(folder / file, np.ascontiguousarray(array).reshape(array.shape))
    return files


def describe(sample: Sample, container: str) -> dict[str, Any]:
    """The keys of case.json that do not depend on data."""
    return {
        **CONTAINERS[container],
        "tolerance": sample.tolerance,
        "ops": sorted({type(layer).__name__ for layer in all_layers(sample.model)} - {"InputLayer"}),
        "saved_with": f"Keras {KERAS[sample.generation].__version__}",
    }


def write_description(folder: Path, description: dict[str, Any]) -> None:
    (folder / "case.json").write_text(json.dumps(description, indent=1) + "\n")


def write_case(
    folder: Path, sample: Sample, container: str, rng: np.random.Generator, *, reload: bool = True, **keys: Any
) -> None:
    """Fills `folder`. With `reload`, Keras must get the same answer from the file: some settings are not saved."""
    batch = int(rng.integers(1, 4))
    inputs = sample.inputs(rng, batch)
    outputs = telling_outputs(sample, inputs, other=sample.inputs(rng, batch))
    folder.mkdir(parents=True, exist_ok=True)
    save(sample.model, container, folder)
    if reload:
        loaded = replace(sample, model=load(sample.generation, container, folder))
        for got, output in zip(loaded.predict(inputs), outputs, strict=True):
            if got.dtype != output.dtype or got.shape != output.shape or distance(got, output) > 1e-6:
                raise UnfitError("Keras gets another answer from the saved file")
    files = {
        "inputs": save_arrays(folder, "in", sample.model.inputs, inputs),
        "outputs": save_arrays(folder, "out", sample.model.outputs, outputs),
    }
    write_description(folder, describe(sample, container) | files | keys)
