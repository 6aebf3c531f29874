import hashlib
import random
import shutil
import subprocess

import psycopg
import pytest
from psycopg import errors
from support import (
    BUCKET,
    CLASSIFIER,
    EVERY_FORMAT,
    FIXTURES,
    HEADS,
    HOSTILE_NAMES,
    LAMBDAS,
    NESTED,
    OTHER_CLASSIFIER,
    PICTURES,
    Case,
    assert_close,
    damaged_hdf5,
    netlift,
)

OTHER_PICTURES = Case("keras/k3-sequential-archive")

# A GraphDef that doubles a vector until an element reaches 1, so never for zeros.
ENDLESS_LOOP = b"""
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: -1 } } } } }
node { name: "enter" op: "Enter" input: "x" attr { key: "frame_name" value { s: "loop" } } }
node { name: "merge" op: "Merge" input: "enter" input: "next" }
node { name: "axis" op: "Const" input: "^merge" attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 0 } } } }
node { name: "one" op: "Const" input: "^merge" attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 1 } } } }
node { name: "largest" op: "Max" input: "merge" input: "axis" }
node { name: "less" op: "Less" input: "largest" input: "one" }
node { name: "condition" op: "LoopCond" input: "less" }
node { name: "switch" op: "Switch" input: "merge" input: "condition" }
node { name: "twice" op: "Add" input: "switch:1" input: "switch:1" }
node { name: "next" op: "NextIteration" input: "twice" }
node { name: "y" op: "Exit" input: "switch" }
"""

# The largest in each row of x times its transpose, which takes 4 MB on the way.
OUTER_PRODUCT = b"""
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: 1000 } dim { size: 1 } } } } }
node { name: "outer" op: "MatMul" input: "x" input: "x" attr { key: "transpose_b" value { b: true } } }
node { name: "axis" op: "Const" attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 0 } } } }
node { name: "y" op: "Max" input: "outer" input: "axis" }
"""

WITH_DEFAULT = b"""
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "two" op: "Const" attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 2 } } } }
node { name: "scale" op: "PlaceholderWithDefault" input: "two" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Mul" input: "x" input: "scale" }
"""


def add_model(postgres, name, content):
    return postgres.value("SELECT netlift.add_model(?, ?)", name, content)


def predict(postgres, name, x):
    return postgres.value("SELECT netlift.predict(?, ?::real[])", name, x.tolist())


def expect(postgres, name, case):
    assert_close(predict(postgres, name, case.x[0]), case.y[0])


def test_a_model_from_bytea_gives_kerass_answers(postgres, tmp_path):
    for version, case in enumerate([PICTURES, OTHER_PICTURES], 1):
        assert add_model(postgres, "m", case.path.read_bytes()) == version
        expect(postgres, "m", case)
        assert_close(predict(postgres, "m", case.x), case.y)
    expect(postgres, "m@1", PICTURES)
    netlift("check", "m@1", "--db", postgres.place, *PICTURES.check_words())
    assert postgres.value("SELECT netlift.remove_model('m')") == 2


def test_any_array_of_numbers_is_an_input(postgres):
    postgres.add("m", NESTED)
    assert_close(predict(postgres, "m", NESTED.x[0].ravel()), NESTED.y[0])
    for kind in ("float8[]", "numeric[]", "text"):
        assert_close(
            postgres.value(f"SELECT netlift.predict('m', ?::real[]::{kind})", NESTED.x[0].tolist()), NESTED.y[0]
        )
    whole = "{" + ", ".join(map(str, range(-6, 6))) + "}"
    casts = ["::real[]", "::smallint[]", "::integer[]", "::bigint[]", ""]
    first, *others = (postgres.value(f"SELECT netlift.predict('m', '{whole}'{cast})") for cast in casts)
    assert others == [first] * 4


def test_an_id_keeps_every_digit_or_is_refused(postgres):
    add_model(postgres, "m", BUCKET)
    for ids in ("ARRAY[{}, 1]", "ARRAY[{}, 1.0]", "ARRAY[{}.00, 1]", "'{{{}, 1e0}}'"):
        assert postgres.value(f"SELECT netlift.predict('m', {ids.format(1234567890123456789)})") == [789, 1]
    assert postgres.value("SELECT netlift.predict('m', '[1234567890123456789, 1.0]'::jsonb)") == [789, 1]
    assert postgres.value("SELECT netlift.predict('m', ARRAY[16777215]::real[])") == [215]
    for ids, cause in {
        "ARRAY[1234567890123456789]::float8[]": "lost its last digits",
        "ARRAY[16777217]::real[]": "lost its last digits",
        "ARRAY[4503599627370497.5]": "would change element 0",
        "ARRAY[1, 9223372036854775808]": "would change element 1",
        "'{NaN}'": "would change element 0",
        "ARRAY[1.0, NULL]": "holds a NULL",
    }.items():
        with pytest.raises(errors.DataException, match=cause):
            postgres.run(f"SELECT netlift.predict('m', {ids})")


