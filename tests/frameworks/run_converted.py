"""Runs converted models in a real runtime: `run_converted.py onnx|paddle`.

Importing a runtime costs more than running a small model, so one process serves many. Each line of standard input is
a JSON request, and gets one line in answer: null, or the error.
"""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Arrays: TypeAlias = dict[str, NDArray[Any]]
# Takes every input by name and gives every output in order.
Run: TypeAlias = Callable[[Arrays], list[NDArray[Any]]]


def onnx_runs(model: str, request: dict[str, Any]) -> Iterator[tuple[str, Run]]:
    import onnx
    import onnxruntime

    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    for kind, ports in (("inputs", session.get_inputs()), ("outputs", session.get_outputs())):
        assert [port.name for port in ports] == [port["name"] for port in request[kind]], f"other {kind}"
    yield "onnxruntime", lambda feed: list(session.run(None, feed))


def paddle_runs(folder: str, request: dict[str, Any]) -> Iterator[tuple[str, Run]]:
    import paddle

    prefix = str(Path(folder) / "inference")
    config = paddle.inference.Config(f"{prefix}.pdmodel", f"{prefix}.pdiparams")
    config.disable_glog_info()
    predictor = paddle.inference.create_predictor(config)
    assert predictor.get_input_names() == [port["name"] for port in request["inputs"]], "other inputs"

    def predict(feed: Arrays) -> list[NDArray[Any]]:
        for name, array in feed.items():
            predictor.get_input_handle(name).copy_from_cpu(array)
        predictor.run()
        return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]

    yield "predictor", predict

    # Otherwise Paddle 3's executor reads only JSON programs.
    paddle.enable_static()
    old_programs = getattr(paddle.pir_utils, "OldIrGuard", contextlib.nullcontext)
    with old_programs(), paddle.static.scope_guard(paddle.static.Scope()):
        executor = paddle.static.Executor(paddle.CPUPlace())
        program, _, targets = paddle.static.load_inference_model(prefix, executor)
        yield "executor", lambda feed: list(executor.run(program, feed=feed, fetch_list=targets))


def serve(runs: Callable[[str, dict[str, Any]], Iterator[tuple[str, Run]]], request: dict[str, Any]) -> None:
    """`request` is what `netlift convert --json` printed, with the model's path, the calls and where results go."""
    results: Arrays = {}
    inputs = {port["name"]: port for port in request["inputs"]}
    names = [port["name"] for port in request["outputs"]]
    for way, run in runs(request["model"], request):
        states = {
            state["input"]: np.resize(state["initial"] or 0, inputs[state["input"]]["shape"])
            for state in request["states"]
        }
        for number, call in enumerate(request["calls"]):
            feed = states | {name: np.load(file) for name, file in call.items() if name in inputs}
            outputs = run({name: array.astype(inputs[name]["dtype"], order="C") for name, array in feed.items()})
            states = {state["input"]: outputs[names.index(state["output"])] for state in request["states"]}
            results |= {f"{way} {number} {index}": output for index, output in enumerate(outputs)}
    np.savez(request["results"], **results)


def main() -> None:
    # The runtimes write to standard output too, so replies need a channel of their own.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        try:
            serve({"onnx": onnx_runs, "paddle": paddle_runs}[sys.argv[1]], json.loads(line))
            answer = None
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
