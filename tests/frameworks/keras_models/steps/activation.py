"""Every activation function by name, the activation layers, and layers that do nothing at inference."""

from functools import partial

from ..draw import KERAS, Draw, Layer, Shape, Tensor
from .step import IMAGE, SEQUENCE, block, layer

# No layer can use these by name: threshold needs more arguments, and Keras mistakes the shape that glu gives.
NOT_BY_NAME = {"deserialize", "get", "serialize", "threshold", "glu"}


def names(generation: int) -> set[str]:
    return {name for name in dir(KERAS[generation].activations) if not name.startswith("_")} - NOT_BY_NAME


def by_name(name: str, draw: Draw, x: Tensor) -> Tensor:
    # The scale takes the values past every breakpoint, such as relu6's at 6.
    x = draw.layers.Rescaling(1.0 if name == "exponential" else 4.0)(x)
    if draw.chance():
        return draw.layers.Dense(5, activation=name)(x)
    return draw.layers.Activation(name)(x)


def leaky_relu(draw: Draw, _: Shape) -> Layer:
    return draw.layers.LeakyReLU(*draw.pick((), (draw.real(0.05, 0.6),), (1.5,)))


def prelu(draw: Draw, shape: Shape) -> Layer:
    return draw.layers.PReLU(shared_axes=draw.pick(None, draw.axes(len(shape)), list(range(1, len(shape) - 1))))


def noise(draw: Draw, x: Tensor) -> Tensor:
    for name in ("Dropout", "GaussianNoise", "GaussianDropout", "AlphaDropout"):
        x = getattr(draw.layers, name)(0.4)(x)
    return draw.layers.Identity()(draw.layers.ActivityRegularization(l1=0.1)(x))


def spatial_dropout(draw: Draw, shape: Shape) -> Layer:
    return getattr(draw.layers, f"SpatialDropout{len(shape) - 2}D")(0.4)


STEPS = [
    *(
        block(f"activation-{name}", partial(by_name, name), only=None if name in names(2) else 3)
        for name in sorted(names(3))
    ),
    layer("relu", lambda draw, _: draw.layers.ReLU()),
    layer("relu-capped", lambda draw, _: draw.layers.ReLU(max_value=draw.real(0.3, 1))),
    layer("relu-threshold", lambda draw, _: draw.layers.ReLU(threshold=0.3)),
    layer("relu-sloped", lambda draw, _: draw.layers.ReLU(negative_slope=0.2)),
    layer("relu-every-option", lambda draw, _: draw.layers.ReLU(max_value=0.9, negative_slope=0.2, threshold=0.3)),
    layer("leaky-relu", leaky_relu, repeats=2),
    layer("prelu", prelu, repeats=3),
    layer("elu", lambda draw, _: draw.layers.ELU(draw.real(0.3, 2))),
    layer("thresholded-relu", lambda draw, _: draw.layers.ThresholdedReLU(draw.real(0.1, 0.5)), only=2),
    layer("softmax", lambda draw, shape: draw.layers.Softmax(draw.axis(len(shape))), repeats=2),
    layer("softmax-two-axes", lambda draw, _: draw.layers.Softmax(draw.pick([1, 2], [1, 3])), IMAGE),
    block("noise", noise),
    layer("spatial-dropout-1d", spatial_dropout, SEQUENCE),
    layer("spatial-dropout-2d", spatial_dropout, IMAGE),
    layer("spatial-dropout-3d", spatial_dropout, (5,)),
]