def test_an_input_of_floats_rounds_a_whole_number(postgres):
    add_model(postgres, "loop", ENDLESS_LOOP)
    for given in ("ARRAY[1700000001]", "ARRAY[1700000001]::bigint[]", "ARRAY[1700000001.0]"):
        assert postgres.value(f"SELECT netlift.predict('loop', {given}) = ARRAY[1700000001]::real[]")


def test_stored_arrays_of_every_kind_of_header_are_read(postgres):
    """A short array has no alignment, a long one is compressed or toasted, and PL/pgSQL's are expanded objects."""
    add_model(postgres, "loop", ENDLESS_LOOP)
    postgres.run("CREATE TABLE t (odd boolean, x real[])")
    postgres.run(
        "INSERT INTO t SELECT true, ARRAY(SELECT 1 + noise * random() FROM generate_series(1, n)) "
        "FROM unnest('{1, 3, 100, 50000}'::int[]) AS n, unnest('{0, 1}'::int[]) AS noise"
    )
    assert postgres.run("SELECT netlift.predict('loop', x) = x FROM t") == [(True,)] * 8
    postgres.run(
        "DO $$ DECLARE x real[] := '{NULL, 2}'; BEGIN x[1] := 3; ASSERT netlift.predict('loop', x) = '{3, 2}'; END $$"
    )


def test_jsonb_names_inputs_and_outputs_in_every_format(postgres):
    postgres.add("m", HEADS)
    HEADS.check_named(postgres.value("SELECT netlift.predict('m', ?::jsonb)", HEADS.named_inputs(2)), 2)
    for name in EVERY_FORMAT:
        case = Case(name)
        postgres.add(name, case)
        case.check_named(postgres.value("SELECT netlift.predict(?, ?::jsonb)", name, case.named_inputs()))


def test_null_gives_null(postgres):
    postgres.add("m", HEADS)
    for arguments in ("'m', NULL", "NULL, '{1}'::real[]", "'m', NULL::jsonb", "'m', jsonb_build_object('facts', NULL)"):
        assert postgres.value(f"SELECT netlift.predict({arguments})") is None
    assert postgres.value("SELECT netlift.add_model('n', NULL)") is None


def test_a_bad_row_or_model_is_an_error_and_the_connection_lives(postgres):
    postgres.add("m", CLASSIFIER)
    postgres.add("heads", HEADS)
    warnings = []
    postgres.connection.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    add_model(postgres, "lambdas", LAMBDAS.path.read_bytes())
    assert "lambdas@1 is stored, but it cannot run" in warnings[0]
    for call, cause in {
        "predict('m', '{1, 2, 3}')": "must have the shape",
        "predict('m', '{ }')": "must have the shape",
        "predict('m', '{1, 2, NULL, 4}')": "holds a NULL",
        "predict('m', '{1, 2, 3, 1e300}')": "would change element 3",
        "predict('m', '\"text\"'::jsonb)": "JSON string where a number",
        "predict('m@7', '{1}')": "newest version is 1",
        "predict('%s %n', '{1}')": 'no model named "%s %n"',
        "predict('heads', '{1}')": "takes 2 inputs",
        "add_model('n', '')": "empty",
        "add_model('n', '/etc/passwd')": "not a model",
        "add_model('n@1', 'x')": "NAME@VERSION",
    }.items():
        with pytest.raises(errors.DataException, match=cause):
            postgres.run(f"SELECT netlift.{call}")
        expect(postgres, "m", CLASSIFIER)


def test_a_damaged_file_never_reaches_libhdf5_in_the_backend(postgres):
    with pytest.raises(errors.DataException, match=r"^m: "):
        add_model(postgres, "m", damaged_hdf5("crashes"))
    # A damaged file that was written straight into the table is kept from the backend too.
    add_model(postgres, "m", PICTURES.path.read_bytes())
    postgres.run("UPDATE netlift.files SET content = ?", damaged_hdf5("crashes"))
    postgres.run("UPDATE netlift.models SET checksum = ?", hashlib.sha256(damaged_hdf5("crashes")).hexdigest())
    with pytest.raises(errors.DataException, match=r"^model: "):
        predict(postgres, "m", PICTURES.x[0])
    with pytest.raises(errors.DataException, match="damaged"):
        add_model(postgres, "m", damaged_hdf5("hangs"))
    assert postgres.models() == [("m", 1)]


