"""sqlite3 and psycopg behind one small interface, through which the store's C++ code runs its SQL."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from netlift._errors import StoreError, make_error
from netlift._native import store

LOCK_TIMEOUT_SECONDS = 60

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
        raise make_error("io", f"{path}: there is no such database", StoreError)

    def execute(statement: str, values: Values) -> Rows:
        return link.execute(statement, {str(number): value for number, value in enumerate(values, 1)}).fetchall()

    try:
        with closing(sqlite3.connect(path.absolute(), timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None)) as link:
            yield Connection(False, lambda: link.in_transaction, execute)
    except sqlite3.Error as error:
        raise make_error("io", f"{path}: {error}", StoreError) from error


@contextmanager
def _postgres(address: str) -> Iterator[Connection]:
    try:
        import psycopg
    except ImportError as error:
        raise make_error(
            "unsupported", "PostgreSQL needs psycopg: pip install 'netlift[postgres]'", StoreError
        ) from error

    def execute(statement: str, values: Values) -> Rows:
        cursor = psycopg.RawCursor(link).execute(statement.encode(), values, binary=True)
        return cursor.fetchall() if cursor.description else []

    def is_in_transaction() -> bool:
        return link.info.transaction_status.name in ("INTRANS", "INERROR")

    settings = None
    # libpq's message for a malformed address repeats the password. Suppressing its exception keeps it out of the
    # traceback too, where it would show as the context of ours.
    with suppress(psycopg.Error, UnicodeError):
        settings = {key: str(value) for key, value in psycopg.conninfo.conninfo_to_dict(address).items()}
    store.check_settings(settings)
    try:
        with closing(psycopg.connect(address, autocommit=True, client_encoding="UTF8")) as link:
            yield Connection(True, is_in_transaction, execute)
    except psycopg.Error as error:
        raise make_error("io", f"PostgreSQL: {error}", StoreError) from error


@contextmanager
def connect(address: str | Path, *, creates: bool = False) -> Iterator[Connection]:
    """Opens a PostgreSQL URL or connection string, or else an SQLite file. With `creates`, that may be new."""
    is_postgres = store.is_postgres_address(os.fsencode(address))
    with _postgres(str(address)) if is_postgres else _sqlite(Path(address), creates) as connection:
        yield connection
