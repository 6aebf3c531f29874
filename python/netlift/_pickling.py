"""A model pickles as its files and its options. Stored pickles name `restore`, so it must stay where it is."""

import copyreg
import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from netlift._errors import LoadError, make_error
from netlift._files import ModelFiles
from netlift._loading import Options, Origin
from netlift._native.model import Model, from_files

FORMAT_VERSION = 1


class PackedModel(NamedTuple):
    """A model as plain values. `description` is JSON: the options, and which files are the model and its weights."""

    version: int
    description: str
    contents: Mapping[str, bytes]
    checksum: str


def _checksum(description: str, contents: Mapping[str, bytes]) -> str:
    sizes = {name: len(content) for name, content in contents.items()}
    digest = hashlib.sha256(json.dumps([description, sizes]).encode())
    for content in contents.values():
        digest.update(content)
    return digest.hexdigest()


def pack(model: Model) -> PackedModel:
    files = model.read_files()
    description = json.dumps({"model": files.model, "weights": files.weights, "options": asdict(model._origin.options)})
    contents = dict(files.contents)
    return PackedModel(FORMAT_VERSION, description, contents, _checksum(description, contents))


def unpack(packed: PackedModel, max_threads: int | None = None) -> Model:
    if _checksum(packed.description, packed.contents) != packed.checksum:
        raise make_error("bad_model", "the pickled model is damaged: its checksum does not match", LoadError)
    description = json.loads(packed.description)
    options = Options(**description["options"])
    if max_threads is not None:
        options = replace(options, threads=min(options.threads or max_threads, max_threads))
    return from_files(Origin(options, ModelFiles(packed.contents, description["model"], description["weights"])))


def restore(version: int, *rest: object) -> Model:
    if version != FORMAT_VERSION:
        message = f"the model was pickled in format {version}, by a newer netlift; this one reads {FORMAT_VERSION}"
        raise make_error("unsupported", message, LoadError)
    return unpack(PackedModel._make((version, *rest)))


def reduce(model: Model) -> tuple[Callable[..., Model], tuple[object, ...]]:
    return restore, tuple(pack(model))


def _reduce_method(method: Any) -> tuple[Callable[..., Any], tuple[object, ...]]:
    return getattr, (method.__self__, method.__func__.__name__)


# nanobind's bound methods do not pickle by themselves, and `pool.map(model.run, batches)` needs them to.
copyreg.pickle(type(vars(Model)["run"].__get__(Model)), _reduce_method)