def test_a_model_with_changed_bytes_is_scored_or_refused(postgres):
    rng, refused = random.Random(9), 0
    for case in map(Case, ["keras/k3-sequential-archive", "tensorflow/loops-v2", "onnx/residual"]):
        for _ in range(40):
            content = bytearray(case.path.read_bytes())
            content[rng.randrange(len(content))] = rng.randrange(256)
            try:
                add_model(postgres, "m", bytes(content))
                postgres.run("SELECT netlift.predict('m', ?::jsonb)", case.named_inputs())
            except (errors.DataException, errors.FeatureNotSupported, errors.ProgramLimitExceeded):
                refused += 1
    assert 0 < refused < 120
    add_model(postgres, "m", PICTURES.path.read_bytes())
    expect(postgres, "m", PICTURES)


def test_a_model_cannot_reach_the_servers_files(postgres, cluster):
    """The backend runs in the data folder, so that is where a relative name would lead."""
    case = Case("onnx/encoder")
    for file in case.folder.iterdir():
        shutil.copy(file, cluster.folder / "data")
    with pytest.raises(errors.DataException, match=r"weights\.bin"):
        add_model(postgres, "m", case.path.read_bytes())


def test_a_long_query_can_be_cancelled(postgres):
    postgres.add("m", CLASSIFIER)
    add_model(postgres, "loop", ENDLESS_LOOP)
    for query in (
        "SELECT count(netlift.predict('m', ARRAY[i, 2, 3, 4]::real[])) FROM (SELECT generate_series(1, 1e12) i) t",
        "SELECT netlift.predict('loop', array_fill(0::real, '{1000000}'))",
        f"SELECT netlift.add_model('n', decode('{damaged_hdf5('hangs').hex()}', 'hex'))",
    ):
        postgres.run("SET statement_timeout = '300ms'")
        with pytest.raises(errors.QueryCanceled, match="statement timeout"):
            postgres.run(query)
        postgres.run("RESET statement_timeout")
    expect(postgres, "m", CLASSIFIER)


def test_the_cache_follows_replacements_and_rollbacks(postgres, new_postgres):
    add_model(postgres, "m", PICTURES.path.read_bytes())
    expect(postgres, "m", PICTURES)
    with postgres.connection.transaction(force_rollback=True):
        postgres.run("SELECT netlift.remove_model('m')")
        assert add_model(postgres, "m", OTHER_PICTURES.path.read_bytes()) == 2
        expect(postgres, "m", OTHER_PICTURES)
    expect(postgres, "m", PICTURES)

    other = new_postgres(postgres.place)
    postgres.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
    expect(postgres, "m", PICTURES)
    add_model(other, "m", OTHER_PICTURES.path.read_bytes())
    expect(postgres, "m", PICTURES)
    postgres.run("COMMIT")
    expect(postgres, "m", OTHER_PICTURES)


def test_a_call_in_plpgsql_follows_replacements_and_rollbacks(postgres):
    """PL/pgSQL keeps an expression's state until the transaction ends."""
    postgres.add("m", CLASSIFIER)
    postgres.add("m", OTHER_CLASSIFIER)
    postgres.run(
        "CREATE FUNCTION score(x real[]) RETURNS real[] LANGUAGE plpgsql "
        "AS 'BEGIN RETURN netlift.predict(''m'', x); END'"
    )
    postgres.run("""
        CREATE FUNCTION scores(x real[], OUT before real[], OUT during real[], OUT after real[]) LANGUAGE plpgsql AS $$
        BEGIN
          before := score(x);
          BEGIN
            DELETE FROM netlift.models WHERE version = 2;
            during := score(x);
            RAISE division_by_zero;
          EXCEPTION WHEN division_by_zero THEN
            after := score(x);
          END;
        END $$""")
    x = CLASSIFIER.x[0]
    [got] = postgres.run("SELECT * FROM scores(?::real[])", x.tolist())
    newest = predict(postgres, "m@2", x)
    assert got == (newest, predict(postgres, "m@1", x), newest)
    assert got[0] != got[1]


