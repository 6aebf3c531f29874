"""Scores Spark DataFrames.

score = netlift.spark.udf(netlift.load("digits.keras"))
frame.withColumn("scores", score("pixels"))
"""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark import TaskContext
from pyspark.ml.model_cache import ModelCache
from pyspark.sql import Column, functions, types

from netlift._errors import InputError, UnsupportedError
from netlift._loading import one_of
from netlift._native.model import Model, handles_missing, rows_are_independent
from netlift._pickling import pack, unpack
from netlift._tensor_info import TensorInfo

__all__ = ["udf"]

_Mask = NDArray[np.bool_]

# Spark has no float16 and nothing unsigned, so those widen.
_SPARK_TYPES: dict[str, types.DataType] = {
    "bool": types.BooleanType(),
    "float32": types.FloatType(),
    "float64": types.DoubleType(),
    "int8": types.ByteType(),
    "int16": types.ShortType(),
    "int32": types.IntegerType(),
    "int64": types.LongType(),
}
_WIDENED = {"float16": "float32", "uint8": "int16", "uint16": "int32", "uint32": "int64"}


def _column_dtype(output: TensorInfo) -> str:
    return _WIDENED.get(output.dtype.name, output.dtype.name)


def _is_scalar(output: TensorInfo) -> bool:
    return output.shape is not None and len(output.shape) == 1


def _spark_type(model: Model, output: TensorInfo) -> types.DataType:
    element = _SPARK_TYPES.get(_column_dtype(output))
    if element is None:
        raise UnsupportedError(f'{model.name}: output "{output.name}" is {output.dtype}, which Spark cannot hold')
    return element if _is_scalar(output) else types.ArrayType(element)


def _row_shape(model: Model, tensor: TensorInfo) -> list[int]:
    sizes = [size for size in (tensor.shape or ())[1:] if size is not None]
    if not tensor.shape or tensor.shape[0] not in (None, 1) or len(sizes) < len(tensor.shape) - 1:
        raise UnsupportedError(
            f'{model.name}: input "{tensor.name}" has the shape {tensor.shape}, but rows need a batch that is free or 1'
            " and no other free size; fix those with shapes="
        )
    return sizes


def _is_list(column: pa.Array) -> bool:
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _nulls_in(column: pa.Array) -> _Mask:
    return np.asarray(column.is_null())


def _may_be_rounded(values: NDArray[Any]) -> bool:
    """True if a float is so large that several integers round to it."""
    return values.dtype.kind == "f" and bool((np.spacing(np.abs(values)) > 1).any())


@dataclass(frozen=True)
class _Input:
    """Turns a column into the rows of one of the model's inputs."""

    name: str
    row_shape: list[int]
    takes_integers: bool
    takes_nan_for_null: bool

    def null_rows(self, column: pa.Array) -> _Mask:
        """The rows whose answer is null. A null number may become NaN, but a null array always gives null."""
        if pa.types.is_struct(column.type):
            # An ML vector arrives as a struct with array fields, some of which are null in every dense row. Taking
            # those for missing values would silently make every answer null.
            if any(map(_is_list, column.flatten())):
                raise InputError(
                    f'input "{self.name}" takes numbers or an array; pass a vector through vector_to_array'
                )
            return np.asarray(np.any([_nulls_in(column), *map(self.null_rows, column.flatten())], axis=0))
        if not _is_list(column):
            return np.zeros(len(column), bool) if self.takes_nan_for_null else _nulls_in(column)
        rows = _nulls_in(column).copy()
        lengths = np.asarray(pc.list_value_length(column).fill_null(0))
        inner = np.flatnonzero(self.null_rows(column.flatten()))
        rows[np.searchsorted(np.cumsum(lengths), inner, side="right")] = True
        return rows

    def rows(self, column: pa.Array) -> NDArray[Any]:
        values = self._flat_rows(column)
        if values.shape[1] != math.prod(self.row_shape):
            raise InputError(
                f'input "{self.name}" takes {math.prod(self.row_shape)} values a row, not {values.shape[1]}'
            )
        if self.takes_integers and _may_be_rounded(values):
            raise InputError(f'input "{self.name}" takes integers, but a large one came as a float, which rounds it')
        return values.reshape(len(column), *self.row_shape)

    def _flat_rows(self, column: pa.Array) -> NDArray[Any]:
        if pa.types.is_struct(column.type):
            return np.hstack([self._flat_rows(field) for field in column.flatten()])
        if _is_list(column):
            shortest, longest = pc.min_max(pc.list_value_length(column)).as_py().values()
            if shortest != longest or longest == 0:
                raise InputError(f'the arrays for input "{self.name}" have from {shortest} to {longest} values')
            return self._flat_rows(column.flatten()).reshape(len(column), -1)
        if pa.types.is_decimal(column.type) and self.takes_integers:
            column = column.cast(pa.int64())
        elif pa.types.is_decimal(column.type) or column.null_count > 0:
            column = column.cast(pa.float64(), safe=False)
        return np.asarray(column).reshape(-1, 1)


