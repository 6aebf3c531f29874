"""`netlift.convert`, and what it reports."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike, NDArray

from netlift._errors import ModelWarning
from netlift._loading import Precision, checked_precision, load, one_of
from netlift._native.convert import write_model
from netlift._native.model import Model
from netlift._tensor_info import TensorInfo


class State(NamedTuple):
    """Feed `output` to the next run as `input`, and `initial` to the first; None stands for zeros."""

    input: str
    output: str
    initial: NDArray[Any] | None


@dataclass(frozen=True)
class Conversion:
    """What `convert` wrote. `errors` has each output's largest error, as a share of its largest value."""

    files: list[Path]
    bytes: int
    nodes: int
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]
    states: list[State]
    errors: dict[str, float]
    tolerance: float
    notes: list[str]


def convert(
    model: Model | str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    to: Literal["onnx", "paddle"] | None = None,
    precision: Precision | None = None,
    channels_first: bool = False,
    inputs: Mapping[str, ArrayLike] | ArrayLike | None = None,
    tolerance: float | None = None,
    opset: int | None = None,
    external_data: bool = False,
    metadata: Mapping[str, str] | None = None,
) -> Conversion:
    """Writes a model in another format, reads that back, and compares the two on sample inputs.

    Args:
        model: A loaded model, or the path of one.
        path: An ONNX file, or a folder for PaddlePaddle. What is there is replaced only on success.
        to: The format. It may be left out if `path` ends in .onnx.
        precision: How kernels and tables are stored; by default, as the model was loaded.
        channels_first: Take and give images as NCHW.
        inputs: Arrays for the check, by name, or that of the only input. Any others get random values.
        tolerance: The error that the check allows; 1e-4 of an output's largest value by default, or 1e-2 with fp16.
        opset: The ONNX operator set, from 11 to 23; by default 17, or 18 if the model needs it.
        external_data: Put ONNX's weights in a file beside `path`, as is done anyway above 2 GB.
        metadata: Text to store with an ONNX model.
    """
    target = one_of(("onnx", "paddle"), "to", to or ("onnx" if Path(path).suffix == ".onnx" else ""))
    checked_precision(precision)
    model = model if isinstance(model, Model) else load(model)
    if inputs is None or isinstance(inputs, Mapping):
        arrays = dict(inputs or {})
    elif len(model.inputs) == 1:
        arrays = {model.inputs[0].name: inputs}
    else:
        raise ValueError(f"{model.name} has {len(model.inputs)} inputs, so give them by name")
    conversion = write_model(
        model,
        os.fspath(path),
        target,
        precision,
        bool(channels_first),
        arrays,
        tolerance,
        opset,
        bool(external_data),
        dict(metadata or {}),
    )
    for note in conversion.notes:
        warnings.warn(f"{model.name}: {note}", ModelWarning, stacklevel=2)
    return conversion
