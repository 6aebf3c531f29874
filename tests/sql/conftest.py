import itertools
from contextlib import closing

import apsw
import psycopg
import pytest
from cluster import temporary_cluster
from support import BUILD, Database


@pytest.fixture(scope="session")
def cluster():
    with temporary_cluster(BUILD) as started:
        yield started
        log = (started.folder / "log").read_text(errors="replace")
    assert "terminated by signal" not in log
    assert "leak" not in log


@pytest.fixture(scope="session")
def new_name():
    numbers = itertools.count()
    return lambda: f"test_{next(numbers)}"


@pytest.fixture
def new_postgres(cluster, new_name):
    """Makes a database that does not have the extension, or connects once more to one."""
    server = Database(cluster.url(), psycopg.connect(cluster.url(), autocommit=True), "netlift.")
    connections, names = [], []

    def connect(url=None, options=""):
        if url is None:
            names.append(new_name())
            server.run(f"CREATE DATABASE {names[-1]} {options}")
            url = cluster.url(names[-1])
        connections.append(psycopg.connect(url, autocommit=True, client_encoding="UTF8"))
        return Database(url, connections[-1], "netlift.")

    yield connect
    for connection in connections:
        connection.close()
    # Files that have not reached the disk yet are much quicker to remove.
    for name in names:
        server.run(f"DROP DATABASE {name} WITH (FORCE)")
    server.connection.close()


@pytest.fixture
def postgres(new_postgres):
    database = new_postgres()
    database.run("CREATE EXTENSION netlift")
    return database


@pytest.fixture
def sqlite(tmp_path):
    path = tmp_path / "my models.db"
    # Many builds of Python's own sqlite3 cannot load an extension.
    with closing(apsw.Connection(str(path))) as connection:
        connection.enable_load_extension(True)
        connection.load_extension(str(BUILD / "netlift_sqlite"))
        yield Database(path, connection, "netlift_")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """Each database, for tests of the store, which needs no extension in PostgreSQL."""
    return request.getfixturevalue("sqlite") if request.param == "sqlite" else request.getfixturevalue("new_postgres")()


@pytest.fixture(params=["sqlite", "postgres"])
def scoring(request):
    """Each database, with its extension."""
    return request.getfixturevalue(request.param)
