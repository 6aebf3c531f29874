"""Dense layers and their training options. bindings/train.cpp reads these classes by their names and fields."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class ScaledUniform:
    """Uniform in plus or minus sqrt(numerator / inputs). A numerator of 6 is He's initialiser."""

    numerator: float = 1


@dataclass(frozen=True)
class Uniform:
    low: float = -0.05
    high: float = 0.05


@dataclass(frozen=True)
class Normal:
    mean: float = 0
    deviation: float = 0.05


@dataclass(frozen=True)
class Adam:
    learning_rate: float = 0.001
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-7


@dataclass(frozen=True)
class SGD:
    learning_rate: float = 0.01
    momentum: float = 0
    nesterov: bool = False


@dataclass(frozen=True)
class Adagrad:
    learning_rate: float = 0.001
    initial_accumulator: float = 0.1
    epsilon: float = 1e-7


Optimizer = Adam | SGD | Adagrad


@dataclass(frozen=True)
class Clip:
    """The forward pass uses a copy of the values, clipped to these bounds. A clipped value gets no data gradient."""

    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True)
class Parameter:
    """How a layer's weight, or its bias, is initialised, regularised and updated.

    Attributes:
        initializer: Seeded random values, one number for every element, or an array of the stored shape.
        optimizer: By default, the trainer's. A learning rate of 0 freezes the values.
        l1: Adds l1 * sum(|w|) to the loss.
        l2: Adds l2 * sum(w * w) to the loss.
    """

    initializer: ScaledUniform | Uniform | Normal | ArrayLike = field(default_factory=ScaledUniform)
    _: KW_ONLY
    optimizer: Optimizer | None = None
    l1: float = 0
    l2: float = 0
    clip: Clip | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.clip, Clip | None):
            raise TypeError(f"clip is a netlift.Clip, not {self.clip!r}")


@dataclass(frozen=True)
class SampledSoftmax:
    """Computes the loss over the true classes and `samples` random others, instead of over all classes.

    "log_uniform" suits classes that are numbered from the commonest down, as words often are.
    """

    samples: int
    distribution: Literal["uniform", "log_uniform"] = "uniform"

    def __post_init__(self) -> None:
        if self.distribution not in ("uniform", "log_uniform"):
            raise ValueError(f'distribution is "uniform" or "log_uniform", not {self.distribution!r}')


@dataclass(frozen=True)
class Dense:
    """activation(x * weight + bias)

    Attributes:
        activation: Keras's name, such as "relu", "gelu" or "softmax".
        name: The name of the layer and of its output. By default "dense", "dense_1" and so on.
        axis: The axes from this one on are flattened into the layer's inputs, and the earlier ones stay.
        transposed: The weight is stored as [inputs, outputs], as in Keras, instead of [outputs, inputs].
        max_elements: The most elements in one weight matrix. A larger layer is split along its outputs.
        bias: None for no bias.
        sampled_softmax: Only for a last layer with a softmax and the cross-entropy loss.
    """

    outputs: int
    activation: str = "linear"
    _: KW_ONLY
    name: str = ""
    axis: int = 1
    transposed: bool = False
    max_elements: int | None = None
    weight: Parameter = field(default_factory=Parameter)
    bias: Parameter | None = field(default_factory=Parameter)
    sampled_softmax: SampledSoftmax | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.weight, Parameter) or not isinstance(self.bias, Parameter | None):
            raise TypeError("weight and bias are each a netlift.Parameter, and bias may be None")
        if not isinstance(self.sampled_softmax, SampledSoftmax | None):
            raise TypeError(f"sampled_softmax is a netlift.SampledSoftmax, not {self.sampled_softmax!r}")


class DenseValues(NamedTuple):
    """A layer's weight and bias, or their gradients, in the stored layout. A split layer's parts are joined."""

    weight: NDArray[np.float32]
    bias: NDArray[np.float32] | None
