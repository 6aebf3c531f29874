"""One or two members of every family in keras.applications, with random weights."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from .case import UnfitError, write_case
from .draw import KERAS, Array, Draw, Sample
from .weights import all_layers, calibrate, randomise

# Each application, with the file format to save it in under Keras 2 and under Keras 3.
MEMBERS = {
    "ConvNeXtTiny": ("h5", "archive"),
    "DenseNet121": ("archive", "h5"),
    "EfficientNetB0": ("h5", "archive"),
    "EfficientNetV2B0": ("archive", "h5"),
    "InceptionResNetV2": ("h5", "archive"),
    "InceptionV3": ("json-legacy", "json"),
    "MobileNet": ("json", "h5"),
    "MobileNetV2": ("h5", "archive"),
    "MobileNetV3Large": ("archive", "json"),
    "MobileNetV3Small": ("h5", "archive"),
    "NASNetMobile": ("h5", "archive"),
    "RegNetX002": ("h5", ""),
    "RegNetY004": ("archive", ""),
    "ResNet50": ("h5", "archive"),
    "ResNet50V2": ("archive", "h5"),
    "ResNetRS50": ("h5", ""),
    "VGG16": ("h5", "archive"),
    "Xception": ("h5", "archive"),
}


def picture(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Noise over a tint, within -1..1. Without the tint, global pooling would make all pictures alike."""
    return rng.uniform(-0.5, 0.5, shape) + rng.uniform(-0.5, 0.5, (shape[0], 1, 1, shape[-1]))


def byte_picture(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return 127.5 * (picture(rng, shape) + 1)


def build(generation: int, member: str) -> Sample:
    draw = Draw(generation, member)
    # One side is odd and one even, as they are padded differently. The Inceptions need 75 pixels or more.
    shape = (83, 110, 3) if "ception" in member else (67, 96, 3)
    make = getattr(draw.keras.applications, member)
    model = make(weights=None, input_shape=shape, classes=37, classifier_activation=None)
    randomise(model, draw.rng, gain=2**0.5)
    takes_bytes = any(type(layer).__name__ in ("Rescaling", "Normalization") for layer in all_layers(model))
    sample = Sample(generation, model, [byte_picture if takes_bytes else picture])
    calibrate(sample, draw.rng)
    return sample


def cases(generation: int) -> Iterator[str]:
    return (member for member in MEMBERS if hasattr(KERAS[generation].applications, member))


def with_fit_inputs(write_with: Callable[[np.random.Generator], None]) -> None:
    """Tries a few inputs, because whether the answer is stable under rounding can depend on the CPU."""
    *first_seeds, last_seed = range(8)
    for seed in first_seeds:
        with contextlib.suppress(UnfitError):
            return write_with(np.random.default_rng(seed))
    return write_with(np.random.default_rng(last_seed))


def write(generation: int, member: str, folder: Path) -> None:
    container = MEMBERS[member][generation - 2]
    # Keras cannot load some of these files unless it is handed the application's own layer classes.
    with_fit_inputs(partial(write_case, folder, build(generation, member), container, reload=False))
