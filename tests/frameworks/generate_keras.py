"""Writes a suite of case folders with the real Keras 2 and Keras 3."""

import argparse
import logging
import tempfile
import warnings
from collections.abc import Callable, Collection
from pathlib import Path

from keras_models.draw import KERAS
from keras_models.suites import SUITES


def generate(description: str, suites: Collection[str], write_suite: Callable[[str, Path], None]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("folder", type=Path, help="a new folder, which appears once the suite is complete")
    arguments = parser.parse_args()
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} exists already")

    # Keras warns about every legacy file, uncompiled model and dropped mask, all of which are deliberate.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    arguments.folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.folder.parent) as scratch:
        unfinished = Path(scratch) / arguments.suite
        write_suite(arguments.suite, unfinished)
        unfinished.rename(arguments.folder)


def write_keras_suite(suite: str, folder: Path) -> None:
    for generation in KERAS:
        SUITES[suite](generation, folder)


if __name__ == "__main__":
    generate(__doc__, SUITES, write_keras_suite)
