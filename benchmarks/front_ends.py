"""Times one run of a small and of a large model through the command, C, Python and SQLite, on one thread.

usage: front_ends.py BUILD_FOLDER MODELS_FOLDER

The command's time is that of a whole process, which loads the model too. SQLite's is for each row of a query.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import apsw
import engines
import numpy as np

# Each model, with the rows that one query scores.
ROWS = {"mlp": 10_000, "resnet": 4}
ROUNDS = 5


def measure(build: Path, folder: Path, scratch: Path) -> dict[str, float]:
    model, inputs, rows = engines.own_file(folder), engines.inputs_in(folder), ROWS[folder.name]
    netlift, database, result = build / "netlift", scratch / "models.db", scratch / "y.npy"
    quietly = partial(subprocess.run, check=True, capture_output=True)
    quietly([netlift, "store", "add", model, "--name", folder.name, "--db", database])
    command = [netlift, "run", model, "--input", folder / "inputs.npz", "--threads", "1", "-o", result]
    with closing(apsw.Connection(str(database))) as link:
        link.enable_load_extension(True)
        link.load_extension(str(build / "netlift_sqlite"))
        link.execute("CREATE TEMPORARY TABLE rows (x)")
        link.executemany("INSERT INTO rows VALUES (?)", [[inputs["x"].tobytes()]] * rows)
        query = "SELECT max(netlift_predict(?, x)) FROM rows"
        runners = {
            "Python": engines.with_netlift(model, inputs, 1),
            "SQLite": engines.Runner(
                lambda: link.execute(query, [folder.name]).fetchone(), lambda row: [np.array(json.loads(row[0]))]
            ),
            "The command": engines.Runner(partial(quietly, command), lambda _: [np.load(result)]),
        }
        for name, runner in runners.items():
            engines.require_agreement(name, runner, runners["Python"])
        times = engines.milliseconds(runners, ROUNDS)
    times["SQLite"] /= rows
    return {"C": 1000 * float(subprocess.check_output([build / "benchmarks" / "time_run", model, "0.5"]))} | times


def main(build: Path, models: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        times = {name: measure(build, models / name, Path(scratch)) for name in ROWS}
    rows = [[engines.TITLES[name], *(f"{time:.3g}" for time in each.values())] for name, each in times.items()]
    engines.print_table(["Model, ms a run", *times["mlp"]], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
