"""Row security, and what a role with no grants can do."""

import pytest
from psycopg import errors
from support import CLASSIFIER, PICTURES, netlift, refusal
from test_madlib import fill, load, stored
from test_postgres import add_model, expect

SCORE = f"netlift.predict('m', ARRAY{CLASSIFIER.x[0].tolist()}::real[])"


@pytest.fixture
def role(postgres, new_name):
    name = new_name()
    postgres.run(f"CREATE ROLE {name}")
    return name


@pytest.fixture
def reader(postgres, role):
    postgres.add("m", CLASSIFIER)
    postgres.run(f"GRANT SELECT ON netlift.models, netlift.files TO {role}")
    return role


def protect(postgres, table, condition):
    postgres.run(f"ALTER TABLE netlift.{table} ENABLE ROW LEVEL SECURITY")
    postgres.run(f"CREATE POLICY seen ON netlift.{table} FOR SELECT USING ({condition})")


@pytest.mark.parametrize("table", ["models", "files"])
@pytest.mark.parametrize(
    "condition",
    [
        "current_setting('app.tenant', true) = 'owner'",
        "current_setting('app.' || lower(left(version(), 0)) || 'tenant') = 'owner'",
        "tenant() = 'owner'",
        "immutable_tenant() = 'owner'",
        "EXISTS (SELECT FROM owners)",
    ],
    ids=["setting", "computed", "function", "immutable", "nested"],
)
def test_a_setting_that_changes_between_rows_takes_effect(postgres, reader, table, condition):
    postgres.run(f"""
        CREATE FUNCTION tenant() RETURNS text STABLE LANGUAGE plpgsql
          AS $$ BEGIN RETURN current_setting('app.tenant'); END $$;
        CREATE FUNCTION immutable_tenant() RETURNS text IMMUTABLE LANGUAGE plpgsql
          AS $$ BEGIN RETURN current_setting('app.tenant'); END $$;
        CREATE TABLE owners AS SELECT 'owner' AS name;
        GRANT SELECT ON owners TO PUBLIC;
        ALTER TABLE owners ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON owners USING (name = current_setting('app.tenant'));
        CREATE FUNCTION score(tenant text) RETURNS real[] LANGUAGE plpgsql
          AS $$ BEGIN PERFORM set_config('app.tenant', tenant, true); RETURN {SCORE}; END $$""")
    protect(postgres, table, condition)
    postgres.run(f"SET ROLE {reader}")
    for call in ("score(tenant)", f"set_config('app.tenant', tenant, true), {SCORE}"):
        query = f"SELECT {call} FROM unnest(?::text[]) AS tenant"
        assert len(postgres.run(query, ["owner"] * 8)) == 8
        with pytest.raises(errors.DataException, match=r"no model named|hidden"):
            postgres.run(query, ["owner", "owner", "stranger"])


def test_a_role_that_changes_between_rows_takes_effect(postgres, reader):
    protect(postgres, "models", "false")
    with pytest.raises(errors.DataException, match="no model named"):
        postgres.run(f"SELECT set_config('role', who, true), {SCORE} FROM unnest(?::text[]) AS who", ["none", reader])


def test_a_policy_on_a_setting_costs_no_query_for_each_row(postgres, reader):
    protect(postgres, "models", "current_setting('app.tenant') = 'owner' AND pg_has_role(current_user, 'USAGE')")
    postgres.run(f"BEGIN; SET ROLE {reader}; SET app.tenant = 'owner'")
    scans = "SELECT seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relname = 'models'"
    before = postgres.value(scans)
    postgres.run(f"SELECT {SCORE} FROM generate_series(1, 1000)")
    assert postgres.value(scans) - before < 10
    postgres.run("COMMIT")


def test_the_cache_gives_no_file_that_is_hidden(postgres, reader):
    expect(postgres, "m", CLASSIFIER)
    protect(postgres, "files", "path <> 'model_weights'")
    postgres.run(f"SET ROLE {reader}")
    with pytest.raises(errors.DataException, match="hidden from this user"):
        expect(postgres, "m", CLASSIFIER)


def test_the_cache_does_not_take_a_rows_checksum_on_trust(postgres):
    postgres.add("m", CLASSIFIER)
    postgres.add("copy", CLASSIFIER)
    postgres.run("UPDATE netlift.files SET content = '' WHERE model_id = 2")
    expect(postgres, "m", CLASSIFIER)
    with pytest.raises(errors.DataException, match="checksum"):
        expect(postgres, "copy", CLASSIFIER)


