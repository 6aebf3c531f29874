from numpy.typing import ArrayLike

from netlift._converting import Conversion
from netlift._native.model import Model

def write_model(
    model: Model,
    path: str,
    to: str,
    precision: str | None,
    channels_first: bool,
    inputs: dict[str, ArrayLike],
    tolerance: float | None,
    opset: int | None,
    external_data: bool,
    metadata: dict[str, str],
    /,
) -> Conversion: ...
