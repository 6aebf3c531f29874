"""`netlift store`, `--db` and `netlift.Store`, on both databases."""

import hashlib
import shutil
import subprocess
import time
import traceback

import psycopg
import pytest
from support import (
    CLASSIFIER,
    EVERY_FORMAT,
    FIXTURES,
    HOSTILE_NAMES,
    LAMBDAS,
    NESTED,
    OTHER_CLASSIFIER,
    PICTURES,
    Case,
    answer,
    assert_close,
    command_line,
    damaged_hdf5,
    netlift,
    refusal,
)

import netlift as package


def files_under(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_every_format_comes_back_byte_for_byte_and_gives_its_frameworks_answer(database, tmp_path):
    for name in EVERY_FORMAT:
        case, saved = Case(name), tmp_path / name.replace("/", "-")
        added = database.add(name, case)
        assert added["obstacle"] is None
        netlift("check", name, "--db", database.place, *case.check_words())
        netlift("store", "get", name, "--db", database.place, "-o", f"{saved}/")
        files = files_under(saved)
        assert files.items() <= files_under(case.path if case.path.is_dir() else case.folder).items()
        assert added["bytes"] == sum(map(len, files.values()))


def test_a_saved_model_keeps_the_files_that_only_tensorflow_reads(database, tmp_path):
    model = tmp_path / "saved"
    shutil.copytree(
        Case("tensorflow/saved-model-stateful").path, model, ignore=shutil.ignore_patterns("*.npy", "case*")
    )
    (model / "assets").mkdir(exist_ok=True)
    (model / "assets" / "empty.txt").touch()
    (model / "keras_metadata.pb").write_bytes(b"\0\1")
    netlift("store", "add", model, "--db", database.place)
    netlift("store", "get", "saved", "--db", database.place, "-o", tmp_path / "again")
    assert files_under(tmp_path / "again") == files_under(model)
    assert "exists already" in refusal("store", "get", "saved", "--db", database.place, "-o", tmp_path / "again")

    store = package.Store(database.place)
    assert store.add("saved", package.load(model)).checksum == store.list("saved")[0].checksum
    (model / "assets" / "link.txt").symlink_to(model / "keras_metadata.pb")
    assert "link.txt is a link" in refusal("store", "add", model, "--db", database.place)


def test_an_entry_describes_the_model(database, tmp_path):
    content = PICTURES.path.read_bytes()
    added = database.add("pictures", PICTURES, "--description", "It's\nnew")
    assert answer("store", "list", "--db", database.place)["models"] == [added]
    time.strptime(added.pop("added"), "%Y-%m-%dT%H:%M:%SZ")
    assert added == {
        "id": 1,
        "name": "pictures",
        "version": 1,
        "description": "It's\nnew",
        "format": "keras",
        "parameters": 103,
        "bytes": len(content),
        "checksum": hashlib.sha256(content).hexdigest(),
        "obstacle": None,
    }
    netlift("store", "get", "pictures", "--db", database.place, "-o", tmp_path / "again.h5")
    assert (tmp_path / "again.h5").read_bytes() == content


def test_a_name_means_its_newest_version(database):
    def check(name, case):
        netlift("check", name, "--db", database.place, *case.check_words())

    for case in (CLASSIFIER, PICTURES, NESTED):
        database.add("m", case)
    check("m", NESTED)
    check("m@1", CLASSIFIER)
    netlift("store", "remove", "m@3", "--db", database.place)
    check("m", PICTURES)
    assert "the newest version is 2" in refusal("inspect", "m@3", "--db", database.place)
    assert "the newest version is 2" in refusal("inspect", "m@99999999999999999999", "--db", database.place)
    assert 'no model named "n"' in refusal("store", "remove", "n", "--db", database.place)
    assert len(answer("store", "remove", "m", "--db", database.place)["removed"]) == 2
    assert database.value("SELECT count(*) FROM {}files") == 0
    assert database.add("m", CLASSIFIER)["id"] == 4


def test_every_command_takes_a_stored_model(database, tmp_path, monkeypatch):
    database.add("m", CLASSIFIER)
    stored, given = ["m", "--db", database.place], CLASSIFIER.input_words()
    table = ["--table", FIXTURES / "latency-table-1.txt"]
    assert answer("run", *stored, *given) == answer("run", *CLASSIFIER.words(), *given)
    assert answer("bench", *stored, "--runs=1")["median_ms"] > 0
    assert answer("latency", "keys", *stored) == answer("latency", "keys", *CLASSIFIER.words())
    assert answer("latency", "predict", *stored, *table)["predicted_ms"] > 0
    assert [output["name"] for output in answer("inspect", *stored, "--output=hidden")["outputs"]] == ["hidden"]
    monkeypatch.chdir(tmp_path)
    netlift("view", *stored)
    assert "species" in (tmp_path / "m.html").read_text()
    examples = ["--data", *CLASSIFIER.input_files.values(), "--target", *CLASSIFIER.output_files.values()]
    netlift("fit", *stored, *examples, "--epochs=1", "-o", "head.onnx")
    netlift("convert", *stored, "-o", tmp_path / "m.onnx")
    netlift("check", tmp_path / "m.onnx", *CLASSIFIER.check_words())


def test_listing_and_inspecting_read_no_weights(database):
    database.add("m", NESTED)
    database.run("DROP TABLE {}files")
    assert database.models() == [("m", 1)]
    assert answer("inspect", "m", "--db", database.place) == answer("inspect", *NESTED.words())
    shown, expected = netlift("inspect", "m", "--db", database.place).stdout, netlift("inspect", *NESTED.words()).stdout
    assert shown == expected.replace("model_arch.json", "m@1")


def test_adding_says_if_the_model_cannot_run(database):
    done = netlift("store", "add", LAMBDAS.path, "--name", "m", "--db", database.place)
    assert "cannot run" in done.stderr
    assert 'layer "scale" (Lambda)' in done.stderr
    assert "no weights" in answer("store", "add", CLASSIFIER.path, "--name", "n", "--db", database.place)["obstacle"]
    netlift("check", "m", "--db", database.place, *LAMBDAS.words()[1:], *LAMBDAS.check_words())


def test_python_shows_its_own_keywords_for_a_model_that_the_command_added(database):
    assert "--replace" in answer("store", "add", LAMBDAS.path, "--name", "m", "--db", database.place)["obstacle"]
    store, expected = package.Store(database.place), package.load(LAMBDAS.path).unsupported
    assert store.inspect("m")["unsupported"] == expected
    assert store.list()[0].obstacle == "\n".join(expected)


def test_names_stay_text(database):
    for name in HOSTILE_NAMES:
        database.add(name, CLASSIFIER, "--description", name)
        netlift("check", f"{name}@1", "--db", database.place, *CLASSIFIER.check_words())
    assert sorted(database.run("SELECT name, description FROM {}models")) == sorted((n, n) for n in HOSTILE_NAMES)
    for name, cause in {"m@2": "NAME@VERSION", "m" * 256: "1 to 255 bytes", "\udcff": "UTF-8"}.items():
        assert cause in refusal("store", "add", PICTURES.path, "--name", name, "--db", database.place)


def test_concurrent_writers_each_get_a_version(database):
    line = command_line("store", "add", PICTURES.path, "--name", "m", "--db", database.place)
    writers = [subprocess.Popen(line, stdout=subprocess.DEVNULL) for _ in range(6)]
    assert [writer.wait() for writer in writers] == [0] * 6
    assert database.models() == [("m", version) for version in range(1, 7)]


def test_an_add_that_is_killed_midway_leaves_nothing(database):
    database.add("m", CLASSIFIER)
    # The add stalls once its entry and its first file are written.
    if database.is_postgres:
        stall = "BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END"
        database.run(f"CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS '{stall}'")
        database.run("CREATE TRIGGER stall AFTER INSERT ON {}files EXECUTE FUNCTION stall()")
        database.run("SELECT pg_advisory_lock(1)")
    else:
        endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
        # The large row makes SQLite write to the file before it commits.
        spill = "INSERT INTO {}files VALUES (NEW.model_id, 'large', 0, zeroblob(20000000))"
        database.run(f"CREATE TRIGGER stall AFTER INSERT ON {{}}files BEGIN {spill}; SELECT ({endless}); END")

    def is_stalled():
        if database.is_postgres:
            return database.value("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0
        return database.place.stat().st_size > 10_000_000

    with subprocess.Popen(command_line("store", "add", PICTURES.path, "--name", "m", "--db", database.place)) as writer:
        while not is_stalled():
            assert writer.poll() is None
            time.sleep(0.01)
        writer.kill()
    assert database.models() == [("m", 1)]
    if database.is_postgres:
        database.run("SELECT pg_advisory_unlock(1)")
    database.run("DROP TRIGGER stall" + (" ON {}files" if database.is_postgres else ""))
    assert database.value("SELECT count(*) FROM {}files") == 2
    assert database.add("m", PICTURES)["version"] == 2


def test_a_damaged_or_oversized_file_is_refused(database, tmp_path):
    def refuse():
        return refusal("store", "add", file, "--db", database.place)

    database.add("m", CLASSIFIER)
    file = tmp_path / "model.h5"
    file.write_bytes(damaged_hdf5("crashes"))
    assert "model.h5: " in refuse()
    file.write_bytes(PICTURES.path.read_bytes()[:5000])
    assert "damaged" in refuse()
    with file.open("ab") as sparse:
        sparse.truncate(1_000_000_001)
    assert "has 1000000001 bytes, and the limit in a database is 1000000000" in refuse()
    assert database.models() == [("m", 1)]


def test_a_large_file_is_kept_in_parts(database, tmp_path):
    content = PICTURES.path.read_bytes() + bytes(range(251)) * 300_000
    (tmp_path / "large.h5").write_bytes(content)
    netlift("store", "add", tmp_path / "large.h5", "--db", database.place)
    assert database.value("SELECT count(*) FROM {}files") == 2
    netlift("store", "get", "large", "--db", database.place, "-o", tmp_path / "again.h5")
    assert (tmp_path / "again.h5").read_bytes() == content


def test_changed_files_and_newer_schemas_are_refused(database, tmp_path):
    database.add("m", CLASSIFIER)
    database.run("UPDATE {}files SET content = ? WHERE path = 'model_weights'", OTHER_CLASSIFIER.weights.read_bytes())
    assert "checksum" in refusal("run", "m", "--db", database.place, *CLASSIFIER.input_words())

    # One file's checksum does not cover its name.
    database.add("n", PICTURES)
    database.run("UPDATE {}files SET path = '../escaped' WHERE path = 'model.h5'")
    assert "relative path" in refusal("store", "get", "n", "--db", database.place, "-o", f"{tmp_path}/inner/")
    assert not (tmp_path / "escaped").exists()

    database.run("UPDATE {}schema_version SET version = 99")
    assert "schema version 99" in refusal("store", "list", "--db", database.place)
    assert "schema version 99" in refusal("store", "add", PICTURES.path, "--db", database.place)


def test_a_wrong_database_is_named_and_left_alone(tmp_path, cluster):
    missing, notes = tmp_path / "missing.db", tmp_path / "notes.txt"
    assert "no such database" in refusal("store", "list", "--db", missing)
    assert "cannot open" in refusal("store", "add", tmp_path / "missing.h5", "--db", missing)
    assert not missing.exists()
    notes.write_text("These are not models. " * 20)
    assert "not a database" in refusal("store", "add", PICTURES.path, "--db", notes)
    assert notes.read_text() == "These are not models. " * 20
    for url in (cluster.url("missing"), cluster.url().replace("@", "@["), cluster.url().replace("postgresql", "mysql")):
        assert cluster.password not in refusal("store", "list", "--db", url)
        with pytest.raises(package.StoreError) as caught:
            package.Store(url).list()
        assert cluster.password not in "".join(traceback.format_exception(caught.value))


def test_postgresqls_settings_stand_for_a_url(postgres):
    settings = "connect_timeout=60 " + psycopg.conninfo.make_conninfo(postgres.place, application_name="test")
    assert "://" not in settings
    netlift("store", "add", PICTURES.path, "--db", settings)
    assert [each.name for each in package.Store(settings).list()] == ["model"]


def test_settings_never_name_a_file_and_no_refusal_has_their_password(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server, model = f"host=127.0.0.1 port={cluster.port}", package.load(PICTURES.path)
    for settings in (
        f"{server} database=shop password=hunter2",
        f"unknown=1 {server} password=hunter2",
        f"{server} password=two hunter2",
        f"{server} user= password=hunter2",
        f"{server} dbname=shop;password=hunter2",
        f"{server} user=postgres password=hunter2",
        f"postgresql://postgres@127.0.0.1:{cluster.port}/shop&password=hunter2",
    ):
        for words in (["add", PICTURES.path], ["list"]):
            assert "hunter2" not in refusal("store", *words, "--db", settings)
        with pytest.raises(package.StoreError) as caught:
            package.Store(settings).add("m", model)
        assert "hunter2" not in f"{caught.value} {caught.value.__context__}"
    # The quotes, or --db itself, were left out.
    assert "hunter2" not in refusal("store", "list", "m", "--db", server, "password=hunter2")
    assert cluster.password not in refusal("store", "add", cluster.url())
    assert not list(tmp_path.iterdir())


def test_no_command_writes_over_the_database(sqlite):
    sqlite.add("m", PICTURES)
    assert "write over" in refusal("store", "get", "m", "--db", sqlite.place, "-o", sqlite.place)
    assert "write over" in refusal("convert", "m", "--db", sqlite.place, "--to=onnx", "-o", sqlite.place)


def test_an_sqlite_store_survives_dump_and_restore(sqlite, tmp_path):
    sqlite.add("m", CLASSIFIER)
    sqlite.add("m", PICTURES)
    netlift("store", "remove", "m@2", "--db", sqlite.place)
    dump = subprocess.check_output(["sqlite3", sqlite.place, ".dump"])
    subprocess.run(["sqlite3", "-bail", tmp_path / "restored.db"], input=dump, check=True)
    netlift("check", "m", "--db", tmp_path / "restored.db", *CLASSIFIER.check_words())
    assert answer("store", "add", PICTURES.path, "--name=m", "--db", tmp_path / "restored.db")["version"] == 3


def test_python_shares_the_store_with_the_command(database):
    store = package.Store(database.place)
    added = store.add("it's", package.load(LAMBDAS.path, replace=LAMBDAS.json["replace"]), "from Python")
    assert [added._asdict()] == answer("store", "list", "--db", database.place)["models"]
    netlift("check", "it's", "--db", database.place, *LAMBDAS.check_words())
    assert_close(store.load("it's").run(LAMBDAS.x)["dense"], LAMBDAS.y)

    database.add("it's", CLASSIFIER)
    assert [each.version for each in store.list()] == [1, 2]
    assert_close(store.load("it's", threads=1).run(CLASSIFIER.x)["species"], CLASSIFIER.y)
    assert store.inspect("it's@2") == answer("inspect", *CLASSIFIER.words())
    assert store.read_files("it's@1").contents == {"model.h5": LAMBDAS.path.read_bytes()}
    assert store.remove("it's@1") == [added]
    with pytest.raises(package.StoreError, match="newest version is 2"):
        store.load("it's@1")
    database.run("DROP TABLE {}files")
    with pytest.raises(package.StoreError, match="files"):
        store.add("it's", package.load(PICTURES.path))
    assert database.models() == [("it's", 2)]


def test_python_makes_no_database_to_read_one(tmp_path):
    with pytest.raises(package.StoreError, match="no such database"):
        package.Store(tmp_path / "missing.db").list()
    assert not list(tmp_path.iterdir())
