"""Times whole jobs beside ONNX Runtime and OpenVINO, the cost of a new length, and the language model's memory.

The folder is one that make_jobs.py wrote. The engines take turns at each round of calls, through their Python APIs.
"""

import argparse
import multiprocessing
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import engines
import numpy as np
from engines import Arrays
from job_files import Job

# Takes one call's inputs, and gives something that holds the outputs by name.
Engine: TypeAlias = Callable[[Arrays], Any]

JOBS_WITH_NEW_LENGTHS = ("sentence-embedding", "whisper-decoder", "language-model")


def start_netlift(model: Path, threads: int) -> Engine:
    import netlift

    return netlift.load(model, threads=threads).run


def start_onnxruntime(model: Path, threads: int) -> Engine:
    session = engines.onnxruntime_session(model, threads)
    names = [output.name for output in session.get_outputs()]
    return lambda call: dict(zip(names, session.run(names, call), strict=True))


def start_openvino(model: Path, threads: int) -> Engine:
    request = engines.openvino_request(model, threads)
    return lambda call: request.infer(call, share_inputs=True, share_outputs=True)


def require_agreement(job: Job, engine: Engine, reference: Engine) -> None:
    """A decoder takes another branch after its first call, so the last one is compared too."""
    for call in (job.rounds[0][0], job.rounds[0][-1]):
        answer, expected = engine(call), reference(call)
        for name in job.outputs:
            got, wanted = np.asarray(answer[name], float), np.asarray(expected[name], float)
            if got.shape != wanted.shape:
                raise ValueError(f"{name} has the shape {got.shape}, not {wanted.shape}")
            if job.least_cosine:
                agrees = (got * wanted).sum() >= job.least_cosine * np.sqrt((got**2).sum() * (wanted**2).sum())
            else:
                agrees = np.abs(got - wanted).max() <= job.tolerance * np.abs(wanted).max()
            if not agrees:
                raise ValueError(f"{name} differs from ONNX Runtime's")


def milliseconds_a_call(engine: Engine, calls: Sequence[Arrays]) -> float:
    start = time.perf_counter()
    for call in calls:
        engine(call)
    return 1000 * (time.perf_counter() - start) / len(calls)


def time_job(folder: Path, threads: int) -> dict[str, float]:
    """Each engine's median round. OpenVINO is left out if it fails; a failure of netlift ends the benchmark."""
    job = Job.read(folder)
    reference = start_onnxruntime(job.model, threads)
    running = {"netlift": start_netlift(job.model, threads), "ONNX Runtime": reference}
    require_agreement(job, running["netlift"], reference)
    try:
        openvino = start_openvino(job.model, threads)
        require_agreement(job, openvino, reference)
        running["OpenVINO"] = openvino
    except (RuntimeError, ValueError) as error:
        print(f"{folder.name}: not on OpenVINO: {str(error).strip()[:100]!r}", file=sys.stderr)
    times: dict[str, list[float]] = {name: [] for name in running}
    for calls in job.rounds:
        for name, engine in running.items():
            # The last engine's threads spin for a while after its turn.
            time.sleep(0.1 if threads > 1 else 0)
            times[name].append(milliseconds_a_call(engine, calls))
    return {name: statistics.median(rounds[1:]) for name, rounds in times.items()}


def time_new_lengths(folder: Path) -> tuple[float, float]:
    """The mean milliseconds of a call at a shape that the session has never seen, and of the same call again.

    The calls that make the session grow its buffers, or pack the weights of a branch, come first and are not timed.
    """
    job = Job.read(folder)
    by_shape = {tuple(x.shape for x in call.values()): call for calls in job.rounds for call in calls}
    calls = list(by_shape.values())
    largest = max(calls, key=lambda call: sum(x.size for x in call.values()))
    timed = [call for call in calls[1:] if call is not largest]
    pairs = []
    for _ in range(3):
        engine = start_netlift(job.model, 1)
        milliseconds_a_call(engine, [calls[0], largest])
        pairs.append([[milliseconds_a_call(engine, [call]) for _ in range(2)] for call in timed])
    new, repeated = np.median(pairs, axis=0).mean(axis=0)
    return float(new), float(repeated)


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())[0])


def peak_bytes(folder: Path, start: Callable[[Path, int], Engine]) -> int:
    """How far loading and one round raise the process's resident memory, mapped files included."""
    job = Job.read(folder)
    before = resident_bytes("VmRSS")
    # This resets the peak, which reading the calls has raised.
    Path("/proc/self/clear_refs").write_text("5")
    milliseconds_a_call(start(job.model, 1), job.rounds[0])
    return resident_bytes("VmHWM") - before


def in_new_process(measure: Callable[..., Any], *arguments: Any) -> Any:
    """One job's threads and memory must not weigh on the next."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def print_speeds(folders: Sequence[Path], threads: int) -> None:
    names = ["netlift", *engines.PEERS]
    rows, ratios = [], {}
    for folder in folders:
        times = in_new_process(time_job, folder, threads)
        ratios[folder.name] = min(times[name] for name in engines.PEERS if name in times) / times["netlift"]
        cells = [f"{times[name]:.3g}" if name in times else "" for name in names]
        rows.append([folder.name, *cells, f"{ratios[folder.name]:.2f}"])
    engines.print_table([f"Job, ms a call on {threads} thread(s)", *names, "Times faster"], rows)
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    print(f"Geometric mean {mean:.2f}; lowest {ratios[worst]:.2f}, for {worst}\n", flush=True)


def print_new_lengths(folders: Sequence[Path]) -> None:
    rows = []
    for folder in folders:
        new, repeated = in_new_process(time_new_lengths, folder)
        rows.append([folder.name, f"{new:.3g}", f"{repeated:.3g}", f"{new / repeated - 1:+.1%}"])
    engines.print_table(["Job", "A new length, ms", "A repeated one, ms", "Cost"], rows)


def print_memory(folder: Path) -> None:
    peaks = [in_new_process(peak_bytes, folder, start) for start in (start_netlift, start_onnxruntime)]
    sizes = [f"{size / 1e6:.0f} MB" for size in [(folder / "model.onnx").stat().st_size, *peaks]]
    engines.print_table(["Job", "File", "Peak memory", "ONNX Runtime's"], [[folder.name, *sizes]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="by default, every job in the folder")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    names = arguments.names or sorted(file.parent.name for file in arguments.folder.glob("*/job.json"))
    if not names:
        parser.error(f"there are no jobs in {arguments.folder}")
    for threads in arguments.threads:
        print_speeds([arguments.folder / name for name in names], threads)
    if varying := [arguments.folder / name for name in names if name in JOBS_WITH_NEW_LENGTHS]:
        print_new_lengths(varying)
    if "language-model" in names:
        print_memory(arguments.folder / "language-model")


if __name__ == "__main__":
    main()
