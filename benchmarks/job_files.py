"""A job is a public model and the calls that a real program makes on it. This is how one is stored."""

import json
import pickle
from dataclasses import dataclass
from pathlib import Path

from engines import Arrays

# The first round is not timed.
ROUNDS = 4


@dataclass(frozen=True)
class Job:
    model: Path
    rounds: list[list[Arrays]]
    # The outputs that are compared, and the largest error as a share of the largest value.
    outputs: list[str]
    tolerance: float = 1e-3
    # If set, outputs are compared by their cosine instead. It suits a waveform, whose phase drifts with rounding.
    least_cosine: float | None = None

    @classmethod
    def read(cls, folder: Path) -> "Job":
        rounds = pickle.loads((folder / "calls.pickle").read_bytes())
        return cls(folder / "model.onnx", rounds, **json.loads((folder / "job.json").read_text()))

    def write(self) -> None:
        """job.json comes last, and marks the folder as complete."""
        self.model.with_name("calls.pickle").write_bytes(pickle.dumps(self.rounds))
        settings = {"outputs": self.outputs, "tolerance": self.tolerance, "least_cosine": self.least_cosine}
        self.model.with_name("job.json").write_text(json.dumps(settings))
