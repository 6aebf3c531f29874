"""`netlift.load`, and the record of its arguments that a model keeps for pickling."""

import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar, get_args

from netlift._errors import ModelWarning
from netlift._files import ModelFiles
from netlift._native.model import Model, from_files, from_path

Bytes = bytes | bytearray | memoryview
Precision = Literal["fp32", "fp16"]
Shape = Sequence[int | None]
Choice = TypeVar("Choice")

MAX_THREADS = 1024


@dataclass(frozen=True)
class Options:
    """The checked arguments of `load`. The bindings read the fields by name, and stored pickles hold those names."""

    signature: str
    outputs: list[str]
    shapes: dict[str, list[int]]
    replace: dict[str, str]
    precision: Precision | None
    threads: int
    reference: bool
    limits: dict[str, int] = field(default_factory=dict)
    keras_version: str = ""
    keras_backend: str = ""


@dataclass(frozen=True)
class Origin:
    """What is needed to load a model again."""

    options: Options
    # Kept only for a model that came from memory. Any other reads its files from disk again.
    files: ModelFiles | None = None


def _text(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{argument} takes text, not {value!r}")
    return value


def one_of(choices: Sequence[object], argument: str, value: Choice) -> Choice:
    """Returns `value`, which must be among the choices. A None among them is the default, and is not suggested."""
    if value not in choices:
        names = tuple(choice for choice in choices if choice is not None)
        wanted = f'"{names[0]}" or "{names[1]}"' if len(names) == 2 else f"one of {names}"
        raise ValueError(f"{argument} is {wanted}, not {value!r}")
    return value


def checked_precision(precision: Precision | None) -> Precision | None:
    return one_of((None, *get_args(Precision)), "precision", precision)


def checked_threads(threads: int | None) -> int:
    count = 0 if threads is None else operator.index(threads)
    if not 0 <= count <= MAX_THREADS:
        raise ValueError(f"threads is 0 to {MAX_THREADS}, not {count}")
    return count


def sizes_of(shape: Shape) -> list[int]:
    """The shape as the library takes it, with -1 for a free size."""
    sizes = [-1 if size is None else operator.index(size) for size in shape]
    if any(abs(size) >= 2**63 for size in sizes):
        raise ValueError(f"the shape {shape} is too large")
    return sizes


def _shapes(shapes: Mapping[str, Shape] | Shape | None) -> dict[str, list[int]]:
    if isinstance(shapes, Mapping):
        return {_text("a key of shapes", name): sizes_of(shape) for name, shape in shapes.items()}
    return {} if shapes is None else {"": sizes_of(shapes)}


def _in_memory(source: Bytes | Mapping[str, Bytes] | ModelFiles, weights: str) -> ModelFiles:
    """Copies any mutable buffer, so that the caller cannot change the model's files afterwards."""
    contents: Mapping[str, Bytes]
    if isinstance(source, ModelFiles):
        contents, model, weights = source.contents, source.model, weights or source.weights
    else:
        contents, model = source if isinstance(source, Mapping) else {"model": source}, ""
    frozen = {
        _text("a file's name", name): content if isinstance(content, bytes) else memoryview(content).tobytes()
        for name, content in contents.items()
    }
    return ModelFiles(frozen, _text("model", model), _text("weights", weights))


def load(
    source: str | os.PathLike[str] | Bytes | Mapping[str, Bytes] | ModelFiles,
    *,
    weights: str | os.PathLike[str] | None = None,
    signature: str | None = None,
    outputs: str | Sequence[str] | None = None,
    shapes: Mapping[str, Shape] | Shape | None = None,
    replace: Mapping[str, str] | None = None,
    keras_version: str | None = None,
    keras_backend: str | None = None,
    precision: Precision | None = None,
    threads: int | None = None,
    reference: bool = False,
    limits: Mapping[str, int] | None = None,
) -> Model:
    """Reads a model. Its format is told from its content, and nothing in it is executed.

    Args:
        source: The path of a file or a folder, the content of one file, or the contents of several by name.
        weights: Weights kept apart from the architecture: a path, or a name among the contents.
        signature: A SavedModel's signature; by default "serving_default", or the only one.
        outputs: Stop at these tensors. What they do not need cannot block a run.
        shapes: Fixes inputs' shapes, by name, or that of the only input. An inner tensor becomes an input.
        replace: Expressions that stand in for Lambda and custom layers, by layer name.
        keras_version: The Keras that saved a file which does not say, such as "3.15".
        keras_backend: Its backend, such as "tensorflow" or "theano". A refusal says when either is needed.
        precision: How weights are stored; by default, as the file has them. Arithmetic is float32 either way.
        threads: The threads of each run; by default, the cores that the process may use.
        reference: Run the plain code of each operator, with no rewrites.
        limits: Raises or lowers what the model may ask for, by name: `{"memory": 16 << 30}`.
    """
    options = Options(
        signature=_text("signature", signature or ""),
        outputs=[outputs] if isinstance(outputs, str) else [_text("outputs", name) for name in outputs or ()],
        shapes=_shapes(shapes),
        replace={_text("replace", layer): _text("replace", text) for layer, text in (replace or {}).items()},
        keras_version=_text("keras_version", keras_version or ""),
        keras_backend=_text("keras_backend", keras_backend or ""),
        precision=checked_precision(precision),
        threads=checked_threads(threads),
        reference=bool(reference),
        limits={
            _text("a key of limits", name): min(operator.index(most), 2**63 - 1)
            for name, most in (limits or {}).items()
        },
    )
    weights_path = os.fspath(weights or "")
    if isinstance(source, Bytes | Mapping | ModelFiles):
        model = from_files(Origin(options, _in_memory(source, weights_path)))
    else:
        model = from_path(os.fspath(source), weights_path, Origin(options))
    for note in model.notes:
        warnings.warn(f"{model.name}: {note}", ModelWarning, stacklevel=2)
    return model
