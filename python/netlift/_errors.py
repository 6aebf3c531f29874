"""What netlift raises.

An exception is an instance of the class of its kind, which says what went wrong. Where the failed call has a class
too, it is an instance of both: a model that is too large to load raises a LimitError that is also a LoadError. So a
program can catch by cause or by call. The bindings look up the classes of calls by name.
"""

import errno
import os
from functools import cache
from typing import Literal, cast

Kind = Literal["bad_model", "unsupported", "bad_input", "limit", "io", "internal"]


class Error(Exception):
    """Every refusal. The message names the cause in the file's own terms, and `kind` classifies it."""

    kind: Kind = "bad_input"


class BadModelError(Error):
    """The file is damaged, contradicts itself, lacks a part, or is no model."""

    kind = "bad_model"


class UnsupportedError(Error, NotImplementedError):
    """netlift cannot give the framework's answer: the model lacks weights, or has a layer that it cannot compute."""

    kind = "unsupported"


class InputError(Error, ValueError):
    """The data, an option or an argument does not suit the model. It is also the class of the calls that run one."""

    kind = "bad_input"


class LimitError(Error):
    """The work is past one of the limits, or memory ran out."""

    kind = "limit"


class IoError(Error, OSError):
    """A file or a database could not be found, read or written."""

    kind = "io"


class InternalError(Error, RuntimeError):
    """A fault in netlift itself."""

    kind = "internal"


class LoadError(Error):
    """Reading a model failed."""


class ConversionError(Error):
    """The model cannot be written as asked, or what was written failed its check."""


class LatencyError(Error):
    """A latency table cannot be read, written or applied to the model."""


class StoreError(Error):
    """The database has no such model, or cannot be reached, read or written."""


class TrainingError(Error):
    """The layers or the examples cannot be trained as asked, or the loss diverged."""


class ModelNotFoundError(IoError, LoadError, FileNotFoundError):
    """There is nothing at the path of the model or of its weights."""


class ModelWarning(UserWarning):
    """Something that the reader had to assume about a file."""


class DataWarning(UserWarning):
    """Something that `Model.predict` assumed about the data, or left out of it."""


_KIND_CLASSES = {
    each.kind: each for each in (BadModelError, UnsupportedError, InputError, LimitError, IoError, InternalError)
}


def make_error(kind: Kind, message: str, call_class: type[Error] = Error) -> Error:
    """An exception that is an instance of the kind's class and of `call_class`."""
    # The library's errors carry no errno, but those about a file quote the system's words for it.
    if kind == "io" and os.strerror(errno.ENOENT) in message:
        if call_class is LoadError:
            return ModelNotFoundError(message)
        return _instance_of((IoError, call_class, FileNotFoundError), message)
    return _instance_of((_KIND_CLASSES[kind], call_class), message)


def _instance_of(classes: tuple[type, ...], *arguments: object) -> Error:
    return cast(Error, _common_subclass(classes)(*arguments))


@cache
def _common_subclass(classes: tuple[type, ...]) -> type:
    """A class that derives from them all, and shows in tracebacks under the name of the first."""
    first = classes[0]
    others = [each for each in classes if not issubclass(first, each)]
    if not others:
        return first

    # pickle finds a class by its name, which here belongs to `first`. So the pickle holds the bases instead.
    def reduce(error: Exception) -> tuple[object, ...]:
        return _instance_of, (classes, *error.args), vars(error)

    return type(first.__name__, (first, *others), {"__module__": "netlift", "__reduce__": reduce})


# Tracebacks and pickles show the public names.
for _class in (Error, *Error.__subclasses__(), ModelNotFoundError, ModelWarning, DataWarning):
    _class.__module__ = "netlift"
