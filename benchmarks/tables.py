"""Measures how the time and the peak memory of scoring a CSV file grow with its rows.

usage: tables.py NETLIFT
"""

import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MODEL = Path(__file__).parent.parent / "examples/demo/digits.keras"
COLUMNS = 64
SIZES = (30_000, 300_000)
ROUNDS = 3


def write_table(path: Path, rows: int) -> None:
    draw = random.Random(0)
    lines = [",".join(str(draw.randrange(256)) for _ in range(COLUMNS)) for _ in range(1000)]
    with path.open("w") as file:
        print("id", *(f"pixel{column}" for column in range(COLUMNS)), sep=",", file=file)
        file.writelines(f"{row},{lines[row % len(lines)]}\n" for row in range(rows))


def measure(netlift: str, table: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. GNU time is small, and a child starts with its parent's peak."""
    run = [netlift, "run", str(MODEL), "-i", str(table), "--threads", "1", "-o", str(table.with_name("scores.csv"))]
    report = subprocess.run(["time", "-f", "%e %M", *run], capture_output=True, text=True, check=True).stderr
    seconds, kilobytes = report.split()[-2:]
    return float(seconds), int(kilobytes) * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tables = [Path(scratch) / f"{rows}.csv" for rows in SIZES]
        for table, rows in zip(tables, SIZES, strict=True):
            write_table(table, rows)
        rounds = [[measure(sys.argv[1], table) for table in tables] for _ in range(ROUNDS)]
        print("| Rows | File (MB) | Time (s) | Peak memory (MB) |\n| --- | --- | --- | --- |")
        for rows, table, runs in zip(SIZES, tables, zip(*rounds, strict=True), strict=True):
            seconds, megabytes = (statistics.median(figures) for figures in zip(*runs, strict=True))
            print(f"| {rows:,} | {table.stat().st_size / 1e6:.0f} | {seconds:.2f} | {megabytes:.1f} |")


if __name__ == "__main__":
    main()
