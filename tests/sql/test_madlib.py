"""Reading Apache MADlib's tables, and the extension's versions of MADlib's functions."""

import subprocess

import numpy as np
import pytest
from psycopg import errors
from support import CLASSIFIER, FIXTURES, HEADS, NESTED, OTHER_CLASSIFIER, Case, assert_close, netlift, refusal

import netlift as package

SPECIES = ["set'osa", 'versi"color', "$$; DROP TABLE test; --"]
COLUMNS = "model_arch json, model_weights bytea, name text, description text, __internal_madlib_id__ text"


def stored(case):
    return case.path.read_text(), case.weights.read_bytes()


def load(postgres, case, table="archs"):
    postgres.run("SELECT netlift.load_keras_model(?, ?::json, ?)", table, *stored(case))


def fill(postgres, case, scale=1):
    """Makes the table `test`, with a column for each input."""
    columns = ["x", "x2"][: len(case.inputs)]
    postgres.run(f"CREATE TABLE test (id smallint, {', '.join(f'{column} float8[]' for column in columns)})")
    for row in range(len(case.x)):
        values = [(inputs[row] * scale).tolist() for inputs in case.inputs.values()]
        postgres.run(f"INSERT INTO test VALUES (?{', ?' * len(values)})", row, *values)


def fit(postgres, case, labels, scale):
    """Makes the tables that madlib_keras_fit writes, with the columns that prediction reads."""
    postgres.run("CREATE TABLE fitted AS SELECT ?::bytea AS model_weights, ?::json AS model_arch", *stored(case)[::-1])
    columns = "".join(f", {values} AS {name}_class_values" for name, values in labels.items())
    summary = f"SELECT ?::text[] AS dependent_varname, {scale}::real AS normalizing_const{columns}"
    postgres.run(f"CREATE TABLE fitted_summary AS {summary}", list(labels))


def ranked(scores, name, labels=None, keeps=lambda rank, prob: True):
    rows = [
        (row, name, str(index) if labels is None else labels[index], float(each[index]), rank)
        for row, each in enumerate(scores)
        for rank, index in enumerate(np.argsort(-each), 1)
    ]
    return [row for row in rows if keeps(row[4], row[3])]


def assert_written(postgres, expected, columns=5, table="scored"):
    rows = postgres.run(f"SELECT * FROM {table} ORDER BY 2, 1, prob DESC")
    assert [row[:3] + row[4:] for row in rows] == [row[:3] + row[4:columns] for row in expected]
    assert_close([row[3] for row in rows], [row[3] for row in expected])
    postgres.run(f"DROP TABLE {table}")


@pytest.fixture
def iris(postgres):
    load(postgres, CLASSIFIER)
    fit(postgres, CLASSIFIER, {"species": "NULL::text[]"}, 1)
    fill(postgres, CLASSIFIER)
    return postgres


@pytest.mark.parametrize("key", ["model_id serial PRIMARY KEY", "model_id integer"], ids=["1.x", "2.x"])
def test_the_command_reads_a_table_of_architectures(database, key):
    cases = [Case(file.parent.relative_to(FIXTURES)) for file in sorted(FIXTURES.glob("madlib/*/case.json"))]
    database.run(f'CREATE TABLE "My ""archs""" ({key}, {COLUMNS})')
    table = ["--db", database.place, "--madlib-table", 'My "archs"']
    for number, case in enumerate(cases, 1):
        database.run('INSERT INTO "My ""archs""" VALUES (?, ?, ?, NULL, NULL, NULL)', number, *stored(case))
        netlift("check", *table, "--id", number, *case.check_words())
    assert "choose one by its model_id" in refusal("inspect", *table)
    assert "no model whose model_id is 99" in refusal("inspect", *table, "--id=99")
    netlift("store", "add", *table, "--id=1", "--name=moved")
    netlift("check", "moved", "--db", database.place, *cases[0].check_words())

    database.run('UPDATE "My ""archs""" SET model_weights = NULL WHERE model_id = 1')
    assert "it has no weights" in netlift("inspect", *table, "--id=1").stdout
    netlift("latency", "keys", *table, "--id=1")


