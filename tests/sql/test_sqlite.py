import hashlib
import json
import subprocess

import apsw
import numpy as np
import pytest
from support import (
    BUCKET,
    BUILD,
    CLASSIFIER,
    EVERY_FORMAT,
    HEADS,
    HOSTILE_NAMES,
    NESTED,
    OTHER_CLASSIFIER,
    PICTURES,
    STATEFUL,
    Case,
    answer,
    assert_close,
    damaged_hdf5,
    netlift,
)

import netlift as package


def predict(sqlite, *arguments):
    result = sqlite.value(f"SELECT netlift_predict({', '.join('?' * len(arguments))})", *arguments)
    return result and json.loads(result)


@pytest.mark.parametrize("case", [CLASSIFIER, NESTED], ids=["vector", "matrix"])
def test_a_column_of_json_or_of_blobs_gets_kerass_answers(sqlite, case):
    sqlite.add("m", case)
    sqlite.run("CREATE TABLE t (nested, flat, bytes)")
    for x in case.x:
        sqlite.run(
            "INSERT INTO t VALUES (?, ?, ?)", json.dumps(x.tolist()), json.dumps(x.ravel().tolist()), x.tobytes()
        )
    for column in ("nested", "flat", "bytes"):
        rows = sqlite.run(f"SELECT netlift_predict('m', {column}), netlift_class('m', {column}) FROM t ORDER BY rowid")
        assert_close([json.loads(scores) for scores, _ in rows], case.y)
        assert [top for _, top in rows] == case.y.argmax(axis=1).tolist()
    assert_close(predict(sqlite, "m", json.dumps(case.x.tolist())), case.y)


@pytest.mark.parametrize(
    "blob",
    [
        "jsonb_array(5.1, 3.5, 10, 20)",
        "jsonb('[[5.1, true, -1e3, 2]]')",
        "jsonb_object('x', jsonb_array(1, 2, 3, 4))",
        "CAST('[1.5,2.5,10,200]' AS blob)",
    ],
)
def test_json_in_a_blob_is_not_taken_for_floats(sqlite, blob):
    sqlite.add("m", CLASSIFIER)
    with pytest.raises(apsw.SQLError, match="the blob is JSON"):
        sqlite.value(f"SELECT netlift_predict('m', {blob})")


def test_floats_that_start_like_jsonb_are_floats(sqlite):
    sqlite.add("m", CLASSIFIER)
    x = np.frombuffer(b"\xcb\x0e" + np.array([1, 0, 2, 0], np.float32).tobytes()[2:], np.float32)
    assert predict(sqlite, "m", x.tobytes()) == predict(sqlite, "m", json.dumps(x.tolist()))


def test_an_id_keeps_every_digit_or_is_refused(sqlite):
    package.Store(sqlite.place).add("m", package.load(BUCKET))
    assert predict(sqlite, "m", "[9007199254740993, 1.0, 2e3, -1, true]") == [993, 1, 0, 999, 1]
    assert predict(sqlite, "m", 9007199254740993) == 993
    for ids in ("[9007199254740993.0]", "[9.007199254740993e15]", 9007199254740993.0):
        with pytest.raises(apsw.SQLError, match="lost its last digits"):
            predict(sqlite, "m", ids)
    for ids in ("[1.5]", "[9223372036854775808]"):
        with pytest.raises(apsw.SQLError, match="would change element 0"):
            predict(sqlite, "m", ids)


def test_a_view_may_score_in_a_schema_that_is_not_trusted(sqlite):
    sqlite.add("m", CLASSIFIER)
    arguments = f"'m', '{CLASSIFIER.x[0].tolist()}'"
    select = f"SELECT netlift_predict({arguments}), netlift_class({arguments}), count(*) FROM netlift_layers('m')"
    sqlite.run(f"PRAGMA trusted_schema = OFF; CREATE VIEW scored AS {select}")
    assert sqlite.run("SELECT * FROM scored") == sqlite.run(select)

    sqlite.run("DROP TABLE netlift_schema_version")
    sqlite.run(f"CREATE VIEW netlift_schema_version AS SELECT netlift_class({arguments}) AS version")
    with pytest.raises(apsw.SQLError, match="call netlift's own functions"):
        sqlite.run("SELECT * FROM scored")


def test_the_systems_sqlite3_shell_loads_the_extension(sqlite):
    sqlite.add("m", CLASSIFIER)
    query = f"SELECT netlift_predict('m', json_array({', '.join(map(str, CLASSIFIER.x[0]))}))"
    printed = subprocess.check_output(["sqlite3", "-bail", sqlite.place, ".load ./netlift_sqlite", query], cwd=BUILD)
    assert_close(json.loads(printed), CLASSIFIER.y[0])


@pytest.mark.filterwarnings("ignore::netlift.ModelWarning")
def test_the_extension_works_in_one_process_with_the_python_package(sqlite):
    """Each holds a copy of the library, and both use the system's protobuf."""
    case = Case("tensorflow/saved-model-text")
    sqlite.add("m", case)
    case.check_named(package.load(case.path).run(case.inputs))
    case.check_named(predict(sqlite, "m", case.named_inputs()))


