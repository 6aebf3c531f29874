"""Models in SQLite and PostgreSQL, in the tables that `netlift store` and the extensions use."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from netlift._databases import connect
from netlift._files import ModelFiles
from netlift._loading import load
from netlift._native import spell_option, store
from netlift._native.model import Model

# Why a model cannot run is stored as text, which names the command's flags if the command added the model.
_OPTIONS = {"replace": "replacements", "input": "inputs", "output": "outputs", "shape": "shapes", "limit": "limits"}
_FLAG = re.compile(
    rf"(?<!\S)--({'|'.join(_OPTIONS)}|weights|signature|keras-\w+)\b"
    r"(?: '?([^\s']+)=([A-Za-z]+)'?"  # KEY=VALUE
    r"|(?:(?<=output)|(?<=version)) (?!or )([^\s,;]+))?"  # After any other flag, a plain word is part of the sentence.
)


def _with_keywords(text: str) -> str:
    """Stored text, with each flag of the command as the keyword of `netlift.load` that does the same."""

    def keyword(match: re.Match[str]) -> str:
        flag, key, keyed_value, value = match.groups("")
        return spell_option(_OPTIONS.get(flag, flag.replace("-", "_")), key, keyed_value or value)

    return _FLAG.sub(keyword, text)


class StoredModel(NamedTuple):
    """One version of a model. `obstacle` says why it cannot run, if it cannot."""

    id: int
    name: str
    version: int
    description: str
    added: str
    format: str
    parameters: int
    bytes: int
    checksum: str
    obstacle: str | None


def _stored_model(fields: Iterable[Any]) -> StoredModel:
    model = StoredModel(*fields)
    return model._replace(obstacle=model.obstacle and _with_keywords(model.obstacle))


class Store:
    """The models in an SQLite file or at a postgresql:// URL. A `name` may be NAME@VERSION.

    Each call has a connection of its own, so there is nothing to close.
    """

    def __init__(self, database: str | os.PathLike[str]) -> None:
        self._address = database if isinstance(database, str) else Path(database)

    def add(self, name: str, model: Model, description: str = "") -> StoredModel:
        """Adds the next version of `name`: the model's files, and the options that shape what it computes."""
        files = model.read_files()
        with connect(self._address, creates=True) as connection:
            return StoredModel(*store.add(connection, name, description, model, files)[0])

    def list(self, name: str | None = None) -> Sequence[StoredModel]:
        """Every model, or the versions of one, oldest first."""
        with connect(self._address) as connection:
            return [_stored_model(fields) for fields in store.versions(connection, name)]

    def inspect(self, name: str) -> dict[str, Any]:
        """What `Model.inspect` gave when the model was added. It reads no weights."""
        with connect(self._address) as connection:
            inspection: dict[str, Any] = json.loads(store.inspection(connection, name))
        return inspection | {
            key: [_with_keywords(line) for line in inspection[key]] for key in ("unsupported", "notes")
        }

    def read_files(self, name: str) -> ModelFiles:
        with connect(self._address) as connection:
            return store.fetch(connection, name)[0]

    def load(self, name: str, **options: Any) -> Model:
        """Loads the newest version. `options` are those of `netlift.load`, and replace the stored ones."""
        with connect(self._address) as connection:
            files, stored = store.fetch(connection, name)
        return load(files, **(json.loads(stored) | options))

    def remove(self, name: str) -> Sequence[StoredModel]:
        """Removes one version, or else all, and returns what it removed."""
        with connect(self._address) as connection:
            return [_stored_model(fields) for fields in store.remove(connection, name)]
