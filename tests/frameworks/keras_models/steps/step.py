"""A step is a piece of a model: one layer or a few, with randomly drawn options."""

from collections.abc import Callable
from dataclasses import dataclass

from ..draw import Draw, Layer, Shape, Tensor

# Ranks count the batch axis.
ANY_RANK = (2, 3, 4)
SEQUENCE = (3,)
IMAGE = (4,)


@dataclass(frozen=True)
class Step:
    """`apply` returns a tensor, or a list of tensors that must become outputs of the model."""

    name: str
    apply: Callable[[Draw, Tensor], Tensor]
    ranks: tuple[int, ...]  # Empty for a step that makes its own inputs.
    only: int | None  # The major version of Keras, if only one has this step.
    repeats: int  # How many random models are built around it.

    def exists_in(self, generation: int) -> bool:
        return self.only in (None, generation)


def block(
    name: str,
    apply: Callable[[Draw, Tensor], Tensor],
    ranks: tuple[int, ...] = ANY_RANK,
    *,
    only: int | None = None,
    repeats: int = 1,
) -> Step:
    """Layers or operators applied to a given tensor."""
    return Step(name, apply, ranks, only, repeats)


def layer(
    name: str,
    make: Callable[[Draw, Shape], Layer],
    ranks: tuple[int, ...] = ANY_RANK,
    *,
    only: int | None = None,
    repeats: int = 1,
) -> Step:
    """One layer, made for the shape of the tensor that it will get."""
    return Step(name, lambda draw, x: make(draw, tuple(x.shape))(x), ranks, only, repeats)


def graph(name: str, build: Callable[[Draw], Tensor], *, only: int | None = None, repeats: int = 1) -> Step:
    """Layers that need inputs of their own, such as tokens. Nothing is put before or after them."""
    return Step(name, lambda draw, _: build(draw), (), only, repeats)
