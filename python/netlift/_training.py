"""`netlift.Trainer`, and what it reports."""

import operator
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike, NDArray

from netlift._dense import Adam, Dense, DenseValues, Optimizer
from netlift._errors import TrainingError
from netlift._loading import Options, Origin, Precision, Shape, checked_precision, checked_threads, one_of, sizes_of
from netlift._native.model import Model
from netlift._native.train import new_trainer
from netlift._tensor_info import TensorInfo


class Metrics(NamedTuple):
    """`loss` includes the penalties. Cross-entropy has an `accuracy`, and squared error an `rms_error`."""

    loss: float
    accuracy: float | None
    rms_error: float | None


class Epoch(NamedTuple):
    training: Metrics
    validation: Metrics | None


class History(NamedTuple):
    epochs: list[Epoch]
    held_out: list[int]


@dataclass(frozen=True)
class Features:
    """What the first dense layer reads, with the examples along the first axis."""

    values: NDArray[Any]


Inputs = ArrayLike | Mapping[str, ArrayLike] | Features


class _TrainerLock:
    """Lets one thread at a time use a trainer, in this process and in any that is forked from it."""

    def __init__(self) -> None:
        # Reentrant, since a progress callback may use the trainer.
        self._lock = threading.RLock()
        self._fits_under_way = 0
        self._was_forked_in_fit = False
        _all_locks.add(self)

    @contextmanager
    def hold(self, *, fits: bool = False) -> Iterator[None]:
        if self._was_forked_in_fit:
            raise TrainingError(
                "this process was forked while another thread was in fit, so the trainer's weights may be "
                "half updated; fork before or after fit, or make a new Trainer"
            )
        with self._lock:
            self._fits_under_way += fits
            try:
                yield
            finally:
                self._fits_under_way -= fits

    def recover_from_fork(self) -> None:
        """Replaces the lock if another thread held it, since the child has no such thread to release it.

        A fork waits for native calls to end, so the weights are whole, unless it came during one of `fit`'s pauses
        to report progress.
        """
        if self._lock.acquire(blocking=False):
            self._lock.release()
            return
        self._lock = threading.RLock()
        self._was_forked_in_fit = self._fits_under_way > 0


_all_locks: "weakref.WeakSet[_TrainerLock]" = weakref.WeakSet()


def _recover_all_from_fork() -> None:
    for lock in _all_locks:
        lock.recover_from_fork()


os.register_at_fork(after_in_child=_recover_all_from_fork)


class Trainer:
    """A stack of dense layers that learns, in float32. Calls from several threads run one at a time.

    Args:
        base: The shape of one example, for a new model whose input is named "input". Or a model, which stays frozen.
        tensor: The model's tensor that the layers go on; by default, what its head reads, or else its output.
        loss: By default, cross-entropy if the last activation is softmax or sigmoid, else squared error.
        optimizer: For each weight and bias that names none of its own; by default, Adam.
        standardize: Scale the features, and a linear layer's targets, as measured on the first examples trained on.
        labels: The names of the classes, which the model keeps in its metadata.
        seed: Seeds the initial weights, the validation split, the order of examples and the sampled classes.
        threads: By default, the cores that the process may use. It does not change the result.
    """

    def __init__(
        self,
        base: Model | Shape | int,
        layers: Sequence[Dense],
        *,
        tensor: str | None = None,
        loss: Literal["cross_entropy", "squared_error"] | None = None,
        optimizer: Optimizer | None = None,
        standardize: bool = False,
        labels: Iterable[object] = (),
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        one_of((None, "cross_entropy", "squared_error"), "loss", loss)
        if tensor is not None and not isinstance(base, Model):
            raise ValueError("tensor names a part of a loaded model, and there is none")
        if not 0 <= operator.index(seed) < 2**64:
            raise ValueError(f"seed is 0 to 2**64 - 1, not {seed}")
        layers = list(layers)
        if not all(isinstance(layer, Dense) for layer in layers):
            raise TypeError(f"each layer is a netlift.Dense, not as in {layers!r}")
        self._threads = checked_threads(threads)
        self._lock = _TrainerLock()
        self._native = new_trainer(
            base if isinstance(base, Model) else sizes_of(base if isinstance(base, Iterable) else [base]),
            tensor or "",
            layers,
            loss or "",
            optimizer or Adam(),
            bool(standardize),
            [str(label) for label in labels],
            seed,
            self._threads,
        )

    @property
    def tensor(self) -> TensorInfo:
        """The tensor that the first dense layer reads."""
        return self._native.tensor()

    def features(self, inputs: Inputs) -> Features:
        """Runs the frozen part on each example. The other methods take the result in the place of inputs."""
        if isinstance(inputs, Features):
            return inputs
        if not isinstance(inputs, Mapping):
            names = [tensor.name for tensor in self._native.inputs()]
            if len(names) != 1:
                raise ValueError(f"the model has {len(names)} inputs, so give them by name")
            inputs = {names[0]: inputs}
        with self._lock.hold():
            return Features(self._native.features(dict(inputs)))

    def fit(
        self,
        inputs: Inputs,
        targets: ArrayLike,
        *,
        epochs: int = 20,
        batch_size: int = 32,
        validation_split: float = 0,
        shuffle: bool = True,
        progress: Callable[[int, float, Epoch], object] | None = None,
    ) -> History:
        """Trains, continuing from the current weights. Raises TrainingError if the loss diverges.

        Args:
            validation_split: The share of the examples that is held out, from each class alike.
            progress: Called with the epoch from 1, the share of it that is done, and its metrics so far: after each
                epoch, with a share of 1, and about every 50 ms within one.
        """
        values = self.features(inputs).values
        with self._lock.hold(fits=True):
            fields = self._native.fit(values, targets, epochs, batch_size, validation_split, bool(shuffle), progress)
        return History(*fields)

    def step(self, inputs: Inputs, targets: ArrayLike) -> Metrics:
        """One update, with all these examples as the batch. Returns the metrics from before it."""
        with self._lock.hold():
            return self._native.step(self.features(inputs).values, targets)

    def evaluate(self, inputs: Inputs, targets: ArrayLike) -> Metrics:
        """The metrics on these examples, with no update. A sampled softmax is computed in full."""
        with self._lock.hold():
            return self._native.evaluate(self.features(inputs).values, targets)

    def gradients(self, inputs: Inputs, targets: ArrayLike) -> list[DenseValues]:
        """The gradients of the loss that `evaluate` gives, for each layer."""
        with self._lock.hold():
            return self._native.gradients(self.features(inputs).values, targets)

    def weights(self) -> list[DenseValues]:
        """A copy of each layer's stored values, which are never clipped."""
        with self._lock.hold():
            return self._native.weights()

    def model(self, precision: Precision | None = None) -> Model:
        """The frozen part and the layers as they are now, to run or to save with `netlift.convert`."""
        options = Options("", [], {}, {}, checked_precision(precision), self._threads, reference=False)
        with self._lock.hold():
            return self._native.model(Origin(options))
