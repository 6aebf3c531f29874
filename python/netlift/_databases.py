"""Python's database drivers, as the store's binding calls them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from netlift._errors import StoreError

MOST_WAITED_SECONDS = 60
URL_FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
SETTINGS = re.compile(r"\s*(dbname|host|hostaddr|password|port|service|sslmode|user)\s*=")

Values = Sequence[int | str | bytes]
Rows = Sequence[Sequence[object]]


@dataclass(frozen=True)
class Connection:
    is_postgres: bool
    is_in_transaction: Callable[[], bool]
    # The statement has $1, $2, ... for its values.
    execute: Callable[[str, Values], Rows]


@contextmanager
def _sqlite(path: Path, creates: bool) -> Iterator[Connection]:
    import sqlite3  # Not every Python is built with it.

    if not creates and not path.exists():
        raise StoreError(f"{path}: there is no such database")

    def execute(statement: str, values: Values) -> Rows:
        return link.execute(statement, {str(number): value for number, value in enumerate(values, 1)}).fetchall()

    try:
        with closing(sqlite3.connect(path.absolute(), timeout=MOST_WAITED_SECONDS, isolation_level=None)) as link:
            yield Connection(False, lambda: link.in_transaction, execute)
    except sqlite3.Error as error:
        raise StoreError(f"{path}: {error}") from error


@contextmanager
def _postgres(address: str) -> Iterator[Connection]:
    try:
        import psycopg
    except ImportError as error:
        raise StoreError("PostgreSQL needs psycopg: pip install 'netlift[postgres]'") from error

    def execute(statement: str, values: Values) -> Rows:
        cursor = psycopg.RawCursor(link).execute(statement.encode(), values, binary=True)
        return cursor.fetchall() if cursor.description else []

    def is_in_transaction() -> bool:
        return link.info.transaction_status.name in ("INTRANS", "INERROR")

    try:
        psycopg.conninfo.conninfo_to_dict(address)
    except psycopg.Error:
        # libpq's own message would repeat the password.
        raise StoreError(f"the PostgreSQL URL is not valid; its form is {URL_FORM}") from None
    try:
        with closing(psycopg.connect(address, autocommit=True, client_encoding="UTF8")) as link:
            yield Connection(True, is_in_transaction, execute)
    except psycopg.Error as error:
        raise StoreError(f"PostgreSQL: {error}") from error


@contextmanager
def connect(place: str | Path, *, creates: bool = False) -> Iterator[Connection]:
    """Opens a PostgreSQL URL or connection string, or else an SQLite file, which only `creates` makes."""
    url = re.match(r"([\w+]+)://", place) if isinstance(place, str) else None
    if url and url[1] not in ("postgres", "postgresql"):
        raise StoreError(f"a database is an SQLite file's path or a postgresql:// URL, not {url[0]}")
    is_postgres = url or (isinstance(place, str) and SETTINGS.match(place))
    with _postgres(str(place)) if is_postgres else _sqlite(Path(place), creates) as connection:
        yield connection
