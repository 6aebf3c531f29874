from typing import Any, TypeAlias

from numpy.typing import NDArray

from netlift._native.model import Model
from netlift._predicting import ClassScore
from netlift._sources import Data

_Outputs: TypeAlias = dict[str, NDArray[Any]]
_Ids: TypeAlias = dict[str, list[str]]
_ScoresAndLabels: TypeAlias = dict[str, tuple[NDArray[Any], list[str]]]
# Each note's text, and whether it is a warning.
_Notes: TypeAlias = list[tuple[str, bool]]

def predict(
    model: Model,
    data: Data | list[Data] | dict[str, Data],
    settings: list[tuple[str, str]],
    columns: list[tuple[str, str]],
    labels: list[str] | None,
    /,
) -> tuple[_Outputs, _Ids, _ScoresAndLabels, _Notes]: ...
def top_classes(scores: NDArray[Any], labels: list[str], count: int, /) -> list[list[ClassScore]]: ...
