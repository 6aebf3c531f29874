from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final, TypeAlias

from numpy.typing import ArrayLike, NDArray

from netlift import _predicting
from netlift._files import ModelFiles
from netlift._loading import Origin
from netlift._tensor_info import TensorInfo

_Inputs: TypeAlias = ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike]

class Layer:
    """One of the file's own layers, before any rewrite."""

    name: Final[str]
    type: Final[str]
    settings: Final[dict[str, Any]]
    inputs: Final[list[str]]
    outputs: Final[list[TensorInfo]]
    weights: Final[dict[str, NDArray[Any]]]
    """Copies of its weights, under the file's names and in the file's order, dtype and layout."""
    parameters: Final[int]
    macs: Final[int | None]

class Session:
    """Runs a model, and carries its state from run to run."""

    def run(self, inputs: _Inputs, /) -> dict[str, NDArray[Any]]:
        """Runs from the state that the last run left."""
    def reseed(self, seed: int, /) -> None:
        """Starts the random numbers again, from this seed."""
    def reset(self) -> None:
        """Returns to the initial state."""

class Model:
    """A trained network, from `netlift.load`. Any number of threads may use it."""

    def run(self, inputs: _Inputs, /) -> dict[str, NDArray[Any]]:
        """Runs from fresh state on one array, a list of them or a dict by name. The outputs keep their order."""
    predict = _predicting.predict
    def session(self, *, feedback: Mapping[str, str] | None = None) -> Session:
        """A new session, which carries state from run to run. `feedback` maps inputs to the outputs that feed them."""
    def release_memory(self) -> None:
        """Frees the working memory and the threads that `run` and `predict` keep between calls."""
    def inspect(self) -> dict[str, Any]:
        """What `netlift inspect --json` prints."""
    def read_files(self) -> ModelFiles:
        """The model's files as they were loaded. Raises LoadError if a large one was overwritten in place."""
    paths: Final[list[Path]]
    """Every file that the model was read from; none if it came from memory."""
    name: Final[str]
    format: Final[str]
    saved_with: Final[str]
    inputs: Final[list[TensorInfo]]
    outputs: Final[list[TensorInfo]]
    tensors: Final[list[TensorInfo]]
    """Every tensor that `outputs` and `shapes` can name."""
    layers: Final[list[Layer]]
    unsupported: Final[list[str]]
    """One line for each layer that the outputs need and netlift cannot compute."""
    metadata: Final[dict[str, str]]
    notes: Final[list[str]]
    """What the reader had to assume about the file."""
    parameters: Final[int]
    macs: Final[int | None]
    has_weights: Final[bool]
    is_stateful: Final[bool]
    _origin: Final[Origin]

def from_path(path: str, weights: str, origin: Origin, /) -> Model: ...
def from_files(origin: Origin, /) -> Model: ...
def handles_missing(model: Model, /) -> list[bool]: ...
def rows_are_independent(model: Model, row_shapes: list[list[int]], /) -> bool: ...
