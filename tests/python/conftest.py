import json
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import netlift

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"


@dataclass
class Case:
    """A model that a real framework saved, with that framework's outputs."""

    folder: Path

    def __post_init__(self):
        self.json = json.loads((self.folder / "case.json").read_text())
        self.path = self.folder / self.json["model"]
        self.calls = self.json.get("calls", [self.json])

    def load(self, **options):
        weights = self.folder / self.json["weights"] if "weights" in self.json else None
        outputs = list(self.calls[0]["outputs"]) if self.json.get("select_outputs") else None
        replace = self.json.get("replace")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", netlift.ModelWarning)
            return netlift.load(self.path, weights=weights, outputs=outputs, replace=replace, **options)

    def inputs(self, call=0):
        return {name: np.load(self.folder / file) for name, file in self.calls[call]["inputs"].items()}

    def check(self, results, call=0):
        assert list(results) == list(self.calls[call]["outputs"])
        for name, file in self.calls[call]["outputs"].items():
            expected = np.load(self.folder / file)
            scale = np.abs(expected[np.isfinite(expected)]).max(initial=0) if expected.dtype.kind in "fc" else 0
            limit = self.json.get("tolerance", 1e-4) * float(scale)
            np.testing.assert_allclose(results[name], expected, rtol=0, atol=limit, err_msg=name, strict=True)


@pytest.fixture(params=sorted(str(file.parent.relative_to(FIXTURES)) for file in FIXTURES.glob("*/*/case.json")))
def each_case(request):
    return Case(FIXTURES / request.param)


@pytest.fixture
def case():
    return lambda name: Case(FIXTURES / name)


@pytest.fixture
def digits_path():
    return ROOT / "examples" / "demo" / "digits.keras"


@pytest.fixture
def digits(digits_path):
    return netlift.load(digits_path, threads=2)


@pytest.fixture
def pictures():
    return np.random.default_rng(0).integers(0, 256, (64, 8, 8, 1)).astype(np.float32)


@pytest.fixture
def churn():
    """A model that `netlift fit` trained on the columns age, spend and visits, with the labels leave and stay."""
    return netlift.load(FIXTURES / "released" / "6d81564" / "trained.onnx")
