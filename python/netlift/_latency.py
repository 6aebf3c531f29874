"""Latency tables, and the predictions that they give."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from netlift._loading import Precision, checked_precision, checked_threads, load, one_of
from netlift._native import latency as native
from netlift._native.model import Model

Style = Literal["netlift", "paddleslim", "light-nas"]
Architecture = Model | str | bytes | os.PathLike[str]


@dataclass(frozen=True)
class KernelLatency:
    """The time of one kernel that a model runs. `ms` is None if the table knows nothing like that kernel."""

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


def _as_model(given: Architecture) -> Model:
    """Loads a path or a file's content. Text that starts with a brace is JSON, not a path."""
    if isinstance(given, Model):
        return given
    return load(given.encode() if isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith("{") else given)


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
        one_of(get_args(Style), "style", style)
        return cls(native.calibrate(style, checked_threads(threads), checked_precision(precision), seconds))

    def with_kernels_of(self, models: Architecture | Iterable[Architecture]) -> "LatencyTable":
        """Measures those of the models' kernels that this table lacks, and returns a copy that has them too."""
        each = [models] if isinstance(models, Model | str | bytes | os.PathLike) else models
        return LatencyTable(self._table.with_kernels_of([_as_model(model) for model in each]))

    def save(self, path: str | os.PathLike[str]) -> None:
        self._table.save(os.fspath(path))

    def predict(self, model: Architecture) -> Latency:
        """Adds up the times of the model's kernels, without running any. A free batch size is taken to be 1."""
        total, low, high, kernels, without_key, notes = self._table.predict(_as_model(model))
        return Latency(total, low, high, [KernelLatency(*kernel) for kernel in kernels], without_key, notes)

    def measure(self, model: Architecture, seconds: float = 0.3) -> float:
        """Runs the model with the table's threads and precision, and gives the median time in milliseconds."""
        return self._table.measure(_as_model(model), seconds)

    @property
    def threads(self) -> int:
        return self._table.threads()

    def __len__(self) -> int:
        return self._table.size()

    def __repr__(self) -> str:
        return f"<LatencyTable: {self._table.description()}>"


def latency_keys(model: Architecture, style: Style = "netlift") -> list[KernelLatency]:
    """The model's kernels with their keys. In a style of PaddleSlim's, an op that has no key has an empty one."""
    return [KernelLatency(*kernel) for kernel in native.keys(_as_model(model), one_of(get_args(Style), "style", style))]
