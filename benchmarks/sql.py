"""Scores a million rows in PostgreSQL, beside a trivial C function and beside Keras called once per row.

usage: sql.py BUILD_FOLDER
"""

import re
import shutil
import statistics
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
import tf_keras as keras

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "sql"))
from cluster import Cluster, temporary_cluster

ROWS = 1_000_000
KERAS_ROWS = 50
ROUNDS = 5
# The network of MADlib's iris example, and the small MLP of speed.py.
WIDTHS = ((4, 10, 10, 3), (16, 64, 32, 32, 5))
BYOM = "SELECT netlift.madlib_keras_predict_byom('archs', 1, '{}', 'id', 'x', 'scored', 'response')"


def seconds_for(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def prepare(link: Any, cluster: Cluster, widths: tuple[int, ...]) -> Any:
    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(width, "relu") for width in widths[1:-1]]
    model = keras.Sequential([keras.Input(widths[:1]), *hidden, keras.layers.Dense(widths[-1], "softmax")])
    model.save(cluster.folder / "model.keras")
    link.execute("SELECT netlift.add_model('mlp', %s)", [(cluster.folder / "model.keras").read_bytes()])
    weights = np.concatenate([array.ravel() for array in model.get_weights()])
    link.execute("DROP TABLE IF EXISTS rows, archs")
    link.execute("SELECT netlift.load_keras_model('archs', %s, %s)", [model.to_json(), weights.tobytes()])
    values = ", ".join(["random()"] * widths[0])
    link.execute(f"CREATE TABLE rows AS SELECT id, ARRAY[{values}]::real[] AS x FROM generate_series(1, {ROWS}) AS id")
    link.execute("VACUUM ANALYZE rows")
    return model


def compare_with_trivial(link: Any, classes: int) -> None:
    calls = (f"first_elements(x, {classes})", "netlift.predict('mlp', x)")
    forms = {
        "CREATE TABLE AS": "CREATE TABLE scored AS SELECT id, {} AS scores FROM rows",
        "Aggregate": "SELECT sum(({})[1]) FROM rows",
    }
    print("| Query | Processes | Trivial function, s | netlift, s | Ratio |\n| --- | --- | --- | --- | --- |")
    for name, form in forms.items():
        for workers in (1, 0):
            link.execute(f"SET max_parallel_workers_per_gather = {workers}")
            times: dict[str, list[float]] = {call: [] for call in calls}
            for call in calls * ROUNDS:
                times[call].append(seconds_for(partial(link.execute, form.format(call))))
                link.execute("DROP TABLE IF EXISTS scored")
            trivial, own = map(statistics.median, times.values())
            print(f"| {name} | {workers + 1} | {trivial:.3f} | {own:.3f} | {own / trivial:.2f} |")
    link.execute("SET max_parallel_workers_per_gather = 1")
    plan = link.execute(
        "EXPLAIN (ANALYZE, VERBOSE, COSTS OFF, TIMING OFF) " + forms["CREATE TABLE AS"].format(calls[1])
    )
    print("", *(line for (line,) in plan), sep="\n")


def compare_with_keras(link: Any, model: Any) -> None:
    """MADlib calls `predict` for each row. Calling the model itself is Keras's quickest way for one."""
    scored = link.execute(f"SELECT x, scores FROM rows JOIN scored USING (id) WHERE id <= {KERAS_ROWS}").fetchall()
    inputs, scores = (np.array(column, np.float32) for column in zip(*scored, strict=True))
    np.testing.assert_allclose(scores, model.predict(inputs, verbose=0), rtol=0, atol=1e-5)
    for name, call in {"predict()": partial(model.predict, verbose=0), "the model's call": model}.items():
        each = statistics.median(seconds_for(partial(call, row[None])) for row in inputs)
        print(f"Keras once per row with {name}: {each * ROWS:,.0f} s for the table, from {KERAS_ROWS} rows")
    link.execute("DROP TABLE scored")
    print(f"madlib_keras_predict_byom: {seconds_for(partial(link.execute, BYOM.format('rows'))):.2f} s")
    link.execute("DROP TABLE scored")


def peak_megabytes(cluster: Cluster, statement: str) -> float:
    """The peak of a new backend's private memory, while it runs the statement alone."""
    with psycopg.connect(cluster.url(), options="-c max_parallel_workers_per_gather=0") as link:
        status, peak = Path(f"/proc/{link.info.backend_pid}/status"), 0
        query = threading.Thread(target=link.execute, args=[statement])
        query.start()
        while query.is_alive() or not peak:
            peak = max(peak, *map(int, re.findall(r"RssAnon:\s+(\d+)", status.read_text())))
            time.sleep(0.001)
        link.rollback()
    return peak * 1024 / 1e6


def show_memory(link: Any, cluster: Cluster) -> None:
    link.execute(f"CREATE OR REPLACE VIEW few AS SELECT * FROM rows WHERE id <= {ROWS // 100}")
    for name, statement in {
        "predict": "CREATE TABLE scored AS SELECT netlift.predict('mlp', x) FROM {}",
        "MADlib's form": BYOM,
    }.items():
        few, every = (peak_megabytes(cluster, statement.format(table)) for table in ("few", "rows"))
        print(f"Memory of {name}: {few:.1f} MB for {ROWS // 100:,} rows, {every:.1f} MB for {ROWS:,}")
    link.execute("DROP VIEW few")


def main(build: Path) -> None:
    # JIT compilation of these queries would only add the same time to both functions.
    settings = ("shared_buffers = 512MB", "max_wal_size = 4GB", "autovacuum = off", "jit = off")
    with temporary_cluster(build, *settings) as cluster, psycopg.connect(cluster.url(), autocommit=True) as link:
        trivial = shutil.copy(build / "apps" / "postgres" / "trivial.so", cluster.folder)
        link.execute("CREATE EXTENSION netlift")
        # Declared with the same COST as netlift.predict, so that both get the same plan.
        link.execute(
            f"CREATE FUNCTION first_elements(real[], integer) RETURNS real[] AS '{trivial}' "
            "LANGUAGE c STRICT STABLE PARALLEL SAFE COST 100"
        )
        for widths in WIDTHS:
            print(f"\n{ROWS:,} rows through {'-'.join(map(str, widths))}\n")
            model = prepare(link, cluster, widths)
            compare_with_trivial(link, widths[-1])
            compare_with_keras(link, model)
            show_memory(link, cluster)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
