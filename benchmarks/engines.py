"""netlift and its peers behind one interface, and the timing that all the benchmarks share."""

import statistics
import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

TITLES = {
    "mlp": "Small MLP 16-64-32-32-5",
    "field": "Image field, batch 16,384",
    "wide": "Wide FC 4096-4096-4096-1000",
    "lstm": "LSTM 2 x 128, 100 steps",
    "mobilenet": "MobileNetV2",
    "efficientnet": "EfficientNet-B0",
    "resnet": "ResNet-50",
    "minilm": "all-MiniLM-L6-v2, 128 tokens",
}


@dataclass(frozen=True)
class Runner:
    """`run` is the engine's own call with nothing around it, and `outputs` lists what that returns."""

    run: Callable[[], Any]
    outputs: Callable[[Any], list[NDArray[Any]]]


# Each engine is imported when it is first used, so that a process can measure one alone.


def with_netlift(file: Path, inputs: Arrays, threads: int, **options: Any) -> Runner:
    import netlift

    model = netlift.load(file, threads=threads, **options)
    given = next(iter(inputs.values())) if len(inputs) == 1 else dict(inputs)
    return Runner(partial(model.run, given), lambda results: list(results.values()))


def onnxruntime_session(file: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def with_onnxruntime(file: Path, inputs: Arrays, threads: int) -> Runner:
    session = onnxruntime_session(file, threads)
    return Runner(partial(session.run, [output.name for output in session.get_outputs()], dict(inputs)), list)


def openvino_request(file: Path, threads: int, inputs: Arrays | None = None) -> Any:
    """With `inputs`, the model is compiled for their shapes alone."""
    import openvino

    core = openvino.Core()
    model = core.read_model(file)
    if inputs:
        model.reshape({name: list(array.shape) for name, array in inputs.items()})
    settings = {"INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    return core.compile_model(model, "CPU", settings).create_infer_request()


def with_openvino(file: Path, inputs: Arrays, threads: int) -> Runner:
    request = openvino_request(file, threads, inputs)
    infer = partial(request.infer, dict(inputs), share_inputs=True, share_outputs=True)
    return Runner(infer, lambda results: list(results.to_tuple()))


PEERS = {"ONNX Runtime": with_onnxruntime, "OpenVINO": with_openvino}


def own_file(folder: Path) -> Path:
    """Of a folder that make_models.py wrote."""
    return next(file for file in (folder / "model.h5", folder / "model.onnx") if file.exists())


def inputs_in(folder: Path, *, channels_first: bool = False) -> Arrays:
    with np.load(folder / "inputs.npz") as arrays:
        return {
            name: np.ascontiguousarray(x.transpose(0, 3, 1, 2)) if channels_first and x.ndim == 4 else x
            for name, x in arrays.items()
        }


def error_between(first: Runner, second: Runner) -> float:
    """The largest difference, as a share of the largest value of its output."""
    pairs = zip(first.outputs(first.run()), second.outputs(second.run()), strict=True)
    return max(
        float(np.abs(a.astype(float) - b).max(initial=0) / np.abs(b.astype(float)).max(initial=1e-6)) for a, b in pairs
    )


def require_agreement(name: str, first: Runner, second: Runner, tolerance: float = 1e-4) -> None:
    if not (error := error_between(first, second)) <= tolerance:
        raise SystemExit(f"{name}: the answers differ by {error:.1e} of the largest value")


def milliseconds(runners: Mapping[str, Runner], rounds: int, turn: float = 0.1, pause: float = 0) -> dict[str, float]:
    """The runners take turns of about `turn` seconds, and each gets its median turn.

    A turn starts with an untimed call, which brings the weights back into the caches. A `pause` before it lets the
    last runner's threads stop spinning.
    """
    timers = {name: timeit.Timer(runner.run) for name, runner in runners.items()}
    calls = {name: max(1, round(turn / min(timer.repeat(3, 1)))) for name, timer in timers.items()}
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds):
        for name, timer in timers.items():
            time.sleep(pause)
            timer.timeit(1)
            times[name].append(1000 * timer.timeit(calls[name]) / calls[name])
    return {name: statistics.median(turns) for name, turns in times.items()}


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print(flush=True)