def test_the_command_reads_what_fit_wrote(iris):
    netlift("check", "--db", iris.place, "--madlib-table", "public.FITTED", *CLASSIFIER.check_words())
    assert "no column model_arch" in refusal("inspect", "--db", iris.place, "--madlib-table=test")
    assert "no table named" in refusal("inspect", "--db", iris.place, "--madlib-table=missing")
    refusal("inspect", "--db", iris.place, "--madlib-table=fitted; DROP TABLE fitted")
    assert iris.value("SELECT count(*) FROM fitted") == 1


def test_the_command_refuses_an_id_that_it_cannot_use(iris):
    assert "no model_id or mst_key" in refusal("inspect", "--db", iris.place, "--madlib-table=fitted", "--id=7")


def test_the_normalising_constant_stays_with_a_model_of_any_keras(database, tmp_path):
    database.run("CREATE TABLE fitted (mst_key integer, model_arch text, model_weights bytea)")
    database.run("CREATE TABLE fitted_summary AS SELECT CAST(255 AS real) AS normalizing_const")
    for key, file in enumerate(sorted(FIXTURES.glob("madlib/*/case.json"))):
        case, table = Case(file.parent), ["--db", database.place, "--madlib-table=fitted", f"--id={key}"]
        database.run("INSERT INTO fitted VALUES (?, ?, ?)", key, *stored(case))
        netlift("store", "add", *table, "--name=m")
        raw = {name: values * 255 for name, values in case.inputs.items()}
        case.check_named(package.Store(database.place).load("m").run(raw))
    np.savez(tmp_path / "raw.npz", **raw)
    expected = [word for word in case.check_words() if word.startswith("--expect")]
    netlift("check", *table, "--input", tmp_path / "raw.npz", *expected)
    database.run("UPDATE fitted_summary SET normalizing_const = 0")
    assert "must be above 0" in refusal("inspect", *table)


def test_a_copied_model_predicts_what_madlibs_function_does(postgres):
    fit(postgres, CLASSIFIER, {"species": "NULL::text[]"}, 255)
    fill(postgres, CLASSIFIER, 255)
    netlift("store", "add", "--db", postgres.place, "--madlib-table=fitted", "--name=m")
    postgres.run("SELECT netlift.madlib_keras_predict('fitted', 'test', 'id', 'x', 'scored')")
    assert_written(postgres, ranked(CLASSIFIER.y, "species"))
    assert_close([y for (y,) in postgres.run("SELECT netlift.predict('m', x) FROM test ORDER BY id")], CLASSIFIER.y)


def test_a_lone_null_label_numbers_the_classes(postgres):
    fit(postgres, CLASSIFIER, {"species": "ARRAY[NULL]::smallint[]"}, 1)
    fill(postgres, CLASSIFIER)
    # A table whose own name has a dot is not mistaken for one in a schema.
    postgres.run("CREATE SCHEMA s; ALTER TABLE fitted SET SCHEMA s; ALTER TABLE fitted_summary SET SCHEMA s")
    postgres.run('CREATE TABLE "s.fitted" (model_arch json, model_weights bytea)')
    postgres.run("SELECT netlift.madlib_keras_predict('s.fitted', 'test', 'id', 'x', 'scored')")
    assert_written(postgres, ranked(CLASSIFIER.y, "species"))