class _Scorer:
    """Gives each row the answer that it has alone, however Spark happens to batch it."""

    def __init__(self, model: Model, inputs: Sequence[_Input], batch_size: int) -> None:
        self._model = model
        self._inputs = inputs
        self._batch_size = batch_size

    def __call__(self, columns: Sequence[pa.Array]) -> pa.Array:
        if len(columns) != len(self._inputs):
            raise InputError(
                f"{self._model.name}: the model takes a column for each input, so {len(self._inputs)} and not"
                f" {len(columns)}; join scalar columns with pyspark.sql.functions.array"
            )
        pairs = list(zip(self._inputs, columns, strict=True))
        is_null = np.logical_or.reduce([tensor.null_rows(column) for tensor, column in pairs])
        count = np.count_nonzero(~is_null)
        arrays = [tensor.rows(column.filter(~is_null)) for tensor, column in pairs if count > 0]
        starts = range(0, count, self._batch_size)
        runs = [self._model.run([array[start : start + self._batch_size] for array in arrays]) for start in starts]
        rows = np.diff([*starts, count])
        outputs = self._model.outputs
        fields = [_column_of(output, [run[output.name] for run in runs], rows) for output in outputs]
        scored = fields[0] if len(fields) == 1 else pa.StructArray.from_arrays(fields, [each.name for each in outputs])
        return scored.take(pa.array(np.cumsum(~is_null) - 1, mask=is_null)) if is_null.any() else scored


def _column_of(output: TensorInfo, batches: Sequence[NDArray[Any]], rows: NDArray[Any]) -> pa.Array:
    """Joins one output's batches into a column. `rows` is the number of rows in each batch."""
    dtype = _column_dtype(output)
    values = pa.array(np.concatenate([np.empty(0, dtype), *(batch.ravel() for batch in batches)]).astype(dtype))
    lengths = np.repeat([batch.size // count for batch, count in zip(batches, rows, strict=True)], rows)
    if not _is_scalar(output):
        return pa.ListArray.from_arrays(pa.array(np.append(0, np.cumsum(lengths, dtype=int)), pa.int32()), values)
    if (lengths != 1).any():
        raise UnsupportedError(f'output "{output.name}" does not hold one number for each row')
    return values


def _vectorized(score: Callable[[Sequence[pa.Array]], pa.Array], result: types.DataType) -> Any:
    def on_arrow(*columns: pa.Array) -> pa.Array:
        return score(columns)

    # Only a fallback: pandas cannot tell null from NaN, and turns an integer column that has a null into floats.
    def on_pandas(*columns: pd.Series) -> pd.Series:
        scored = score([pa.Array.from_pandas(each) if each.ndim == 1 else _struct_of(each) for each in columns])
        table = pa.table(scored.flatten(), result.names) if isinstance(result, types.StructType) else scored
        return table.to_pandas(integer_object_nulls=True)

    # arrow_udf came with Spark 4.1.
    if hasattr(functions, "arrow_udf"):
        return functions.arrow_udf(on_arrow, result)
    return functions.pandas_udf(on_pandas, result)


def _struct_of(frame: pd.DataFrame) -> pa.Array:
    return pa.StructArray.from_arrays([pa.Array.from_pandas(frame[name]) for name in frame], list(frame))


def udf(
    model: Model, *, batch_size: int = 1024, missing: Literal["null", "nan"] | None = None
) -> Callable[..., Column]:
    """A function that takes one column for each of the model's inputs, and gives a column of its outputs.

    A row's tensor is a flat array, or a number. Several outputs make a struct. Each Python worker loads the model
    once, and runs it on no more threads than its task has cores.

    A row that holds a null gives null, unless the model itself replaces that input's NaNs: then a null number reaches
    it as NaN. `missing` chooses one or the other for every input.
    """
    if batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    one_of((None, "null", "nan"), "missing", missing)
    if model.is_stateful or not model.inputs:
        raise UnsupportedError(f"{model.name}: a model that is stateful or has no input cannot score rows")
    # Making a session lets a model that cannot run fail here on the driver, and not on every executor.
    model.session()
    inputs = [
        _Input(
            tensor.name,
            _row_shape(model, tensor),
            takes_integers=tensor.dtype.kind in "iu",
            takes_nan_for_null=tensor.dtype.kind == "f" and (is_handled if missing is None else missing == "nan"),
        )
        for tensor, is_handled in zip(model.inputs, handles_missing(model), strict=True)
    ]
    has_free_batch = all(tensor.shape and tensor.shape[0] is None for tensor in model.inputs)
    if not (has_free_batch and rows_are_independent(model, [tensor.row_shape for tensor in inputs])):
        batch_size = 1
    fields = [types.StructField(output.name, _spark_type(model, output)) for output in model.outputs]
    packed, key = pack(model), uuid.uuid4()

    def score(columns: Sequence[pa.Array]) -> pa.Array:
        scorer = ModelCache.get(key)
        if scorer is None:
            task = TaskContext.get()
            scorer = _Scorer(unpack(packed, max_threads=task.cpus() if task else 1), inputs, batch_size)
            ModelCache.add(key, scorer)
        return scorer(columns)

    function: Callable[..., Column] = _vectorized(
        score, types.StructType(fields) if len(fields) > 1 else fields[0].dataType
    )
    return function
