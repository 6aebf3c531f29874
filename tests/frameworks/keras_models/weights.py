"""Random weights. The defaults (zero biases, unit variances) would hide a reader's mistakes."""

import math
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np

from .draw import KERAS, Array, Layer, Model, Sample


def all_layers(model: Model) -> Iterator[Layer]:
    """The layers of a model, with those inside nested models and wrappers."""
    yield from model._flatten_layers(include_self=False)


def random_weight(rng: np.random.Generator, name: str, shape: tuple[int, ...], gain: float) -> Array:
    role = name.rsplit("/", 1)[-1]
    if any(word in role for word in ("bias", "beta", "mean", "alpha")):
        return rng.normal(0, 0.3, shape)
    if len(shape) < 2 or any(word in role for word in ("gamma", "variance", "scale")):
        return rng.uniform(0.5, 1.5, shape)
    if "embeddings" in role:
        return rng.normal(0, 1, shape)
    fan_in = math.prod(shape[:-2] if "depthwise" in name and "pointwise" not in role else shape[:-1])
    return rng.normal(0, gain / math.sqrt(fan_in), shape)


def randomise(model: Model, rng: np.random.Generator, gain: float = 1.0) -> None:
    for weight in model.weights:
        current = weight.numpy()
        if current.dtype.kind not in "iub":
            name = getattr(weight, "path", weight.name)
            weight.assign(random_weight(rng, name, current.shape, gain).astype(current.dtype))
    for layer in all_layers(model):
        if type(layer).__name__ == "Normalization":
            layer.finalize_state()  # The layer caches its weights, and this refreshes that copy.


def calibrate(sample: Sample, rng: np.random.Generator) -> None:
    """Moves each batch norm's statistics near those of its input, so that activations neither vanish nor explode."""
    batch_norm = KERAS[sample.generation].layers.BatchNormalization
    plain_call = batch_norm.call

    def calibrating_call(layer: Layer, inputs: Any, **_: Any) -> Any:
        rows = inputs.numpy().reshape(-1, inputs.shape[-1])
        mean, variance = rows.mean(axis=0), rows.var(axis=0)
        # With exact statistics a random deep net is chaotic: it amplifies rounding errors past any tolerance.
        variance = (variance + variance.mean() + 1e-3) * rng.uniform(0.7, 1.3, mean.shape)
        layer.moving_mean.assign(mean * rng.uniform(0.5, 0.9, mean.shape))
        layer.moving_variance.assign(variance)
        return plain_call(layer, inputs, training=False)

    with mock.patch.object(batch_norm, "call", calibrating_call):
        sample.predict(sample.inputs(rng, batch=8))