def test_inputs_and_outputs_go_by_name(sqlite):
    sqlite.add("m", HEADS)
    HEADS.check_named(predict(sqlite, "m", HEADS.named_inputs(3)), 3)
    picture, facts = HEADS.inputs["picture"][3].tobytes(), json.dumps(HEADS.inputs["facts"][3].tolist())
    HEADS.check_named(predict(sqlite, "m", "facts", facts, "picture", picture), 3)
    nested = sqlite.value("SELECT json_object('row', netlift_predict('m', ?))", HEADS.named_inputs(3))
    HEADS.check_named(json.loads(nested)["row"], 3)


@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_every_format_is_scored(sqlite, name):
    case = Case(name)
    sqlite.add("m", case)
    case.check_named(predict(sqlite, "m", case.named_inputs()))


def test_no_row_depends_on_an_earlier_one(sqlite):
    sqlite.add("m", STATEFUL)
    for _ in range(2):
        STATEFUL.check_named(predict(sqlite, "m", STATEFUL.named_inputs()))


def test_null_gives_null(sqlite):
    sqlite.add("m", HEADS)
    for arguments in [("m", None), (None, "[1]"), ("m", "null"), ("m", '{"facts": null}'), ("m", "facts", None)]:
        assert predict(sqlite, *arguments) is None
    assert sqlite.run("SELECT * FROM netlift_layers(NULL)") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["n", "[1, 2, 3, 4]"], 'no model named "n"'),
        (["m", "[1, 2, 3]"], "must have the shape"),
        (["m", "[]"], "must have the shape"),
        (["m", np.zeros(8, np.float32).tobytes()], "must have the shape"),
        (["m", b"12345"], "cannot have 5 bytes"),
        (["m", "1, 2, 3, 4"], "not valid JSON"),
        (["m", '[1, 2, "3", 4]'], "JSON string where a number"),
        (["m", "[1, 2, null, 4]"], "JSON null where a number"),
        (["m", "[[1, 2, 3, 4], [1]]"], "differ in length"),
        (["m", "[1, 2, 3, 1e300]"], "would change element 3"),
        (["m", "[" * 100_000 + "]" * 100_000], "more than 12 axes"),
        (["m", '{"hiden_input": [1, 2, 3, 4]}'], '"hidden_input"'),
        (["m", "{}"], "nothing was given"),
        (["m", "hidden_input", "[1]", "hidden_input", "[1]"], "given twice"),
        (["m"], "one input, or pairs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_an_error_that_names_the_cause(sqlite, arguments, cause):
    sqlite.add("m", CLASSIFIER)
    with pytest.raises(apsw.SQLError, match=cause):
        predict(sqlite, *arguments)
    assert_close(predict(sqlite, "m", CLASSIFIER.x[0].tobytes()), CLASSIFIER.y[0])


def test_the_cache_follows_replacements_and_rollbacks(sqlite):
    def expect(case):
        assert_close(predict(sqlite, "m", case.x[0].tobytes()), case.y[0])

    sqlite.add("m", CLASSIFIER)
    expect(CLASSIFIER)
    netlift("store", "remove", "m", "--db", sqlite.place)
    sqlite.add("m", OTHER_CLASSIFIER)
    expect(OTHER_CLASSIFIER)
    sqlite.add("m", CLASSIFIER)
    sqlite.run("BEGIN")
    sqlite.run("DELETE FROM netlift_models WHERE version = 3")
    expect(OTHER_CLASSIFIER)
    sqlite.run("ROLLBACK")
    expect(CLASSIFIER)


def test_each_row_may_name_its_own_model(sqlite):
    for name in HOSTILE_NAMES:
        sqlite.add(name, CLASSIFIER)
    rows = sqlite.run("SELECT netlift_predict(name, ?) FROM netlift_models", CLASSIFIER.x[0].tobytes())
    assert_close([json.loads(scores) for (scores,) in rows], [CLASSIFIER.y[0]] * len(HOSTILE_NAMES))


def test_layers_are_rows(sqlite):
    sqlite.add("m", PICTURES)
    sqlite.run("DROP TABLE netlift_files")
    rows = sqlite.run("SELECT l.* FROM netlift_models AS m, netlift_layers(m.name) AS l")
    assert [(*row[:3], json.loads(row[3]), *row[4:]) for row in rows] == [
        (position, layer["name"], layer["type"], layer["shape"], layer["parameters"], layer["macs"])
        for position, layer in enumerate(answer("inspect", PICTURES.path)["layers"])
    ]
    with pytest.raises(apsw.SQLError, match="takes a model's name"):
        sqlite.run("SELECT * FROM netlift_layers")
    with pytest.raises(apsw.SQLError, match='no model named "n"'):
        sqlite.run("SELECT * FROM netlift_layers('n')")


def test_a_damaged_file_in_the_table_does_not_crash_the_host(sqlite):
    sqlite.add("m", PICTURES)
    content = damaged_hdf5("crashes")
    sqlite.run("UPDATE netlift_files SET content = ?", content)
    sqlite.run("UPDATE netlift_models SET checksum = ?", hashlib.sha256(content).hexdigest())
    with pytest.raises(apsw.SQLError, match=r"^model\.h5: "):
        predict(sqlite, "m", "[1]")
