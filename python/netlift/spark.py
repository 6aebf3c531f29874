"""Scores Spark DataFrames.

score = netlift.spark.udf(netlift.load("digits.keras"))
frame.withColumn("scores", score("pixels"))
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyspark import TaskContext
from pyspark.ml.functions import predict_batch_udf
from pyspark.sql import Column, types

from netlift._errors import UnsupportedError
from netlift._native.model import Model
from netlift._pickling import pack, unpack
from netlift._tensor_info import TensorInfo

__all__ = ["udf"]

_Arrays = dict[str, NDArray[Any]]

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


class _Scorer:
    """Gives each row the answer that it has alone, however Spark happens to batch it."""

    def __init__(self, model: Model, *, may_batch: bool) -> None:
        self._model = model
        self._outputs = model.outputs
        self._may_batch = may_batch
        # Spark passes a column for each parameter.
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(f"x{index}", inspect.Parameter.POSITIONAL_ONLY) for index in range(len(model.inputs))]
        )

    def __call__(self, *columns: NDArray[Any]) -> NDArray[Any] | _Arrays:
        rows = len(columns[0])
        results = self._model.run(columns) if self._may_batch else self._run_each(columns)
        shaped = {
            output.name: results[output.name]
            .reshape(rows if _is_scalar(output) else (rows, -1))
            .astype(_column_dtype(output), copy=False)
            for output in self._outputs
        }
        return shaped if len(shaped) > 1 else shaped.popitem()[1]

    def _run_each(self, columns: Sequence[NDArray[Any]]) -> _Arrays:
        runs = [self._model.run([column[row : row + 1] for column in columns]) for row in range(len(columns[0]))]
        return {name: np.stack([run[name] for run in runs]) for name in runs[0]}


def udf(model: Model, *, batch_size: int = 1024) -> Callable[..., Column]:
    """A function that takes one column for each of the model's inputs, and gives a column of its outputs.

    A row's tensor is a flat array, or a number. Several outputs make a struct. Each Python worker loads the model
    once, and runs it on no more threads than its task has cores.
    """
    if batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    if model.is_stateful or not model.inputs:
        raise UnsupportedError(f"{model.name}: a model that is stateful or has no input cannot score rows")
    # A model that cannot run fails here, and not on every executor.
    model.session()
    shapes = [_row_shape(model, tensor) for tensor in model.inputs]
    has_free_batch = all(tensor.shape and tensor.shape[0] is None for tensor in model.inputs)
    may_batch = has_free_batch and model._rows_are_independent(shapes)
    fields = [types.StructField(output.name, _spark_type(model, output)) for output in model.outputs]
    parcel = pack(model)

    def make_scorer() -> Any:
        task = TaskContext.get()
        return _Scorer(unpack(parcel, most_threads=task.cpus() if task else 1), may_batch=may_batch)

    function: Callable[..., Column] = predict_batch_udf(
        make_scorer,
        return_type=types.StructType(fields) if len(fields) > 1 else fields[0].dataType,
        batch_size=batch_size,
        input_tensor_shapes=[*shapes],
    )
    return function
