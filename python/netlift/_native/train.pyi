from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike, NDArray

from netlift._dense import Dense, DenseValues, Optimizer
from netlift._loading import Origin
from netlift._native.model import Model
from netlift._tensor_info import TensorInfo
from netlift._training import Epoch, Metrics

class Trainer:
    def inputs(self) -> list[TensorInfo]: ...
    def tensor(self) -> TensorInfo: ...
    def features(self, inputs: dict[str, ArrayLike], /) -> NDArray[Any]: ...
    def fit(
        self,
        features: ArrayLike,
        targets: ArrayLike,
        epochs: int,
        batch_size: int,
        validation_split: float,
        shuffle: bool,
        progress: Callable[[int, float, Epoch], object] | None,
        /,
    ) -> tuple[list[Epoch], list[int]]: ...
    def step(self, features: ArrayLike, targets: ArrayLike, /) -> Metrics: ...
    def evaluate(self, features: ArrayLike, targets: ArrayLike, /) -> Metrics: ...
    def gradients(self, features: ArrayLike, targets: ArrayLike, /) -> list[DenseValues]: ...
    def weights(self) -> list[DenseValues]: ...
    def model(self, origin: Origin, /) -> Model: ...

def new_trainer(
    base: Model | list[int],
    tensor: str,
    layers: list[Dense],
    loss: str,
    optimizer: Optimizer,
    standardize: bool,
    labels: list[str],
    seed: int,
    threads: int,
    /,
) -> Trainer: ...
