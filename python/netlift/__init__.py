"""Runs a trained network exactly as Keras, TensorFlow, PaddlePaddle, Caffe2 or ONNX saved it.

model = netlift.load("digits.keras")
scores = model.run(pictures)["digit"]
print(model.predict("seven.png").top(3))
"""

from netlift import _native, _pickling  # noqa: F401 (importing _pickling lets bound methods pickle)
from netlift._converting import Conversion, convert
from netlift._dense import (
    SGD,
    Adagrad,
    Adam,
    Clip,
    Dense,
    DenseValues,
    Normal,
    Parameter,
    SampledSoftmax,
    ScaledUniform,
    Uniform,
)
from netlift._errors import (
    BadModelError,
    ConversionError,
    DataWarning,
    Error,
    InputError,
    InternalError,
    IoError,
    LatencyError,
    LimitError,
    LoadError,
    ModelNotFoundError,
    ModelWarning,
    StoreError,
    TrainingError,
    UnsupportedError,
)
from netlift._files import ModelFiles
from netlift._latency import KernelLatency, Latency, LatencyTable, latency_keys
from netlift._loading import load
from netlift._native.model import Layer, Model, Session
from netlift._predicting import ClassScore, Prediction
from netlift._store import Store, StoredModel
from netlift._tensor_info import TensorInfo
from netlift._training import Epoch, Features, History, Metrics, Trainer
from netlift._viewing import view

__version__ = _native.version

__all__ = [
    "SGD",
    "Adagrad",
    "Adam",
    "BadModelError",
    "ClassScore",
    "Clip",
    "Conversion",
    "ConversionError",
    "DataWarning",
    "Dense",
    "DenseValues",
    "Epoch",
    "Error",
    "Features",
    "History",
    "InputError",
    "InternalError",
    "IoError",
    "KernelLatency",
    "Latency",
    "LatencyError",
    "LatencyTable",
    "Layer",
    "LimitError",
    "LoadError",
    "Metrics",
    "Model",
    "ModelFiles",
    "ModelNotFoundError",
    "ModelWarning",
    "Normal",
    "Parameter",
    "Prediction",
    "SampledSoftmax",
    "ScaledUniform",
    "Session",
    "Store",
    "StoreError",
    "StoredModel",
    "TensorInfo",
    "Trainer",
    "TrainingError",
    "Uniform",
    "UnsupportedError",
    "convert",
    "latency_keys",
    "load",
    "view",
]