def test_a_model_is_read_once_unless_the_cache_is_full(postgres):
    add_model(postgres, "a", PICTURES.path.read_bytes())
    add_model(postgres, "b", OTHER_PICTURES.path.read_bytes())
    expect(postgres, "a", PICTURES)
    postgres.run("UPDATE netlift.files SET content = 'gone' WHERE model_id = 1")
    expect(postgres, "b", OTHER_PICTURES)
    expect(postgres, "a", PICTURES)
    postgres.run("SET netlift.cache_size = 0")
    expect(postgres, "b", OTHER_PICTURES)
    with pytest.raises(errors.DataException, match="checksum"):
        expect(postgres, "a", PICTURES)


@pytest.mark.parametrize("cache_size", ["0", "'1GB'"])
def test_each_row_may_name_its_own_model(postgres, cache_size):
    postgres.run(f"SET netlift.cache_size = {cache_size}")
    for index, name in enumerate(HOSTILE_NAMES):
        postgres.add(name, OTHER_CLASSIFIER if index % 2 else CLASSIFIER)
    query = "SELECT name, netlift.predict(name, ?::real[]) FROM generate_series(1, 3) AS i, netlift.models ORDER BY i"
    for name, scores in postgres.run(query, CLASSIFIER.x[0].tolist()):
        assert scores == predict(postgres, name, CLASSIFIER.x[0])


def test_workers_share_a_scan(postgres):
    add_model(postgres, "m", PICTURES.path.read_bytes())
    postgres.run("CREATE TABLE t AS SELECT ?::real[] AS x FROM generate_series(1, 2000)", PICTURES.x[0].tolist())
    for setting in (
        "min_parallel_table_scan_size = 0",
        "parallel_setup_cost = 0",
        "parallel_leader_participation = off",
    ):
        postgres.run(f"SET {setting}")
    scan = "SELECT netlift.predict('m', x) AS a, netlift.predict('m', to_jsonb(x)) AS b FROM t"
    [plan] = postgres.value(f"EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) CREATE TABLE scored AS {scan}")
    assert plan["Plan"]["Workers Launched"] == 2
    assert all("predict" in column for column in plan["Plan"]["Plans"][0]["Output"])
    [(a, b, count)] = postgres.run("SELECT a, b, count(*) FROM scored GROUP BY a, b")
    assert count == 2000
    assert_close([a, b], [PICTURES.y[0]] * 2)


def test_privileges_hold_even_for_a_cached_model(postgres, new_name):
    def is_denied(action, thing):
        postgres.run(f"SET ROLE {role}")
        with pytest.raises(errors.InsufficientPrivilege, match=thing):
            action()
        postgres.run("RESET ROLE")

    def add():
        add_model(postgres, "m", PICTURES.path.read_bytes())

    def score():
        expect(postgres, "m", PICTURES)

    role = new_name()
    postgres.run(f"CREATE ROLE {role}")
    add()
    score()
    is_denied(score, "table models")
    postgres.run(f"GRANT SELECT ON netlift.models TO {role}")
    is_denied(score, "table files")
    postgres.run(f"GRANT SELECT ON netlift.files TO {role}")
    is_denied(add, "function add_model")
    is_denied(lambda: postgres.run("SELECT netlift.remove_model('m')"), "function remove_model")
    postgres.run(f"GRANT EXECUTE ON FUNCTION netlift.add_model TO {role}")
    is_denied(add, "table models")
    postgres.run(f"GRANT INSERT ON netlift.models, netlift.files TO {role}; SET ROLE {role}")
    add()
    score()
    postgres.run(f"RESET ROLE; ALTER TABLE netlift.models ENABLE ROW LEVEL SECURITY; SET ROLE {role}")
    with pytest.raises(errors.DataException, match='no model named "m"'):
        score()


def test_a_second_writer_waits_for_the_first(postgres, new_postgres):
    other, content = new_postgres(postgres.place), PICTURES.path.read_bytes()
    with postgres.connection.transaction():
        assert add_model(postgres, "m", content) == 1
        other.run("SET lock_timeout = '50ms'")
        with pytest.raises(errors.LockNotAvailable):
            add_model(other, "m", content)
    assert add_model(other, "m", content) == 2


