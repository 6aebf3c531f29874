"""Latency tables, and the predictions that they give."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from netlift._loading import Precision, checked_precision, checked_threads, load
from netlift._native import latency as native
from netlift._native.model import Model

Style = Literal["netlift", "paddleslim", "light-nas"]
Architecture = Model | str | bytes | os.PathLike[str]


@dataclass(frozen=True)
class KernelLatency:
    """One kernel of a model's plan. An unknown one has no time."""

    layer: str
    key: str
    source: Literal["measured", "estimated", "unknown"]
    ms: float | None


@dataclass(frozen=True)
class Latency:
    """If a kernel is unknown, `predicted_ms` is only a lower bound and `high_ms` is infinite."""

    predicted_ms: float
    low_ms: float
    high_ms: float
    kernels: list[KernelLatency]
    ops_without_key: int
    notes: list[str]


def _model(given: Architecture) -> Model:
    if isinstance(given, Model):
        return given
    return load(given.encode() if isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith("{") else given)


def _style(style: Style) -> Style:
    if style not in get_args(Style):
        raise ValueError(f"style is one of {get_args(Style)}, not {style!r}")
    return style


class LatencyTable:
    """How long kernels take on one machine. Any number of threads may use it.

    Wherever a method takes a model, that may also be a path, a file's content, or an architecture as JSON text.
    It needs no weights.
    """

    def __init__(self, table: native.Table) -> None:
        """Use `load` or `calibrate`."""
        self._table = table

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "LatencyTable":
        """Reads netlift's table, or either of PaddleSlim's text formats."""
        return cls(native.load_table(os.fspath(path)))

    @classmethod
    def calibrate(
        cls,
        *,
        threads: int | None = None,
        precision: Precision | None = None,
        seconds: float = 120,
        style: Style = "netlift",
    ) -> "LatencyTable":
        """Measures this machine. A table in a style of PaddleSlim's starts empty."""
        return cls(native.calibrate(_style(style), checked_threads(threads), checked_precision(precision), seconds))

    def with_kernels_of(self, models: Architecture | Iterable[Architecture]) -> "LatencyTable":
        """This table with the models' kernels that it lacks, measured now."""
        each = [models] if isinstance(models, Model | str | bytes | os.PathLike) else models
        return LatencyTable(self._table.with_kernels_of([_model(model) for model in each]))

    def save(self, path: str | os.PathLike[str]) -> None:
        self._table.save(os.fspath(path))

    def predict(self, model: Architecture) -> Latency:
        """Runs no kernel. A free batch is taken to be 1."""
        total, low, high, kernels, without_key, notes = self._table.predict(_model(model))
        return Latency(total, low, high, [KernelLatency(*kernel) for kernel in kernels], without_key, notes)

    def measure(self, model: Architecture, seconds: float = 0.3) -> float:
        """The median milliseconds of runs here, with the table's threads and precision."""
        return self._table.measure(_model(model), seconds)

    @property
    def threads(self) -> int:
        return self._table.threads()

    def __len__(self) -> int:
        return self._table.size()

    def __repr__(self) -> str:
        return f"<LatencyTable: {self._table.description()}>"


def latency_keys(model: Architecture, style: Style = "netlift") -> list[KernelLatency]:
    """The model's kernels with their keys. In a style of PaddleSlim's, an op that has no key has an empty one."""
    return [KernelLatency(*kernel) for kernel in native.keys(_model(model), _style(style))]
