"""`netlift.view`."""

import os
from typing import Literal, get_args

from netlift._latency import LatencyTable
from netlift._loading import load, one_of
from netlift._native.model import Model
from netlift._native.view import draw

Color = Literal["type", "macs", "measured", "predicted"]


def view(
    model: Model | str | os.PathLike[str],
    *,
    format: Literal["html", "svg"] = "html",
    simplified: bool = False,
    color: Color | None = None,
    measure: bool = False,
    table: LatencyTable | None = None,
) -> str:
    """The model's graph as the text of one HTML page or SVG picture. Graphviz's `dot` must be on the PATH.

    Args:
        model: A loaded model, or the path of one.
        format: A page has both graphs, every colouring, search and each layer's details.
        simplified: Show the graph after netlift's rewrites.
        color: What a layer's colour stands for; by default its time if that is known, and else its type.
        measure: Time the layers on this machine, on random inputs.
        table: A latency table from which to predict the layers' times.
    """
    one_of(("html", "svg"), "format", format)
    one_of((None, *get_args(Color)), "color", color)
    return draw(
        model if isinstance(model, Model) else load(model),
        format == "svg",
        bool(simplified),
        None if color is None else get_args(Color).index(color),
        bool(measure) or color == "measured",
        None if table is None else table._table,
    )