def test_models_are_loaded_and_deleted_as_in_madlib(postgres):
    postgres.run("SELECT netlift.load_keras_model('Archs', ?)", stored(NESTED)[0])
    postgres.run("SELECT netlift.load_keras_model('Archs', ?, ?, 'it''s', 'mine')", *stored(CLASSIFIER))
    rows = postgres.run('SELECT model_id, model_arch::text, model_weights, name, description FROM "Archs" ORDER BY 1')
    assert rows == [(1, stored(NESTED)[0], None, None, None), (2, *stored(CLASSIFIER), "it's", "mine")]
    with pytest.raises(errors.NoDataFound):
        postgres.run("SELECT netlift.delete_keras_model('Archs', 3)")
    for number, is_kept in ((1, True), (2, False)):
        postgres.run("SELECT netlift.delete_keras_model('Archs', ?)", number)
        assert postgres.value("SELECT to_regclass('\"Archs\"') IS NOT NULL") == is_kept

    postgres.run(f"CREATE TABLE two (model_id integer, {COLUMNS}); INSERT INTO two VALUES (7)")
    load(postgres, CLASSIFIER, "public.two")
    assert postgres.run("SELECT model_id FROM two ORDER BY 1") == [(7,), (8,)]
    postgres.run("ALTER TABLE two DROP name, DROP description")
    with pytest.raises(errors.UndefinedColumn, match="name, description"):
        load(postgres, CLASSIFIER, "two")


@pytest.mark.parametrize("model", ["predict_byom('archs', 1", "predict('fitted'"])
def test_every_pred_type_keeps_its_rows(iris, model):
    name = "dependent_var" if "byom" in model else "species"
    for pred_type, keeps, columns in [
        ("", lambda rank, prob: True, 5),
        (", NULL", lambda rank, prob: True, 5),
        (", 'prob', TRUE", lambda rank, prob: True, 5),
        (", 'response'", lambda rank, prob: rank == 1, 4),
        (", 1", lambda rank, prob: rank == 1, 5),
        (", 2", lambda rank, prob: rank <= 2, 5),
        (", '2'", lambda rank, prob: rank <= 2, 5),
        (", 100", lambda rank, prob: True, 5),
        (", 0.2", lambda rank, prob: prob > 0.2, 5),
        (", 0.0", lambda rank, prob: True, 5),
    ]:
        iris.run(f"SELECT netlift.madlib_keras_{model}, 'test', 'id', 'x', 'scored'{pred_type})")
        types = iris.run(
            "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute "
            "WHERE attrelid = 'scored'::regclass AND attnum > 0 ORDER BY attnum"
        )
        assert (
            types
            == [
                ("id", "smallint"),
                ("class_name", "text"),
                ("class_value", "text"),
                ("prob", "double precision"),
                ("rank", "integer"),
            ][:columns]
        )
        assert_written(iris, ranked(CLASSIFIER.y, name, keeps=keeps), columns)
    for pred_type in ("'top'", "0", "-1", "1.0", "-0.1", "'NaN'::float8"):
        with pytest.raises(errors.InvalidParameterValue, match="pred_type"):
            iris.run(f"SELECT netlift.madlib_keras_{model}, 'test', 'id', 'x', 'scored', {pred_type})")


def test_byom_takes_labels_and_a_normalising_constant(postgres):
    load(postgres, CLASSIFIER)
    fill(postgres, CLASSIFIER, 255)
    for labels in ([SPECIES], SPECIES, [[*SPECIES[:2], None]]):
        postgres.run(
            "SELECT netlift.madlib_keras_predict_byom('archs', 1, 'test', 'id', 'x', 'scored', 'prob', NULL, ?, 255)",
            labels,
        )
        assert_written(postgres, ranked(CLASSIFIER.y, "dependent_var", np.array(labels, object).ravel()))


def test_several_inputs_and_outputs(postgres):
    load(postgres, HEADS)
    fit(postgres, HEADS, {"colour": "'{red, green, NULL}'::varchar[]", "size": "'{10, 20}'::integer[]"}, 0.5)
    fill(postgres, HEADS, 0.5)
    colour, size = HEADS.outputs.values()
    postgres.run("SELECT netlift.madlib_keras_predict('fitted', 'test', 'id', 'x, x2', 'scored')")
    assert_written(postgres, ranked(colour, "colour", ["red", "green", None]) + ranked(size, "size", ["10", "20"]))
    postgres.run(
        "SELECT netlift.madlib_keras_predict_byom('archs', 1, 'test', 'id', 'x,x2', 'scored', 'prob', "
        "class_values => '{{r, g, b}, {small, large, NULL}}', normalizing_const => 0.5, dependent_count => 2)"
    )
    assert_written(
        postgres, ranked(colour, "dependent_var_0", "rgb") + ranked(size, "dependent_var_1", ["small", "large"])
    )


