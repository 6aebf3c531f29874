"""Files that earlier releases wrote still give the same answers. tests/sql/test_upgrade.py has the databases."""

import csv
import json
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest

import netlift

ROOT = Path(__file__).parents[2]
COMMAND = Path(netlift.__file__).parents[2] / "netlift"


@pytest.fixture(params=["6d81564"])
def release(request):
    return ROOT / "tests" / "fixtures" / "released" / request.param


def test_a_trained_model_scores_a_table_as_it_did(release, tmp_path):
    scored = tmp_path / "scored.csv"
    subprocess.run(
        [COMMAND, "run", release / "trained.onnx", "--input", release / "rows.csv", "-o", scored], check=True
    )
    [got], [expected] = (csv.DictReader(file.read_text().splitlines()) for file in (scored, release / "scored.csv"))
    assert got.pop("label") == expected.pop("label")
    assert {name: float(score) for name, score in got.items()} == pytest.approx(
        {name: float(score) for name, score in expected.items()}, abs=1e-6
    )


def test_a_pickle_gives_the_same_scores(release):
    model = pickle.loads((release / "model.pickle").read_bytes())
    # The model takes age, spend and visits, which the table has in another order.
    row = np.loadtxt(release / "rows.csv", delimiter=",", skiprows=1, usecols=(1, 2, 0))
    expected = np.loadtxt(release / "scored.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    np.testing.assert_allclose(model.run(row)["dense_1"], [expected], atol=1e-6)


def test_a_latency_table_predicts(release):
    model, table = release / "trained.onnx", release / "latency.table"
    printed = json.loads(subprocess.check_output([COMMAND, "latency", "predict", model, "--table", table, "--json"]))
    assert printed["unknown_kernels"] == 0
    assert 0 < printed["predicted_ms"] == pytest.approx(netlift.LatencyTable.load(table).predict(model).predicted_ms)
