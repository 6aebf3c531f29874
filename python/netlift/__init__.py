"""Runs a trained network exactly as Keras, TensorFlow, PaddlePaddle, Caffe2 or ONNX saved it.

model = netlift.load("digits.keras")
scores = model.run(pictures)["digit"]
"""

from netlift import _native
from netlift._converting import Conversion, convert
from netlift._errors import (
    ConversionError,
    Error,
    InputError,
    LatencyError,
    LoadError,
    ModelNotFoundError,
    ModelWarning,
    UnsupportedError,
)
from netlift._files import ModelFiles
from netlift._latency import KernelLatency, Latency, LatencyTable, latency_keys
from netlift._loading import load
from netlift._native.model import Layer, Model, Session
from netlift._tensor_info import TensorInfo
from netlift._viewing import view

__version__ = _native.version

__all__ = [
    "Conversion",
    "ConversionError",
    "Error",
    "InputError",
    "KernelLatency",
    "Latency",
    "LatencyError",
    "LatencyTable",
    "Layer",
    "LoadError",
    "Model",
    "ModelFiles",
    "ModelNotFoundError",
    "ModelWarning",
    "Session",
    "TensorInfo",
    "UnsupportedError",
    "convert",
    "latency_keys",
    "load",
    "view",
]
