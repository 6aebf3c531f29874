"""Keras models as SavedModels, through Keras 2's `save` and Keras 3's `export`, and frozen."""

import contextlib
import io
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from keras_models.case import UnfitError, distance, telling_outputs
from keras_models.draw import Draw, Sample
from keras_models.weights import all_layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from .case import describe, record

ATTEMPTS = 8


def export(sample: Sample, folder: Path) -> None:
    if sample.generation == 2:
        sample.model.save(str(folder), save_format="tf")
        return
    with contextlib.redirect_stdout(io.StringIO()):
        sample.model.export(str(folder))


def write(sample: Sample, folder: Path, rng: np.random.Generator) -> None:
    """Writes `folder`-saved and `folder`-frozen. The expected outputs are those of the loaded signature."""
    if sample.generation == 3 and any(type(layer).__name__ == "RandomFlip" for layer in all_layers(sample.model)):
        raise UnfitError("the signature flips at random, and agrees only by chance")
    batch = int(rng.integers(1, 4))
    arrays = sample.inputs(rng, batch)
    from_keras = telling_outputs(sample, arrays, other=sample.inputs(rng, batch))
    saved, frozen = (folder.with_name(f"{folder.name}-{kind}") for kind in ("saved", "frozen"))
    export(sample, saved / "model")
    loaded = tf.saved_model.load(str(saved / "model"))
    signature = loaded.signatures["serving_default"]
    names = [tensor.name.split(":")[0] for tensor in sample.model.inputs]
    if sorted(names) != sorted(signature.structured_input_signature[1]):
        raise UnfitError("the signature renames the inputs")
    inputs = dict(sorted(zip(names, arrays, strict=True)))
    # Where TensorFlow has no CPU kernel, as for channels-first, the answer is the one that Keras got through XLA.
    try:
        results = signature(**{name: tf.constant(array) for name, array in inputs.items()})
        outputs = {key: results[key].numpy() for key in sorted(results)}
    except (tf.errors.UnimplementedError, tf.errors.InvalidArgumentError):
        if len(from_keras) != 1:
            raise
        outputs = dict.fromkeys(signature.structured_outputs, from_keras[0])
    if len(outputs) == 1 and distance(next(iter(outputs.values())), from_keras[0]) > sample.tolerance:
        raise UnfitError("the signature gives another answer than Keras")
    describe(saved, "model", record(saved, inputs, outputs), sample.tolerance)

    # Keras 3 gets Switch and Merge nodes, and Keras 2 keeps its functions.
    try:
        function = convert_variables_to_constants_v2(signature, lower_control_flow=sample.generation == 3)
    except ValueError:
        return  # TensorFlow cannot freeze a model that writes a variable, such as the seed of a dropout.
    tf.io.write_graph(function.graph.as_graph_def(), str(frozen), "model.pb", as_text=False)
    ends = dict(zip((tensor.op.name for tensor in function.outputs), outputs.values(), strict=True))
    describe(frozen, "model.pb", record(frozen, inputs, ends) | {"select_outputs": True}, sample.tolerance)


def write_first_fit(generation: int, name: str, builder: Callable[[Draw], Sample], folder: Path) -> None:
    """Draws models until one is a useful test that Keras builds, runs and exports.

    Some steps never are: Keras 3 exports its augmentation layers switched on.
    """
    reasons = set()
    for attempt in range(ATTEMPTS):
        draw = Draw(generation, f"{generation} {name} {attempt}")
        try:
            write(builder(draw), folder, draw.rng)
            return
        except Exception as error:
            reasons.add(f"{type(error).__name__}: {error}"[:400])
            for unfinished in folder.parent.glob(f"{folder.name}-[sf]*"):
                shutil.rmtree(unfinished)
    print(f"{name} is left out, since all {ATTEMPTS} draws failed:", *sorted(reasons), sep="\n", file=sys.stderr)
