"""The suites of cases. Each is a function that fills a folder for one major version (generation) of Keras."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from . import applications, custom, fixtures, random_models, stateful, steps
from .steps.step import Step


def write_steps(table: Sequence[Step], generation: int, folder: Path) -> None:
    for name, step in random_models.cases(table, generation).items():
        print(f"Keras {generation}: {name}", file=sys.stderr)
        builder = partial(random_models.build, step)
        random_models.write_first_fit(generation, name, builder, folder / f"k{generation}-{name}")


def write_applications(generation: int, folder: Path) -> None:
    for member in applications.cases(generation):
        print(f"Keras {generation}: {member}", file=sys.stderr)
        applications.write(generation, member, folder / f"k{generation}-{member}")


SUITES: dict[str, Callable[[int, Path], None]] = {
    "random": partial(write_steps, steps.REQUIRED),
    "optional": partial(write_steps, steps.OPTIONAL),
    "applications": write_applications,
    "fixtures": fixtures.write,
    "stateful": stateful.write,
    "custom": custom.write,
}