def test_mst_key_chooses_among_models_that_were_fitted_together(iris):
    call = "SELECT netlift.madlib_keras_predict('fitted', 'test', 'id', 'x', 'scored', 'prob', FALSE, {})"
    with pytest.raises(errors.InvalidParameterValue, match="no such column"):
        iris.run(call.format(2))
    iris.run("ALTER TABLE fitted ADD mst_key integer DEFAULT 2")
    iris.run("INSERT INTO fitted VALUES (?, ?, 1)", *stored(OTHER_CLASSIFIER)[::-1])
    with pytest.raises(errors.InvalidParameterValue, match="one must be given"):
        iris.run(call.format("NULL"))
    iris.run(call.format(2))
    assert_written(iris, ranked(CLASSIFIER.y, "species"))
    netlift("check", "--db", iris.place, "--madlib-table=fitted", "--id=1", *OTHER_CLASSIFIER.check_words())


def test_a_null_input_keeps_its_row(iris):
    iris.run("UPDATE test SET x = NULL WHERE id = 3")
    iris.run("SELECT netlift.madlib_keras_predict('fitted', 'test', 'id', 'x', 'scored')")
    assert iris.run("SELECT * FROM scored WHERE id = 3") == [(3, "species", None, None, None)]


def test_changed_weights_are_seen(iris):
    for case in (CLASSIFIER, OTHER_CLASSIFIER):
        iris.run("UPDATE archs SET model_weights = ?", stored(case)[1])
        iris.run("DROP TABLE test")
        fill(iris, case)
        iris.run("SELECT netlift.madlib_keras_predict_byom('archs', 1, 'test', 'id', 'x', 'scored')")
        assert_written(iris, ranked(case.y, "dependent_var"))


def test_wrong_arguments_name_their_cause_and_write_nothing(iris):
    iris.run("CREATE TABLE batches AS SELECT id, ARRAY[x, x] AS x FROM test; CREATE TABLE empty (LIKE test)")
    iris.run("INSERT INTO archs SELECT 2, model_arch, substr(model_weights, 5) FROM archs")
    iris.run("INSERT INTO archs SELECT 3, model_arch FROM archs LIMIT 1")
    for arguments, cause in {
        "'missing', 1, 'test', 'id', 'x', 'scored'": "no table named 'missing'",
        "'archs', 9, 'empty', 'id', 'x', 'scored'": "no model whose model_id is 9",
        "'archs', 2, 'test', 'id', 'x', 'scored'": "464 bytes are not the 117 float32 values",
        "'archs', 3, 'test', 'id', 'x', 'scored'": "no weights",
        "'archs', 1, 'test', 'key', 'x', 'scored'": "no column named 'key'",
        "'archs', 1, 'test', 'id', 'x, x', 'scored'": "a column for each",
        "'archs', 1, 'test', 'id', 'x', 'test'": "already exists",
        "'archs', 1, 'batches', 'id', 'x', 'scored'": "one example",
        "'archs', 1, 'test', 'id', 'x', 'scored', class_values => '{{a, b}}'": "2 class values",
        "'archs', 1, 'test', 'id', 'x', 'scored', class_values => '{{a, b, c, d}}'": "4 class values",
        "'archs', 1, 'test', 'id', 'x', 'scored', normalizing_const => 0": "above 0",
        "'archs', 1, 'test', 'id', 'x', 'scored', dependent_count => 2": "dependent_count is for 2",
    }.items():
        with pytest.raises(errors.DatabaseError, match=cause):
            iris.run(f"SELECT netlift.madlib_keras_predict_byom({arguments})")
    assert iris.value("SELECT to_regclass('scored')") is None


