"""ONNX Runtime's own operators, over the combinations of their attributes and optional inputs."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from onnx import helper

from .case import Array, Case, Stored, normal, parsed, runtime_session, single, weights

BATCH, LENGTH, HEADS, SIZE = 2, 3, 2, 16
WIDTH = HEADS * SIZE


def node(op: str, *operands: Array | Stored | None, **attributes: Any) -> Case:
    return single(f"com.microsoft.{op}", 17, *operands, **attributes)


def int32(values: Any) -> Array:
    return np.array(values, np.int32)


def tokens(salt: int = 0, length: int = LENGTH, width: int = WIDTH) -> Array:
    return normal(BATCH, length, width, salt=salt)


def angles(count: int) -> tuple[Stored, Stored]:
    return Stored(np.cos(normal(12, count))), Stored(np.sin(normal(12, count)))


def masks(keys: int) -> list[Array | None]:
    """The first row of the mask of flags hides the only key that a causal first query could see."""
    flags = int32(normal(BATCH, LENGTH, keys) > -0.5)
    return [None, int32([keys, 2]), int32([[0] + [1] * (keys - 1), [1] * (keys - 1) + [0]]), flags]


def fused() -> Iterator[Case]:
    image, kernel = normal(2, 4, 5, 5), weights(6, 2, 3, 3)
    activations = {"Relu": [], "Tanh": [], "Sigmoid": [], "LeakyRelu": [0.3], "Clip": [-1.0, 0.5]}
    for name, values in (activations | {"HardSigmoid": [0.1, 0.4]}).items():
        settings = {"activation": name, "group": 2} | ({"activation_params": values} if values else {})
        yield node("FusedConv", image, kernel, weights(6), **settings)
        yield node("FusedConv", image, kernel, None, normal(2, 6, 5, 5), pads=[1] * 4, **settings)
    gemm = normal(4, 3), weights(5, 4), weights(5)
    for name, count in {"Relu": 0, "Softplus": 0, "Elu": 1, "LeakyRelu": 1, "HardSigmoid": 2}.items():
        parameters = dict(list({"activation_alpha": 0.3, "activation_beta": 0.6}.items())[:count])
        yield node("FusedGemm", *gemm, transA=1, transB=1, alpha=0.5, beta=2.0, activation=name, **parameters)
    for a, b, batch_a, batch_b in product([0, 1], repeat=4):
        flags = {"transA": a, "transB": b, "transBatchA": batch_a, "transBatchB": batch_b}
        yield node("FusedMatMul", normal(3, 3, 3, 3), normal(3, 3, 3, 3, salt=1), alpha=0.5, **flags)
    yield node("FusedMatMul", normal(4), weights(3, 4), transA=1, transB=1)
    for op in ["Gelu", "FastGelu", "QuickGelu"]:
        yield node(op, tokens())
    for op in ["BiasGelu", "FastGelu"]:
        yield node(op, tokens(), weights(WIDTH))
    yield node("QuickGelu", tokens(), alpha=1.0)


def normalizations() -> Iterator[Case]:
    scale, offset, bias = (weights(WIDTH, salt=salt) for salt in range(3))
    for skip, added in product([tokens(1), tokens(1)[:1], tokens(1)[0]], [None, bias]):
        yield node("SkipLayerNormalization", tokens(), skip, scale, offset, added, epsilon=0.1)
        yield node("SkipSimplifiedLayerNormalization", tokens(), skip, scale, added)
    yield node("SkipLayerNormalization", tokens(), tokens(1), scale)
    ids, segments, mask = int32([[1, 4, 0], [3, 3, 2]]), int32([[0, 0, 1], [1, 0, 1]]), int32([[1, 1, 0], [1, 0, 0]])
    words, places, kinds = weights(5, WIDTH), weights(4, WIDTH), weights(2, WIDTH)
    for positions in [None, int32([[2, 0, 3]]), int32([[2, 0, 3], [1, 1, 0]])]:
        operands = ids, segments, words, places, kinds, scale, offset, mask, positions
        yield node("EmbedLayerNormalization", *operands, outputs=3)
    yield node("EmbedLayerNormalization", ids, None, words, places, None, scale, offset, outputs=2, epsilon=0.1)


def attention() -> Iterator[Case]:
    projection = Stored(normal(WIDTH, 3 * WIDTH) / 6), weights(3 * WIDTH)
    for causal, past in product([0, 1], [0, 2]):
        keys = LENGTH + past
        cache = normal(2, BATCH, HEADS, past, SIZE) if past else None
        settings: dict[str, Any] = {"num_heads": HEADS, "unidirectional": causal}
        for mask in [*masks(keys), int32([keys, 2, 1, 0])]:
            yield node("Attention", tokens(), *projection, mask, cache, outputs=2 if past else 1, **settings)
        halves = (None, None) if cache is None else tuple(cache)
        for mask in masks(keys):
            operands = tokens(), tokens(1), tokens(2), projection[1], mask, normal(1, HEADS, LENGTH, keys), *halves
            yield node("MultiHeadAttention", *operands, outputs=3, **settings)
    bias = normal(BATCH, 1, LENGTH, LENGTH)
    settings = {"num_heads": HEADS, "scale": 0.5, "mask_filter_value": -2.0}
    yield node("Attention", tokens(), *projection, masks(LENGTH)[2], None, bias, **settings)
    yield node("Attention", tokens(), weights(WIDTH, 14), weights(14), num_heads=2, qkv_hidden_sizes=[4, 4, 6])
    cached = normal(BATCH, HEADS, 5, SIZE), normal(BATCH, HEADS, 5, SIZE, salt=1)
    yield node("MultiHeadAttention", tokens(), *cached, projection[1], masks(5)[2], **settings)
    for length, causal in product([1, LENGTH], [0, 1]):
        operands = tokens(0, length), tokens(1, 5), tokens(2, 5, 6)
        yield node("MultiHeadAttention", *operands, num_heads=HEADS, unidirectional=causal)


def grouped_attention() -> Iterator[Case]:
    # The batch, the new tokens, the room in the past, and each sequence's length with the new tokens.
    steps = [(2, 4, 0, [4, 2]), (2, 1, 4, [5, 3]), (1, 3, 2, [5]), (2, 1, 8, [3, 6]), (1, 3, 6, [3])]
    for batch, new, room, lengths in steps:
        total = max(lengths)
        parts = [normal(batch, new, heads * SIZE, salt=salt) for salt, heads in enumerate([4, 2, 2])]
        past = [normal(batch, 2, room, SIZE, salt=salt) for salt in range(2)]
        rest = *past, int32(lengths) - 1, int32(total)
        positions = np.arange(batch * new).reshape(batch, new) * 5 % 7 + 1
        variants: list[tuple[tuple[Any, ...], dict[str, Any]]] = [
            ((), {}),
            ((), {"scale": 0.1, "softcap": 0.5, "local_window_size": 2}),
            ((), {"smooth_softmax": 1}),
            ((), {"causal": 0}),
            (angles(8), {"do_rotary": 1, "rotary_interleaved": 1}),
            ((*angles(8), positions), {"do_rotary": 1}),
            ((None, None, None, normal(batch, 1, new, total), weights(4)), {"softcap": 2.0}),
        ]
        shared = {"outputs": 3, "num_heads": 4, "kv_num_heads": 2}
        for operands, settings in variants:
            yield node("GroupQueryAttention", *parts, *rest, *operands, **shared, **settings)
        yield node("GroupQueryAttention", np.concatenate(parts, -1), None, None, *rest, **shared)


def rotary_embeddings() -> Iterator[Case]:
    places = [np.array([2]), np.array([[0, 5, 1], [7, 2, 2]])]
    for x, positions, interleaved in product([tokens(), normal(BATCH, HEADS, LENGTH, SIZE)], places, [0, 1]):
        yield node("RotaryEmbedding", x, positions, *angles(8), interleaved=interleaved)
        partly = {"num_heads": HEADS, "rotary_embedding_dim": 8}
        yield node("RotaryEmbedding", x, positions, *angles(4), interleaved=interleaved, **partly)


def without_cpu_kernels() -> Iterator[tuple[Case, Array]]:
    """Nodes that ONNX Runtime runs only on a GPU, each with what its documentation says that it gives."""

    def answer(case: Case) -> Any:
        return runtime_session(case.model.SerializeToString()).run(None, dict(case.calls[0]))[0]

    def first(x: Array) -> Array:
        return x.transpose(0, 3, 1, 2).copy()

    x, skip, bias = tokens(), tokens(1), normal(WIDTH)
    yield node("BiasAdd", x, bias, skip), x + bias + skip
    value, gate = np.split(x + bias, 2, -1)
    yield node("BiasSplitGelu", x, bias), value * answer(node("Gelu", gate))
    matrix = normal(WIDTH, WIDTH)
    yield node("GemmFastGelu", x, matrix, bias), answer(node("FastGelu", x @ matrix, bias))

    image, kernel, shift = normal(2, 3, 5, 4), normal(6, 3, 2, 2), normal(2, 4)
    window: dict[str, Any] = {"group": 2, "pads": [1, 0, 0, 1]}
    convolved = answer(single("Conv", 17, first(image), first(kernel), weights(6), **window))
    yield node("NhwcConv", image, Stored(kernel), weights(6), **window), convolved.transpose(0, 2, 3, 1)
    affine = weights(4), weights(4, salt=2)
    plain = answer(single("GroupNormalization", 21, first(image), *affine, num_groups=2))
    yield node("GroupNorm", first(image), *affine, groups=2, activation=0, channels_last=0), plain
    swished = (plain / (1 + np.exp(-plain))).transpose(0, 2, 3, 1)
    yield node("GroupNorm", image, *affine, groups=2, activation=1), swished
    rest = image - shift[:, None, None] - shift[0]
    yield node("SkipGroupNorm", rest, *affine, shift, shift[0], groups=2, activation=1), swished

    parts = [tokens(salt) for salt in range(3)]
    attended = answer(node("MultiHeadAttention", *parts, num_heads=HEADS))
    packed = np.stack([part.reshape(BATCH, LENGTH, HEADS, SIZE) for part in parts], 3)
    yield node("MultiHeadAttention", packed, num_heads=HEADS), attended
    yield node("MultiHeadAttention", parts[0], packed[:, :, :, 1:].copy(), num_heads=HEADS), attended


def all_cases() -> list[Case]:
    return [*fused(), *normalizations(), *attention(), *grouped_attention(), *rotary_embeddings()]


def network(name: str, text: str, *calls: dict[str, Array], **stored: Stored) -> Case:
    case = parsed(name, 17, text, *calls, **stored)
    case.model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return case


def optimised_encoder() -> Case:
    text = """g (int32[batch, length] ids, int32[batch, length] mask) => (float[batch, length, 8] y) {
      x, ends = com.microsoft.EmbedLayerNormalization(ids, , words, places, , scale, offset, mask)
      a = com.microsoft.Attention<num_heads = 2>(x, qkv, qkv_bias, ends)
      b = com.microsoft.SkipLayerNormalization(a, x, scale, offset, offset)
      c = com.microsoft.FusedMatMul<transB = 1, alpha = 0.5>(b, dense)
      d = com.microsoft.BiasGelu(c, offset)
      y = com.microsoft.MultiHeadAttention<num_heads = 2, unidirectional = 1>(d, b, x, , mask)
    }"""
    calls = {"ids": int32([[1, 4, 0], [3, 3, 2]]), "mask": int32([[1, 1, 1], [1, 1, 0]])}
    tables = {"words": weights(5, 8), "places": weights(4, 8), "scale": weights(8), "offset": weights(8, salt=2)}
    products = {"qkv": weights(8, 24), "qkv_bias": weights(24), "dense": weights(8, 8)}
    return network("optimised-encoder", text, calls, **tables, **products)


def optimised_decoder() -> Case:
    text = """g (float[2, new, 64] x, float[2, 1, old, 16] past, int32[2] last, int32 total)
        => (float[2, new, 32] y, float[2, 1, all, 16] keys, float[2, 1, all, 16] values) {
      normal = SimplifiedLayerNormalization(x, scale)
      y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1, do_rotary = 1>(
          normal, , , past, past, last, total, cosines, sines)
    }"""
    calls = [
        {"x": tokens(0, new, 64), "past": normal(2, 1, old, 16), "last": int32(last), "total": int32(new + old)}
        for new, old, last in [(3, 0, [2, 1]), (1, 3, [3, 2])]
    ]
    cosines, sines = angles(8)
    return network("optimised-decoder", text, *calls, scale=weights(64), cosines=cosines, sines=sines)


def networks() -> list[Case]:
    return [optimised_encoder(), optimised_decoder()]