def test_a_removal_that_a_policy_forbids_is_refused_whole(postgres, reader):
    postgres.add("m", PICTURES)
    protect(postgres, "models", "true")
    postgres.run(f"""
        CREATE POLICY oldest ON netlift.models FOR DELETE USING (version = 1);
        GRANT DELETE ON netlift.models, netlift.files TO {reader};
        GRANT EXECUTE ON FUNCTION netlift.remove_model TO {reader};
        SET ROLE {reader}""")
    as_reader = f"{postgres.place}?options=-crole%3D{reader}"
    with pytest.raises(errors.DataException, match="m@2 is not removed"):
        postgres.run("SELECT netlift.remove_model('m')")
    assert "m@2 is not removed" in refusal("store", "remove", "m", "--db", as_reader)
    expect(postgres, "m@1", CLASSIFIER)
    expect(postgres, "m@2", PICTURES)
    netlift("store", "remove", "m@1", "--db", as_reader)


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_restore_hides_what_was_hidden(postgres, reader, cluster, new_postgres, tmp_path, jobs):
    postgres.add("secret", PICTURES)
    protect(postgres, "models", "name <> 'secret'")
    protect(postgres, "files", "model_id IN (SELECT id FROM netlift.models)")
    postgres.run(f"REVOKE USAGE ON SCHEMA netlift FROM PUBLIC; GRANT USAGE ON SCHEMA netlift TO {reader}")
    postgres.run("DROP EXTENSION netlift; CREATE EXTENSION netlift; REVOKE USAGE ON SCHEMA netlift FROM PUBLIC")
    target = new_postgres()
    cluster.run("pg_dump", "--format=custom", "--file", tmp_path / "archive", postgres.place)
    cluster.run("pg_restore", "--exit-on-error", f"--jobs={jobs}", "-d", target.place, tmp_path / "archive")
    assert not target.value("SELECT has_schema_privilege('public', 'netlift', 'USAGE')")
    target.run(f"SET ROLE {reader}")
    assert target.run("SELECT name FROM netlift.models") == [("m",)]
    assert target.run("SELECT DISTINCT model_id FROM netlift.files") == [(1,)]
    expect(target, "m", CLASSIFIER)


def test_a_role_with_no_grants_runs_no_architecture_of_its_own(postgres, role):
    load(postgres, CLASSIFIER, "approved")
    fill(postgres, CLASSIFIER)
    postgres.run(f"GRANT SELECT ON approved, test TO PUBLIC; SET ROLE {role}")
    postgres.run(
        "CREATE TEMPORARY TABLE mine AS SELECT 1 AS model_id, ?::json AS model_arch, ?::bytea AS model_weights",
        *stored(CLASSIFIER),
    )
    postgres.run("""
        CREATE TEMPORARY VIEW shown AS TABLE mine;
        CREATE TEMPORARY TABLE mine_summary AS SELECT 'y' AS dependent_varname, 1 AS normalizing_const,
                                                      NULL::text[] AS class_values""")
    byom = "SELECT netlift.madlib_keras_predict_byom('{}', 1, 'test', 'id', 'x', 'pg_temp.scored'); DROP TABLE scored"
    for call in (
        byom.format("mine"),
        byom.format("shown"),
        "SELECT netlift.madlib_keras_predict('mine', 'test', 'id', 'x', 'pg_temp.scored')",
        """SELECT netlift._classes('{"table": "mine"}', '{1, 2, 3, 4}'::real[])""",
    ):
        with pytest.raises(errors.InsufficientPrivilege, match="may not load models"):
            postgres.run(call)
    postgres.run(byom.format("approved"))
    loader = "netlift.load_keras_model(varchar, json, bytea, text, text)"
    postgres.run(f"RESET ROLE; GRANT EXECUTE ON FUNCTION {loader} TO {role}; SET ROLE {role}")
    postgres.run(byom.format("mine"))


def test_prediction_can_be_restricted_to_the_roles_that_are_granted_it(postgres, role):
    load(postgres, CLASSIFIER, "models")
    fill(postgres, CLASSIFIER)
    postgres.run(f"ALTER TABLE models OWNER TO {role}; GRANT SELECT ON test TO {role}")
    postgres.run(f"REVOKE EXECUTE ON FUNCTION netlift._classes FROM PUBLIC; SET ROLE {role}")
    byom = "SELECT netlift.madlib_keras_predict_byom('models', 1, 'test', 'id', 'x', 'pg_temp.scored')"
    with pytest.raises(errors.InsufficientPrivilege, match="_classes"):
        postgres.run(byom)
    postgres.run(f"RESET ROLE; GRANT EXECUTE ON FUNCTION netlift._classes TO {role}; SET ROLE {role}; {byom}")


def test_a_role_with_no_grants_cannot_raise_the_caches_size(postgres, new_postgres, role):
    postgres = new_postgres(postgres.place)
    # Before the library is loaded, the server takes any value for a name that it does not know.
    postgres.run(f"SET ROLE {role}; SET netlift.cache_size = '100GB'; RESET ROLE")
    add_model(postgres, "m", PICTURES.path.read_bytes())
    postgres.run(f"SET ROLE {role}")
    assert postgres.value("SHOW netlift.cache_size") == "512MB"
    with pytest.raises(errors.InsufficientPrivilege):
        postgres.run("SET netlift.cache_size = '100GB'")


def test_the_security_definer_trigger_serves_only_its_own_table(postgres, role):
    [(name, is_public)] = postgres.run(
        "SELECT proname, has_function_privilege('public', oid, 'EXECUTE') FROM pg_proc "
        "WHERE pronamespace = 'netlift'::regnamespace AND prosecdef"
    )
    assert (name, is_public) == ("retire", False)
    # A restore with --no-acl lets PUBLIC execute the function.
    postgres.run(f"GRANT EXECUTE ON FUNCTION netlift.retire TO PUBLIC; SET ROLE {role}")
    postgres.run("CREATE TEMPORARY TABLE t (); CREATE TRIGGER t BEFORE TRUNCATE ON t EXECUTE FUNCTION netlift.retire()")
    for change in ("TRUNCATE t", "INSERT INTO netlift.retired VALUES ('', 1)"):
        with pytest.raises(errors.InsufficientPrivilege):
            postgres.run(change)
