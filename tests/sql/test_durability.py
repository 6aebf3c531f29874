"""Nothing but a removal deletes a model, and a version's number is never given to a second model."""

import subprocess

import pytest
from support import CLASSIFIER, HOSTILE_NAMES, PICTURES, command_line, netlift, refusal
from test_postgres import add_model, expect

import netlift as package


def remove(database, name):
    netlift("store", "remove", name, "--db", database.place)


@pytest.fixture(params=["extension", "command"])
def filled(request, new_postgres):
    """A database with the extension and the model m@1, made in either order. m@2 has been added and removed."""
    database = new_postgres()
    if request.param == "extension":
        database.run("CREATE EXTENSION netlift")
    database.add("m", CLASSIFIER)
    database.run("CREATE EXTENSION IF NOT EXISTS netlift")
    add_model(database, HOSTILE_NAMES[0], PICTURES.path.read_bytes())
    add_model(database, "m", PICTURES.path.read_bytes())
    remove(database, "m@2")
    return database


def assert_whole(database):
    expect(database, "m", CLASSIFIER)
    expect(database, HOSTILE_NAMES[0], PICTURES)
    added = database.add("m", PICTURES)
    assert (added["id"], added["version"]) == (4, 3)
    database.run("DELETE FROM netlift.models")
    assert database.value("SELECT count(*) FROM netlift.files") == 0


@pytest.mark.parametrize("cascade", ["", "CASCADE"])
def test_dropping_the_extension_leaves_the_models(filled, cascade):
    filled.run(f"DROP EXTENSION netlift {cascade}")
    netlift("check", "m", "--db", filled.place, *CLASSIFIER.check_words())
    filled.run("CREATE EXTENSION netlift")
    assert_whole(filled)


def test_every_kind_of_restore_is_whole(filled, cluster, new_postgres, tmp_path):
    archive = tmp_path / "archive"
    cluster.run("pg_dump", "--format=custom", "--file", archive, filled.place)
    for first, *options in (
        ["SELECT"],
        ["SELECT", "--jobs=4"],
        ["SELECT", "--single-transaction", "--no-owner", "--no-acl", "--no-comments"],
        ["CREATE EXTENSION netlift", "--jobs=4", "--clean"],
        ["CREATE EXTENSION netlift", "--jobs=4", "--data-only"],
    ):
        target = new_postgres()
        target.run(first)
        cluster.run("pg_restore", "--exit-on-error", *options, "-d", target.place, archive)
        assert_whole(target)


def test_a_copy_of_a_copy_is_whole_with_or_without_the_extension(filled, cluster, new_postgres):
    for change in ("SELECT", "DROP EXTENSION netlift", "CREATE EXTENSION netlift"):
        filled.run(change)
        dump, filled = cluster.run("pg_dump", filled.place), new_postgres()
        cluster.run_script(filled.place, dump)
    assert_whole(filled)


def test_a_restore_without_the_data_is_an_empty_store(filled, cluster, new_postgres):
    target = new_postgres()
    cluster.run_script(target.place, cluster.run("pg_dump", "--schema-only", filled.place))
    assert target.add("m", PICTURES)["version"] == 1
    remove(target, "m")
    assert add_model(target, "m", PICTURES.path.read_bytes()) == 2


def test_a_copy_of_the_tables_alone_gets_its_trigger_back(filled, cluster, new_postgres):
    target = new_postgres()
    target.run("CREATE SCHEMA netlift")
    # The restore cannot make the triggers, because a dump of tables leaves out their function.
    cluster.run("psql", "--no-psqlrc", target.place, script=cluster.run("pg_dump", "--table=netlift.*", filled.place))
    remove(target, "m")
    assert target.add("m", PICTURES)["version"] == 3
    remove(target, "m")
    assert target.add("m", PICTURES)["version"] == 4


def test_an_sqlite_store_gets_its_trigger_back(sqlite):
    sqlite.add("m", PICTURES)
    sqlite.run("DROP TRIGGER netlift_retire_removed")
    remove(sqlite, "m")
    assert sqlite.add("m", PICTURES)["version"] == 2


def test_a_removal_is_refused_while_the_trigger_is_off(postgres):
    postgres.add("m", PICTURES)
    postgres.run("ALTER TABLE netlift.models DISABLE TRIGGER ALL")
    assert "no trigger records its number" in refusal("store", "remove", "m", "--db", postgres.place)
    expect(postgres, "m", PICTURES)


def test_a_database_that_publishes_every_table_can_hold_a_store(new_postgres):
    database = new_postgres()
    database.run("CREATE PUBLICATION everything FOR ALL TABLES")
    database.add("m", PICTURES)
    database.run("CREATE EXTENSION netlift; SELECT netlift.remove_model('m')")
    assert database.add("m", PICTURES)["version"] == 2


def test_a_removed_versions_number_is_never_used_again(database):
    def add():
        return package.Store(database.place).add("m", package.load(PICTURES.path)).version

    assert [add(), add()] == [1, 2]
    remove(database, "m@2")
    assert add() == 3
    remove(database, "m")
    assert add() == 4
    changes = ["DELETE FROM {}models", "UPDATE {}models SET name = 'renamed'"]
    for version, change in enumerate(changes + ["TRUNCATE {}models CASCADE"] * database.is_postgres, 5):
        database.run(change)
        assert add() == version
    assert database.value("SELECT count(*) FROM {}files") == database.value("SELECT count(*) FROM {}models")
    assert database.add("other", PICTURES)["version"] == 1
    remove(database, "other")
    database.run("DROP TABLE {}files; DROP TABLE {}models; DROP TABLE {}schema_version")
    for version in (2, 3):
        assert database.add("other", PICTURES)["version"] == version
        remove(database, "other")


def test_writers_that_add_and_remove_at_once_share_no_number(database):
    database.add("m", PICTURES)
    add = command_line("store", "add", PICTURES.path, "--name=m", "--db", database.place)
    lines = [add, command_line("store", "remove", "m", "--db", database.place)] * 5
    writers = [subprocess.Popen(line, stdout=subprocess.PIPE, text=True) for line in lines]
    printed = [writer.communicate()[0] for writer in writers]
    assert sorted(words.split()[1] for words in printed[::2]) == [f"m@{version}:" for version in range(2, 7)]


@pytest.mark.parametrize("level", ["REPEATABLE READ", "SERIALIZABLE"])
def test_an_old_snapshot_does_not_hide_a_number(postgres, level):
    postgres.run(f"BEGIN ISOLATION LEVEL {level}; SELECT FROM netlift.models")
    postgres.add("m", PICTURES)
    remove(postgres, "m")
    assert add_model(postgres, "m", PICTURES.path.read_bytes()) == 2
    expect(postgres, "m", PICTURES)
    postgres.run("COMMIT")
