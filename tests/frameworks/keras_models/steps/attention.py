"""The attention layers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..draw import Array, Draw, Layer, Tensor
from .step import IMAGE, SEQUENCE, block


def multi_head(draw: Draw, **fixed: Any) -> Layer:
    options = {"value_dim": draw.pick(None, 2, 5), "use_bias": draw.chance(0.8), "dropout": draw.pick(0, 0.2)}
    return draw.layers.MultiHeadAttention(draw.integer(1, 3), draw.integer(2, 4), **options, **fixed)


def grouped_query(draw: Draw, **fixed: Any) -> Layer:
    heads = draw.pick((4, 2), (6, 2), (3, 1))
    return draw.layers.GroupQueryAttention(draw.integer(2, 3), *heads, use_bias=draw.chance(0.8), **fixed)


def dot_product(draw: Draw, score_mode: str = "dot") -> Layer:
    return draw.layers.Attention(use_scale=draw.chance(0.7), score_mode=score_mode)


def additive(draw: Draw) -> Layer:
    return draw.layers.AdditiveAttention(use_scale=draw.chance(0.7))


def attend(attention: Layer, *tensors: Tensor, **arguments: Any) -> Tensor:
    """Calls either kind of attention layer on a query, a value and perhaps a key."""
    takes_list = type(attention).__name__ in ("Attention", "AdditiveAttention")
    return attention(list(tensors), **arguments) if takes_list else attention(*tensors, **arguments)


def on_itself(make: Callable[[Draw], Layer], draw: Draw, x: Tensor, **arguments: Any) -> Tensor:
    return attend(make(draw), x, x, **arguments)


def across(make: Callable[[Draw], Layer], draw: Draw, x: Tensor) -> Tensor:
    value, key = draw.input((3, x.shape[-1])), draw.input((3, x.shape[-1]))
    return list(attend(make(draw), x, value, key, return_attention_scores=True))


def some_allowed(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    allowed = rng.random(shape) < 0.6
    allowed[..., 0] = True
    return allowed


def given_mask(make: Callable[[Draw], Layer], draw: Draw, x: Tensor) -> Tensor:
    mask = draw.input((x.shape[1], 5), some_allowed, dtype="bool")
    return make(draw)(x, draw.input((5, x.shape[-1])), attention_mask=mask)


def transformer(draw: Draw, x: Tensor) -> Tensor:
    layers = draw.layers
    x = layers.LayerNormalization()(layers.Add()([x, multi_head(draw)(query=x, value=x, key=x)]))
    hidden = layers.Dense(x.shape[-1])(layers.Dense(8, activation="gelu")(x))
    return layers.LayerNormalization()(layers.Add()([x, hidden]))


# Name, constructor, and Keras's major version if only one has the layer.
KINDS: list[tuple[str, Callable[[Draw], Layer], int | None]] = [
    ("dot-attention", dot_product, None),
    ("additive-attention", additive, None),
    ("multi-head", multi_head, None),
    ("grouped-query", grouped_query, 3),
]

STEPS = [
    *(
        step
        for name, make, only in KINDS
        for step in (
            block(name, partial(on_itself, make), SEQUENCE, only=only),
            block(f"{name}-causal", partial(on_itself, make, use_causal_mask=True), SEQUENCE, only=only),
            block(f"{name}-across", partial(across, make), SEQUENCE, only=only),
        )
    ),
    *(
        step
        for name, make, only in KINDS[2:]
        for step in (
            block(f"{name}-given-mask", partial(given_mask, make), SEQUENCE, only=only),
            block(f"{name}-gated", partial(on_itself, partial(make, **{"use_gate": True})), SEQUENCE, only=3),
            block(f"{name}-window", partial(on_itself, partial(make, **{"sliding_window": 2})), SEQUENCE, only=3),
        )
    ),
    block("concat-attention", partial(on_itself, partial(dot_product, score_mode="concat")), SEQUENCE),
    block("multi-head-output-shape", partial(on_itself, partial(multi_head, output_shape=(3, 2))), SEQUENCE),
    block("multi-head-image", partial(on_itself, multi_head), IMAGE),
    block("multi-head-one-axis", partial(on_itself, partial(multi_head, attention_axes=(1,))), IMAGE),
    block("transformer", transformer, SEQUENCE),
    block("dot-attention-unscaled", partial(on_itself, lambda draw: draw.layers.Attention()), SEQUENCE),
]
