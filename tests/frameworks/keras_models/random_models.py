"""Seeded random models, each built around one step and named after it."""

import shutil
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from .case import CONTAINERS_OF, UnfitError, write_case
from .draw import Draw, Model, Sample, Tensor
from .steps import convolution, dense, normalization, pooling, reshaping
from .steps.step import Step, layer
from .weights import all_layers, randomise

Builder: TypeAlias = Callable[[Draw], Sample]

ATTEMPTS = 30

# Keras rounds every layer's result to float16, which alone is an error of 5e-4; netlift's arithmetic is float32.
FLOAT16_TOLERANCE = 5e-3

# What goes before and after the step under test: common layers, which a rewrite may fuse with it.
NEIGHBOURS = [
    dense.PLAIN_DENSE,
    normalization.PLAIN_BATCH_NORM,
    layer("activation", lambda draw, _: draw.layers.Activation(draw.pick("relu", "tanh", "swish")), (2, 3, 4, 5)),
    layer("convolution", convolution.keeping_size, (3, 4, 5)),
]
HEADS = [
    layer("flatten", lambda draw, _: draw.layers.Flatten(), (3, 4, 5)),
    layer("pooling", lambda draw, shape: pooling.whole("Average", draw, shape), (3, 4)),
    layer("permute", reshaping.permute, (3, 4)),
]


def perhaps(steps: Sequence[Step], probability: float, draw: Draw, x: Tensor) -> Tensor:
    fitting = [step for step in steps if len(x.shape) in step.ranks and x.dtype == "float32"]
    return draw.pick(*fitting).apply(draw, x) if fitting and draw.chance(probability) else x


def random_input(draw: Draw, rank: int) -> Tensor:
    *sides, channels = draw.sizes(rank)
    is_free = draw.chance(0.3)
    return draw.input([*(None if is_free and draw.chance(0.8) else side for side in sides), channels])


def as_list(result: Tensor) -> list[Tensor]:
    return list(result) if isinstance(result, list | tuple) else [result]


def is_chain(model: Model) -> bool:
    """Whether a Sequential can hold the same layers."""
    return (
        len(model.inputs) == len(model.outputs) == 1
        and all(len(each._inbound_nodes) == 1 and "OpLambda" not in type(each).__name__ for each in model.layers)
        and all(after.input is before.output for before, after in pairwise(model.layers))
        and model.layers[-1].output is model.outputs[0]
    )


def with_random_weights(draw: Draw, model: Model) -> Sample:
    randomise(model, draw.rng)
    in_float16 = any(each.compute_dtype == "float16" for each in all_layers(model))
    return Sample(draw.generation, model, draw.values, FLOAT16_TOLERANCE if in_float16 else 1e-4)


def assemble(draw: Draw, outputs: Sequence[Tensor]) -> Sample:
    """Makes a model of the inputs drawn so far and `outputs`, with random weights."""
    model = draw.keras.Model(*(ends[0] if len(ends) == 1 else list(ends) for ends in (draw.inputs, outputs)))
    if draw.chance() and is_chain(model):
        start = draw.keras.Input(model.input_shape[1:], model.input_shape[0], dtype=model.inputs[0].dtype)
        model = draw.keras.Sequential([start, *model.layers[1:]])
    return with_random_weights(draw, model)


def build(step: Step, draw: Draw) -> Sample:
    if not step.ranks:
        return assemble(draw, as_list(step.apply(draw, None)))
    x = perhaps(NEIGHBOURS, 0.5, draw, random_input(draw, draw.pick(*step.ranks)))
    outputs = as_list(step.apply(draw, x))
    if len(outputs) == 1:
        outputs = [perhaps(HEADS, 0.2, draw, perhaps(NEIGHBOURS, 0.6, draw, outputs[0]))]
    return assemble(draw, outputs)


def cases(steps: Sequence[Step], generation: int) -> dict[str, Step]:
    return {
        f"{step.name}-{repeat + 1}": step
        for step in steps
        if step.exists_in(generation)
        for repeat in range(step.repeats)
    }


def write_first_fit(generation: int, name: str, builder: Builder, folder: Path, containers: Sequence[str] = ()) -> None:
    """Draws models until one is a useful test that Keras builds, runs, saves and loads.

    Many draws are not: a window outgrows its input, a layer needs a size that is free, TensorFlow has no such CPU
    kernel, or the container cannot hold the layer. Keras reports these with all kinds of exception.
    """
    reasons = set()
    for attempt in range(ATTEMPTS):
        draw = Draw(generation, f"{generation} {name} {attempt}")
        try:
            sample = builder(draw)
            write_case(folder, sample, draw.pick(*containers or CONTAINERS_OF[generation]), draw.rng)
            return
        except Exception as error:
            reasons.add(f"{type(error).__name__}: {error}"[:400])
            shutil.rmtree(folder, ignore_errors=True)
    raise UnfitError(f"{name}: all {ATTEMPTS} draws failed:\n" + "\n".join(sorted(reasons)))
