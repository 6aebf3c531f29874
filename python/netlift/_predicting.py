"""`Model.predict`, and what it returns."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netlift._errors import DataWarning, InputError
from netlift._native import predict as native
from netlift._native.model import Model
from netlift._sources import Sources, data_of

Columns = str | int | Iterable[str | int]
PerChannel = float | Sequence[float] | NDArray[Any] | str


class ClassScore(NamedTuple):
    """`label` is the class's number in digits if the classes have no names."""

    index: int  # type: ignore[assignment]  # It hides tuple.index, and has the name that the command's JSON uses.
    label: str
    score: float


class Prediction(dict[str, NDArray[Any]]):
    """The outputs by name, as `Model.run` gives them. A table's rows or a folder's pictures lie along the first axis.

    Attributes:
        ids: What tells those rows apart, by column: a table's id columns, or "file" for pictures.
        notes: What was assumed about the data or done to it.
    """

    def __init__(
        self,
        outputs: Mapping[str, NDArray[Any]],
        ids: dict[str, list[str]],
        classes: Mapping[str, tuple[NDArray[Any], list[str]]],
        notes: list[str],
        top: int,
    ) -> None:
        super().__init__(outputs)
        self.ids = ids
        self.notes = notes
        self._classes = classes
        self._default_count = top

    def top(self, count: int | None = None, output: str | None = None) -> list[list[ClassScore]]:
        """Each row's best classes, best first. `output` is by default the first that holds classes."""
        name = next(iter(self._classes or self)) if output is None else output
        if name not in self:
            raise InputError(f"there is no output named {name!r}, only {list(self)}")
        scores, labels = self._classes.get(name, (self[name], []))
        return native.top_classes(scores, labels, self._default_count if count is None else count)

    @property
    def labels(self) -> list[str]:
        """The label of each row's best class."""
        return [best.label for (best,) in self.top(1)]


def predict(
    self: Model,
    source: Sources,
    *,
    preprocess: str | None = None,
    mean: PerChannel | None = None,
    scale: PerChannel | None = None,
    bgr: bool = False,
    resize: Literal["nearest", "bilinear", "bicubic", "lanczos"] | None = None,
    background: Literal["white", "black", "none"] | None = None,
    columns: Columns | Mapping[str, Columns] | None = None,
    id_columns: Columns | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: Literal[".", ",", "point", "comma"] | None = None,
    encoding: str | None = None,
    labels: str | os.PathLike[str] | Iterable[object] | None = None,
    labels_encoding: str | None = None,
    top: int | None = None,
) -> Prediction:
    """Reads pictures, a table or arrays, prepares them as the model needs and runs it, as `netlift run` does.

    Args:
        source: The path of a file or a folder, a file's content, an open file, a DataFrame, a Pillow image or an
            array. Or several of these, as a list or as a dict by input name.
        preprocess: How the model's pictures were scaled in training, such as "resnet50" or "torch". By default, as
            the model says. Arrays are never scaled.
        mean: With `scale`, pixels of 0 to 255 become (pixel - mean) * scale. One number, or one for each channel.
        scale: See `mean`.
        bgr: The model takes blue first.
        resize: The filter with which a picture is resized; by default "bilinear".
        background: What shows through where a picture is transparent.
        columns: The columns to feed, in order, or a dict of them by input name. Each is a name, a number from 1 or a
            range "FIRST..LAST". By default, those that the model was trained on, or all but ids and text.
        id_columns: The columns to carry through to `Prediction.ids`.
        header: Whether a file's first row names the columns. This, `separator` and `decimal` are inferred by default.
        separator: The character between a file's cells.
        decimal: A file's decimal mark.
        encoding: The encoding of a CSV or JSON file, if it is not UTF-8.
        labels: The classes' names in order or by index, or the path of a file of them; by default, the model's own.
        labels_encoding: The encoding of that file, if it is not UTF-8.
        top: How many classes `Prediction.top` gives by default; else 5.
    """
    is_labels_file = isinstance(labels, str | os.PathLike)
    given = {
        "preprocess": preprocess,
        "mean": mean,
        "scale": scale,
        "bgr": bgr or None,
        "resize": resize,
        "background": background,
        "header": header,
        "separator": separator,
        "decimal": {".": "point", ",": "comma"}.get(decimal or "", decimal),
        "encoding": encoding,
        "labels": labels if is_labels_file else None,
        "labels_encoding": labels_encoding,
        "top": top,
    }
    settings = [(name, _as_text(value)) for name, value in given.items() if value is not None]
    settings += [("id_columns", column) for column in _column_names(id_columns)]
    by_input = columns if isinstance(columns, Mapping) else {"": columns}
    selections = [(name, column) for name, chosen in by_input.items() for column in _column_names(chosen)]
    names = _class_names(labels) if isinstance(labels, Iterable) and not is_labels_file else None

    outputs, ids, classes, notes = native.predict(self, data_of(source), settings, selections, names)
    for text, is_warning in notes:
        if is_warning:
            warnings.warn(text, DataWarning, stacklevel=2)
    return Prediction(outputs, ids, classes, [text for text, _ in notes], top or 5)


def _as_text(value: Any) -> str:
    """An option's value as the command takes it, since the library parses it for both."""
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return ",".join(map(repr, np.ravel(value).tolist()))


def _class_names(labels: Iterable[object]) -> list[str]:
    """A mapping goes from index to name, or from name to index as Keras's `class_indices` does."""
    if isinstance(labels, set | frozenset):
        raise TypeError("labels cannot be a set, which has no order")
    if not isinstance(labels, Mapping):
        return [str(label) for label in labels]
    for by_index in (labels, {index: name for name, index in labels.items()}):
        if set(by_index) == set(range(len(labels))):
            return [str(by_index[index]) for index in range(len(labels))]
    raise InputError(f"the keys or the values of labels must be the classes' indices, 0 to {len(labels) - 1}")


def _column_names(columns: Columns | None) -> list[str]:
    if columns is None:
        return []
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        return [str(columns)]
    return [str(column) for column in columns]


# Model is a native class, and this one method of it is easier to write in Python.
Model.predict = predict
