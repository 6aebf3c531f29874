from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

from netlift import _predicting
from netlift._files import ModelFiles
from netlift._loading import Origin
from netlift._tensor_info import TensorInfo

_Inputs: TypeAlias = ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike]

class Layer:
    """One of the file's own layers, before any rewrite."""

    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def settings(self) -> dict[str, Any]: ...
    @property
    def inputs(self) -> list[str]: ...
    @property
    def outputs(self) -> list[TensorInfo]: ...
    @property
    def weights(self) -> dict[str, NDArray[Any]]:
        """Copies of its weights, under the file's names and in the file's order, dtype and layout."""
    @property
    def parameters(self) -> int: ...
    @property
    def macs(self) -> int | None: ...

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
    def session(self) -> Session:
        """A new session, to stream a stateful model."""
    def inspect(self) -> dict[str, Any]:
        """What `netlift inspect --json` prints."""
    def read_files(self) -> ModelFiles:
        """Reads the model's files again. Raises LoadError if one has changed since."""
    @property
    def paths(self) -> list[Path]:
        """Every file that the model was read from; none if it came from memory."""
    @property
    def name(self) -> str: ...
    @property
    def format(self) -> str: ...
    @property
    def saved_with(self) -> str: ...
    @property
    def inputs(self) -> list[TensorInfo]: ...
    @property
    def outputs(self) -> list[TensorInfo]: ...
    @property
    def tensors(self) -> list[TensorInfo]:
        """Every tensor that `outputs` and `shapes` can name."""
    @property
    def layers(self) -> list[Layer]: ...
    @property
    def unsupported(self) -> list[str]:
        """One line for each layer that the outputs need and netlift cannot compute."""
    @property
    def metadata(self) -> dict[str, str]: ...
    @property
    def notes(self) -> list[str]:
        """What the reader had to assume about the file."""
    @property
    def parameters(self) -> int: ...
    @property
    def macs(self) -> int | None: ...
    @property
    def has_weights(self) -> bool: ...
    @property
    def is_stateful(self) -> bool: ...
    @property
    def _origin(self) -> Origin: ...