def test_identifiers_are_quoted(iris):
    name = "a\"; DROP TABLE fitted; --'%s"
    quoted = '"' + name.replace('"', '""') + '"'
    load(iris, CLASSIFIER, name + "1")
    iris.run(f'CREATE TABLE {quoted} AS SELECT id AS {quoted}, x AS "X, or y" FROM test')
    iris.run(
        "SELECT netlift.madlib_keras_predict_byom(?, 1, ?, ?, '\"X, or y\"', ?)", name + "1", quoted, name, name + "2"
    )
    assert_written(iris, ranked(CLASSIFIER.y, "dependent_var"), table=quoted[:-1] + '2"')
    iris.run("SELECT netlift.madlib_keras_predict('PUBLIC.Fitted', 'public.TEST', 'ID', 'X', 'public.Scored')")
    assert_written(iris, ranked(CLASSIFIER.y, "species"))


def test_table_privileges_hold(iris, new_name):
    role, call = new_name(), "SELECT netlift.madlib_keras_predict_byom('archs', 1, 'test', 'id', 'x', 'scored')"
    iris.run(call)
    iris.run(f"DROP TABLE scored; CREATE ROLE {role}")
    for privilege, thing in (("SELECT", "table archs"), ("SELECT", "table test"), ("CREATE", "schema public")):
        with pytest.raises(errors.InsufficientPrivilege, match=thing):
            iris.run(f"SET LOCAL ROLE {role}; {call}")
        iris.run(f"GRANT {privilege} ON {thing} TO {role}")
    iris.run(f"SET ROLE {role}; {call}")
    for function, arguments, types in (
        ("load_keras_model", "'archs', '[]'", "varchar, json, bytea, text, text"),
        ("delete_keras_model", "'archs', 1", "varchar, integer"),
    ):
        with pytest.raises(errors.InsufficientPrivilege, match=f"function {function}"):
            iris.run(f"SELECT netlift.{function}({arguments})")
        iris.run(f"RESET ROLE; GRANT EXECUTE ON FUNCTION netlift.{function}({types}) TO {role}; SET ROLE {role}")
        with pytest.raises(errors.InsufficientPrivilege, match="table archs"):
            iris.run(f"SELECT netlift.{function}({arguments})")


def test_a_call_without_arguments_gives_help(postgres):
    for function, argument in {
        "load_keras_model": "model_weights bytea",
        "delete_keras_model": "model_id integer",
        "madlib_keras_predict": "mst_key integer",
        "madlib_keras_predict_byom": "class_values text[]",
    }.items():
        assert argument in postgres.value(f"SELECT netlift.{function}()")
        assert argument in postgres.value(f"SELECT netlift.{function}('usage')")


def test_prediction_keeps_a_parallel_plan_unless_the_model_is_temporary(iris):
    plans = []
    iris.connection.add_notice_handler(lambda notice: plans.append(notice.message_primary))
    iris.run("CREATE TEMPORARY TABLE mine AS TABLE archs; LOAD 'auto_explain'")
    for setting in (
        "min_parallel_table_scan_size",
        "parallel_setup_cost",
        "parallel_tuple_cost",
        "parallel_leader_participation",
        "auto_explain.log_min_duration",
    ):
        iris.run(f"SET {setting} = 0")
    iris.run("SET auto_explain.log_nested_statements = on; SET auto_explain.log_level = notice")
    for table, is_parallel in (("mine", False), ("archs", True)):
        plans.clear()
        iris.run(f"SELECT netlift.madlib_keras_predict_byom('{table}', 1, 'test', 'id', 'x', 'scored')")
        [plan] = [plan for plan in plans if "Query Text: CREATE TABLE scored" in plan]
        assert ("Parallel Seq Scan on test" in plan) == is_parallel
        assert_written(iris, ranked(CLASSIFIER.y, "dependent_var"))


def test_concurrent_loads_each_get_an_id(postgres, cluster):
    call = "SELECT netlift.load_keras_model('archs', '[]'), pg_sleep(0.1)"
    line = [cluster.programs / "psql", "--no-psqlrc", "-c", call, postgres.place]
    writers = [subprocess.Popen(line) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert postgres.run("SELECT model_id FROM archs ORDER BY 1") == [(1,), (2,), (3,), (4,)]