def test_a_store_of_an_ordinary_role_must_be_taken_over_first(new_postgres, new_name):
    database, role = new_postgres(), new_name()
    database.add("m", CLASSIFIER)
    database.run(f"CREATE ROLE {role}")
    database.run("CREATE FUNCTION netlift._parts(varchar) RETURNS text[] LANGUAGE sql RETURN '{x}'::text[]")
    for thing in ("SCHEMA netlift", "TABLE netlift.files", "FUNCTION netlift._parts(varchar)"):
        database.run(f"ALTER {thing} OWNER TO {role}")
        with pytest.raises(errors.InsufficientPrivilege, match=f"belongs to {role}"):
            database.run("CREATE EXTENSION netlift")
        database.run(f"ALTER {thing} OWNER TO CURRENT_USER")
    database.run("DROP FUNCTION netlift._parts(varchar)")
    with database.connection.transaction():
        path = database.value("SHOW search_path")
        database.run("CREATE EXTENSION netlift")
        assert database.value("SHOW search_path") == path
    expect(database, "m", CLASSIFIER)


def test_the_hint_for_taking_over_a_store_is_enough(new_postgres, new_name):
    database, role = new_postgres(), new_name()
    database.run(f"CREATE ROLE {role}; GRANT CREATE ON DATABASE {database.connection.info.dbname} TO {role}")
    netlift("store", "add", PICTURES.path, "--name=m", "--db", f"{database.place}?options=-crole%3D{role}")
    for thing in ("SCHEMA netlift", "TABLE {}schema_version", "TABLE {}models", "TABLE {}files"):
        database.run(f"ALTER {thing} OWNER TO CURRENT_USER")
    database.run("CREATE EXTENSION netlift; SELECT netlift.remove_model('m')")
    database.run(f"REVOKE ALL ON DATABASE {database.connection.info.dbname} FROM {role}; DROP ROLE {role}")
    assert database.add("m", PICTURES)["version"] == 2


def test_a_role_that_may_score_may_dump(postgres, cluster, new_name):
    role = new_name()
    postgres.add("m", CLASSIFIER)
    postgres.run(f"CREATE ROLE {role}; GRANT SELECT ON netlift.models, netlift.files TO {role}")
    assert b"COPY netlift.files" in subprocess.check_output(
        [cluster.programs / "pg_dump", "--role", role, postgres.place]
    )


def test_working_memory_counts_in_the_cache_and_has_a_limit(postgres, new_name):
    def score(name):
        return postgres.value("SELECT netlift.predict(?, array_fill(1::real, '{1000}'))", name)

    add_model(postgres, "large", OUTER_PRODUCT)
    add_model(postgres, "m", PICTURES.path.read_bytes())
    postgres.run("SET netlift.cache_size = '2MB'")
    assert score("large") == [1] * 1000
    postgres.run("BEGIN; UPDATE netlift.files SET content = 'gone' WHERE model_id = 1")
    expect(postgres, "m", PICTURES)
    with pytest.raises(errors.DataException, match="checksum"):
        score("large")
    postgres.run("ROLLBACK; SET netlift.memory_limit = '2MB'")
    with pytest.raises(errors.ProgramLimitExceeded, match="limit of 2 MiB"):
        score("large")
    role = new_name()
    postgres.run(f"CREATE ROLE {role}; SET ROLE {role}")
    with pytest.raises(errors.InsufficientPrivilege):
        postgres.run("SET netlift.memory_limit = '1GB'")


def test_adding_a_model_keeps_to_the_limit_on_memory(postgres):
    # The model's doc_string, field 6, is given 4 MiB.
    content = (FIXTURES / "released/6d81564/trained.onnx").read_bytes() + b"\x32\x80\x80\x80\x02" + b"." * (4 << 20)
    postgres.run("SET netlift.memory_limit = '2MB'")
    with pytest.raises(errors.ProgramLimitExceeded, match="limit of 2 MiB"):
        add_model(postgres, "large", content)
    assert postgres.models() == []
    postgres.run("RESET netlift.memory_limit")
    assert add_model(postgres, "large", content) == 1


def test_adding_a_model_shows_its_notes(postgres):
    notices = []
    postgres.connection.add_notice_handler(lambda notice: notices.append((notice.severity, notice.message_primary)))
    add_model(postgres, "m", WITH_DEFAULT)
    [(severity, message)] = notices
    assert severity == "NOTICE"
    assert message.startswith('m@1: "scale" is 2 unless')


def test_names_are_converted_for_a_database_that_is_not_utf8(new_postgres):
    latin = new_postgres(options="ENCODING LATIN1 TEMPLATE template0")
    latin.run("CREATE EXTENSION netlift")
    add_model(latin, "modèle", PICTURES.path.read_bytes())
    expect(latin, "modèle", PICTURES)
    assert latin.models() == [("modèle", 1)]
    with pytest.raises(psycopg.DataError, match=r'"modéle".*"modèle"'):
        expect(latin, "modéle", PICTURES)
