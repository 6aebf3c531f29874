"""What `netlift fit` stores with a model means in SQL what it means in `netlift run`."""

import csv
import json

import apsw
import psycopg
import pytest
from support import FIXTURES, assert_close, netlift, refusal

RELEASE = FIXTURES / "released" / "6d81564"
MODEL = RELEASE / "trained.onnx"
# The model takes age, spend and visits, which the table has in another order.
[ROW] = [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader((RELEASE / "rows.csv").open())]
[SCORED] = csv.reader((RELEASE / "scored.csv").read_text().splitlines()[1:])
SCORES = [float(score) for score in SCORED[1:]]


@pytest.fixture
def churn(scoring):
    netlift("store", "add", MODEL, "--name=churn", "--db", scoring.place)
    return scoring


def test_a_row_may_name_the_trained_columns_in_any_order_and_case(churn):
    assert_close(churn.score("churn", json.dumps(ROW))["dense_1"], SCORES)
    wider = {"customer": "Ada", "left": None} | {name.upper(): value for name, value in ROW.items()}
    assert_close(churn.score("churn", json.dumps(wider))["dense_1"], SCORES)
    assert churn.score("churn", json.dumps(ROW | {"age": None})) is None


def test_the_input_may_still_be_given_whole(churn):
    values = [ROW["age"], ROW["spend"], ROW["visits"]]
    assert_close(churn.score("churn", json.dumps(values)), SCORES)
    assert_close(churn.score("churn", json.dumps({"input": values}))["dense_1"], SCORES)


def test_a_column_that_is_missing_or_in_doubt_is_refused(churn):
    for row, cause in [
        ({"age": 1, "spent": 2, "visits": 3}, 'nothing was given for the column "spend"'),
        (ROW | {"AGE": 1}, "given twice"),
        (ROW | {"age": [1, 2]}, "must be one number"),
    ]:
        with pytest.raises((apsw.SQLError, psycopg.DataError), match=cause):
            churn.score("churn", json.dumps(row))


def test_sqlite_takes_columns_as_pairs(sqlite):
    netlift("store", "add", MODEL, "--name=churn", "--db", sqlite.place)
    pairs = [word for pair in ROW.items() for word in pair]
    assert sqlite.value("SELECT netlift_class('churn', ?, ?, ?, ?, ?, ?)", *pairs) == SCORES.index(max(SCORES))
    with pytest.raises(apsw.SQLError, match='no column named "spent"'):
        sqlite.value("SELECT netlift_class('churn', 'spent', 1)")


def test_a_model_that_a_newer_netlift_trained_is_refused(scoring, tmp_path):
    entry = b"netlift.training_format\x12\x01"
    newer = tmp_path / "newer.onnx"
    newer.write_bytes(MODEL.read_bytes().replace(entry + b"1", entry + b"9"))
    assert "a newer netlift" in refusal("run", newer, "--input", RELEASE / "rows.csv")
    netlift("store", "add", newer, "--name=newer", "--db", scoring.place)
    with pytest.raises((apsw.SQLError, psycopg.NotSupportedError), match="a newer netlift"):
        scoring.score("newer", "[1, 2, 3]")
