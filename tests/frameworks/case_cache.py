"""Caches generated suites until the generator or a framework changes. Imports no framework."""

import hashlib
import os
import subprocess
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).parent
PACKAGES = ("keras", "numpy", "tensorflow-cpu", "tf-keras")


def fingerprint(framework: str) -> str:
    """TensorFlow's generator imports the Keras one, so a change to either must refresh its cases."""
    names = sorted({"keras", framework})
    sources = [HERE / f"generate_{name}.py" for name in names]
    sources += sorted(source for name in names for source in (HERE / f"{name}_models").rglob("*.py"))
    sources += sorted((HERE / f"{framework}_models").glob("*.txt"))
    parts = [*(source.read_text() for source in sources), *map(metadata.version, PACKAGES)]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


@cache
def suite_folder(suite: str, framework: str = "keras") -> Path:
    """Generates the suite if it is missing. KERAS_CASES or TENSORFLOW_CASES names a folder of suites to use instead."""
    cached = HERE.parents[1] / ".cache" / f"{framework}-cases" / fingerprint(framework)
    folder = Path(os.environ.get(f"{framework.upper()}_CASES") or cached) / suite
    if not folder.exists():
        subprocess.run([sys.executable, HERE / f"generate_{framework}.py", suite, folder], check=True)
    return folder


def case_folders(suite: str, framework: str = "keras") -> list[Path]:
    return sorted(file.parent for file in suite_folder(suite, framework).glob("*/case.json"))
