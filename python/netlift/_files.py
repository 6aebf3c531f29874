from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ModelFiles:
    """A model's files in memory: `Model.read_files` gives them and `netlift.load` takes them.

    Attributes:
        contents: By relative name, such as "classifier/variables/variables.index".
        model: The file or folder to open. It may be empty where the files leave no doubt.
        weights: The file or folder of weights that are kept apart from the architecture, if any.
    """

    contents: Mapping[str, bytes] = field(repr=False)
    model: str = ""
    weights: str = ""
