"""How each extension reports a refusal: its code, and the words that name an option."""

import re

import apsw
import psycopg
import pytest
from support import BUCKET, CLASSIFIER, FIXTURES, HEADS, LAMBDAS, PICTURES, netlift

import netlift as package

# A GraphDef that fills a tensor of the shape that it is given.
FILL = b"""
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } }
       attr { key: "shape" value { shape { dim { size: 1 } } } } }
node { name: "one" op: "Const" attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 1 } } } }
node { name: "y" op: "Fill" input: "x" input: "one" }
"""

FLAG = re.compile(r"--\w|options\.\w")


def failure(database, name, row):
    with pytest.raises((apsw.Error, psycopg.Error)) as caught:
        database.score(name, row)
    return caught.value


@pytest.mark.parametrize(
    ("name", "row", "kind", "sqlstate", "result_code"),
    [
        ("m", "[1, 2, 3]", "bad_input", "22000", apsw.SQLITE_ERROR),
        ("absent", "[1]", "bad_input", "22000", apsw.SQLITE_ERROR),
        ("damaged", "[1]", "bad_model", "22000", apsw.SQLITE_ERROR),
        ("lambdas", "[1]", "unsupported", "0A000", apsw.SQLITE_ERROR),
        ("fill", "[4000000000]", "limit", "54000", apsw.SQLITE_TOOBIG),
    ],
)
def test_the_code_follows_from_the_errors_kind(scoring, name, row, kind, sqlstate, result_code):
    store = package.Store(scoring.place)
    store.add("damaged", package.load(BUCKET))
    scoring.run("UPDATE {}files SET content = 'gone'")
    store.add("lambdas", package.load(LAMBDAS.path))
    store.add("fill", package.load(FILL))
    scoring.add("m", CLASSIFIER)
    error = failure(scoring, name, row)
    if scoring.is_postgres:
        assert (error.sqlstate, error.diag.message_detail) == (sqlstate, f"Error kind: {kind}.")
    else:
        assert error.result == result_code
    assert not FLAG.search(str(error))


def test_a_refusal_leaves_an_sqlite_transaction_open(sqlite):
    package.Store(sqlite.place).add("fill", package.load(FILL))
    sqlite.run("BEGIN; CREATE TABLE t (x)")
    for row in ("[4000000000]", "[0.5]"):
        failure(sqlite, "fill", row)
    assert sqlite.value("SELECT count(*) FROM t") == 0


def test_sqlites_own_failure_keeps_its_code(sqlite):
    sqlite.add("m", CLASSIFIER)
    sqlite.run("SELECT * FROM {}models")
    sqlite.connection.authorizer = lambda _, table, *rest: apsw.SQLITE_DENY if table == "netlift_files" else 0
    assert failure(sqlite, "m", "[1]").result == apsw.SQLITE_AUTH


def test_a_newer_store_is_unsupported(postgres):
    postgres.add("m", CLASSIFIER)
    postgres.run("UPDATE {}schema_version SET version = 99")
    assert failure(postgres, "m", "[1]").sqlstate == "0A000"


@pytest.mark.parametrize(
    ("model", "option"),
    [
        (LAMBDAS.path, "replace"),
        (FIXTURES / "keras-custom/k3-class-archive/model.keras", "replace"),
        (CLASSIFIER.path, "weights"),
        (BUCKET.replace(b"FloorMod", b"Unheard"), "output"),
        (BUCKET.replace(b"FloorMod", b"PyFunc"), "shape"),
    ],
    ids=["lambda", "class", "no weights", "unknown op", "python op"],
)
def test_an_option_is_spelled_for_sql_though_the_command_added_the_model(scoring, tmp_path, model, option):
    if isinstance(model, bytes):
        (tmp_path / "graph.pbtxt").write_bytes(model)
        model = tmp_path / "graph.pbtxt"
    netlift("store", "add", model, "--name=m", "--db", scoring.place)
    message = str(failure(scoring, "m", "[1]"))
    assert f'the "{option}" option of netlift store add' in message
    assert not FLAG.search(message)


def test_no_message_about_any_file_names_a_flag(postgres):
    """Many of the fixtures' files are only part of a model, or no model, which gives a wide range of refusals."""
    messages = []
    postgres.connection.add_notice_handler(lambda notice: messages.append(notice.message_primary))
    # One file of each name in each format's folder.
    files = {(file.parts[-3], file.name): file for file in sorted(FIXTURES.glob("*/*/*.*")) if file.suffix != ".npy"}
    for file in [*filter(lambda file: file.is_file(), files.values()), *PICTURES.input_files.values()]:
        try:
            postgres.run("SELECT netlift.add_model('m', ?)", file.read_bytes())
            postgres.score("m", "{}")
        except psycopg.DatabaseError as error:
            assert error.sqlstate in ("22000", "0A000"), error
            messages.append(str(error))
    assert sum("option of netlift store add" in message for message in messages) > 10
    assert [message for message in messages if FLAG.search(message)] == []


def test_a_limit_says_whether_sql_can_raise_it(scoring):
    package.Store(scoring.place).add("fill", package.load(FILL))
    if scoring.is_postgres:
        scoring.run("SET netlift.memory_limit = '2MB'")
        assert "raise it with the setting netlift.memory_limit" in str(failure(scoring, "fill", "[1000000]"))
    else:
        assert "SQL has no setting for the limit" in str(failure(scoring, "fill", "[4000000000]"))


def test_the_top_class_of_several_outputs_says_how_to_choose_one(sqlite):
    sqlite.add("m", HEADS)
    with pytest.raises(apsw.SQLError, match='choose one with the "output" option of netlift store add'):
        sqlite.value("SELECT netlift_class('m', ?)", HEADS.named_inputs(0))
