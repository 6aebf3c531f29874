"""Turns whatever `Model.predict` is given into the few types that its binding takes."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Table:
    """Each column's name and its cells, as numbers or as text. NaN and empty text are missing values."""

    columns: list[tuple[str, NDArray[Any] | list[str]]]


# A DataFrame and a Pillow image count as ArrayLike.
Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | IO[bytes] | ArrayLike
Sources: TypeAlias = Source | Iterable[Source] | Mapping[str, Source]
# A path, a file's content, a table or an array.
Data: TypeAlias = str | bytes | Table | ArrayLike


def data_of(sources: Sources) -> Data | list[Data] | dict[str, Data]:
    if _is_instance(sources, "pandas", "Series"):
        # Its labels would be ignored, so a row with its columns in another order would be scored wrongly.
        raise TypeError("a Series may be a row or a column; give frame.iloc[[row]] or series.to_frame()")
    if isinstance(sources, Mapping):
        return {name: _one(source) for name, source in sources.items()}
    if isinstance(sources, list | tuple | Iterator) and not hasattr(sources, "read"):
        return [_one(source) for source in sources]
    return _one(sources)


def _one(source: Any) -> Data:
    if isinstance(source, os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, bytearray) or (isinstance(source, memoryview) and (source.ndim, source.format) == (1, "B")):
        return bytes(source)
    if hasattr(source, "read"):
        content = source.read()
        return content.encode() if isinstance(content, str) else bytes(content)
    # As plain arrays, these would lose their columns' names, or skip the preprocessing that a picture gets.
    if _is_instance(source, "polars", "DataFrame") or _is_instance(source, "pyarrow", "Table"):
        source = source.to_pandas()
    if _is_instance(source, "pandas", "DataFrame"):
        return Table([(str(name), _cells(column)) for name, column in source.items()])
    if _is_instance(source, "PIL.Image", "Image"):
        # PNG has none of these colour spaces. The EXIF data turns the picture upright, as it does for a file.
        image = source.convert("RGB") if source.mode in ("CMYK", "HSV", "RGBX", "YCbCr") else source
        image.save(png := io.BytesIO(), "PNG", compress_level=0, exif=source.getexif())
        return png.getvalue()
    unchanged: Data = source
    return unchanged


def _is_instance(value: object, module: str, class_name: str) -> bool:
    """Imports nothing: there can be no instance of a class whose module has not been imported."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _cells(column: Any) -> NDArray[Any] | list[str]:
    # NumPy would make floats of a nullable integer column that has a gap, and so round large ids.
    if isinstance(column.dtype, np.dtype) or not column.hasnans:
        values = np.asarray(column)
        if values.dtype.kind in "biuf":
            return values
    return ["" if is_missing else str(cell) for cell, is_missing in zip(column.tolist(), column.isna(), strict=True)]
