"""The small committed cases. Each runs several steps in parallel, so a wrong output identifies its step."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .case import CONTAINERS_OF
from .draw import Draw, Sample
from .random_models import as_list, assemble, with_random_weights, write_first_fit
from .steps import REQUIRED, activation
from .steps.step import Step

SHAPES = {2: (5,), 3: (7, 4), 4: (6, 5, 4), 5: (4, 5, 3, 2), 6: (3, 2, 4, 3, 2)}

# Each case's steps (see steps/step.py). Keras 2 and Keras 3 each leave out the steps that they lack.
FANS = {
    "dense": "dense einsum-split-heads einsum-join-heads einsum-ellipsis embedding-int64",
    "activation-layers": "relu-every-option leaky-relu prelu elu thresholded-relu softmax softmax-two-axes",
    "convolution": "conv1d-causal conv2d-strided conv2d-dilated conv2d-grouped conv2d-channels-first conv3d",
    "separable": "depthwise1d depthwise2d separable1d separable2d locally-connected1d locally-connected2d",
    "transposed": "transposed1d transposed2d transposed1d-output-padding transposed2d-dilated transposed3d",
    "pooling": "max-pool1d-same max-pool2d-valid max-pool3d-same average-pool1d-valid average-pool2d-same "
    "average-pool3d-same global-max-pool1d global-average-pool2d adaptive-average-pool2d adaptive-max-pool1d",
    "normalization": "batch-norm-inner-axis layer-norm-axes rms-norm group-norm unit-norm normalization "
    "normalization-inverted rescaling-per-channel",
    "reshaping": "flatten-channels-first reshape permute repeat-vector zero-padding2d cropping1d cropping3d "
    "upsampling1d spatial-dropout-1d",
    "image": "resizing-bicubic resizing-nearest resizing-cropped upsampling2d-bilinear center-crop random-crop",
    "merging": "subtract average maximum minimum merge-lower-rank concatenate dot-cosine dot-across",
    "recurrent": "lstm-backwards gru-defaults gru-reset-before simplernn lstm-state",
    "wrappers": "bidirectional-concat bidirectional-apart stacked-cells distributed-conv",
    "conv-lstm": "conv-lstm1d conv-lstm2d conv-lstm3d",
    "attention": "dot-attention-across additive-attention-causal concat-attention multi-head-causal",
    "attention-masks": "masked-multi-head grouped-query masked-dot-attention",
    "masks": "masked-state masked-bidirectional-sequence mask-through-conv masks-add",
    "nested": "shared-functional heads",
    "operators": "operator-scalars operator-slices-backwards operator-indices operator-reductions operator-matmul",
    "float16": "precision-float16",
    "float64": "precision-float64",
}


def fan(steps: Sequence[Step], draw: Draw) -> Sample:
    inputs = {rank: draw.input(SHAPES[rank]) for rank in sorted({step.ranks[0] for step in steps if step.ranks})}
    results = [step.apply(draw, inputs[step.ranks[0]] if step.ranks else None) for step in steps]
    return assemble(draw, [tensor for result in results for tensor in as_list(result)])


def activations(draw: Draw) -> Sample:
    x = draw.input((12,), lambda rng, shape: rng.normal(0, 4, shape))
    return assemble(
        draw, [draw.layers.Activation(name, name=name)(x) for name in sorted(activation.names(draw.generation))]
    )


def classifier(draw: Draw) -> Sample:
    layers = draw.layers
    model = draw.keras.Sequential(
        [
            draw.input((None, None, 3)),
            layers.RandomFlip(),
            layers.Conv2D(4, (3, 2), strides=2, padding="same", use_bias=False),
            layers.BatchNormalization(),
            layers.ReLU(6.0),
            layers.GlobalAveragePooling2D(),
            layers.Dropout(0.5),
            layers.Dense(3, activation="softmax"),
        ]
    )
    return with_random_weights(draw, model)


def write(generation: int, folder: Path) -> None:
    steps = {step.name: step for step in REQUIRED}
    containers = CONTAINERS_OF[generation]
    for index, (name, members) in enumerate(FANS.items()):
        present = [steps[member] for member in members.split() if steps[member].exists_in(generation)]
        # Keras 3 cannot load masks or operators from HDF5.
        needs_archive = generation == 3 and ("mask" in name or name == "operators")
        container = "archive" if needs_archive else containers[index % len(containers)]
        write_first_fit(generation, name, partial(fan, present), folder / f"k{generation}-{name}", [container])
    write_first_fit(generation, "activations", activations, folder / f"k{generation}-activations", ["h5"])
    for container in containers:
        write_first_fit(
            generation, container, classifier, folder / f"k{generation}-sequential-{container}", [container]
        )
