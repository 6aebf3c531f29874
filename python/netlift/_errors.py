"""What netlift raises. The bindings find these classes by name."""


class Error(Exception):
    """Every refusal. The message names the cause in the file's own terms."""

    __module__ = "netlift"


class LoadError(Error):
    """A model's files are damaged or foreign, or do not suit the options given."""

    __module__ = "netlift"


class ModelNotFoundError(LoadError, FileNotFoundError):
    """There is nothing at the path of the model or of its weights."""

    __module__ = "netlift"


class UnsupportedError(Error):
    """The model can be inspected but not run: it lacks weights, or has a layer that netlift cannot compute."""

    __module__ = "netlift"


class InputError(Error, ValueError):
    """The model cannot run on these inputs."""

    __module__ = "netlift"


class ConversionError(Error):
    """The model cannot be written as asked, or what was written failed its check."""

    __module__ = "netlift"


class LatencyError(Error):
    """A latency table cannot be read, written or applied to the model."""

    __module__ = "netlift"


class StoreError(Error):
    """The database has no such model, or cannot be reached, read or written."""

    __module__ = "netlift"


class TrainingError(Error):
    """The layers or the examples cannot be trained as asked, or the loss diverged."""

    __module__ = "netlift"


class ModelWarning(UserWarning):
    """Something that the reader had to assume about a file."""

    __module__ = "netlift"
