import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import netlift


def tensor(name, *sizes, elem_type=1):
    dims = " ".join(f"dim {{ dim_{'param' if isinstance(size, str) else 'value'}: {size!r} }}" for size in sizes)
    return f"{{ name: '{name}' type {{ tensor_type {{ elem_type: {elem_type} shape {{ {dims} }} }} }} }}"


def load(folder, graph, **options):
    (folder / "model.onnx").write_text(f"ir_version: 8 opset_import {{ version: 17 }} graph {{ {graph} }}")
    return netlift.load(folder / "model.onnx", **options)


HISTORY = f"""input {tensor("x", "batch", 1)} input {tensor("past.0", "batch", "time")}
  output {{ name: 'mean' }} output {{ name: 'present.0' }}
  node {{ op_type: 'Concat' input: ['past.0', 'x'] output: 'present.0' attribute {{ name: 'axis' type: INT i: 1 }} }}
  node {{ op_type: 'ReduceMean' input: 'present.0' output: 'mean' attribute {{ name: 'axes' type: INTS ints: 1 }} }}"""

# Adds 1 to x as often as `rounds` says.
COUNTER = f"""input {tensor("rounds", elem_type=7)} input {tensor("x", 1)} output {{ name: 'y' }}
  initializer {{ name: 'one' dims: 1 data_type: 1 float_data: 1 }}
  node {{ op_type: 'Loop' input: ['rounds', '', 'x'] output: 'y' attribute {{ name: 'body' type: GRAPH g {{
    input {tensor("i", elem_type=7)} input {tensor("go", elem_type=9)} input {tensor("sum", 1)}
    output {{ name: 'go' }} output {{ name: 'next' }}
    node {{ op_type: 'Add' input: ['sum', 'one'] output: 'next' }} }} }} }}"""


@pytest.mark.parametrize("reference", [False, True])
def test_a_session_feeds_outputs_back_until_it_is_reset(tmp_path, reference):
    session = load(tmp_path, HISTORY, reference=reference).session(feedback={"past.*": "present.*"})
    assert [session.run([[x], [-x]])["mean"].tolist() for x in (2, 4, 9)] == [[[2], [-2]], [[3], [-3]], [[5], [-5]]]
    session.reset()
    assert {name: array.tolist() for name, array in session.run([[7]]).items()} == {"mean": [[7]]}


def test_feedback_refuses_an_unknown_name(tmp_path):
    with pytest.raises(netlift.InputError, match='no output named "future"'):
        load(tmp_path, HISTORY).session(feedback={"past.0": "future"})


@pytest.fixture
def on_signal():
    """Installs a handler for Ctrl-C, and presses it a moment later."""
    previous = signal.getsignal(signal.SIGINT)
    timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))

    def install(handler):
        signal.signal(signal.SIGINT, handler)
        timer.start()

    yield install
    timer.join()
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_stops_a_run_and_leaves_the_state(tmp_path, on_signal):
    session = load(tmp_path, COUNTER, limits={"rounds": 10**12}).session(feedback={"x": "y"})
    assert session.run(np.array(3))["y"] == 3
    on_signal(signal.default_int_handler)
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        session.run(np.array(10**9))
    assert time.monotonic() - start < 5
    assert session.run(np.array(2))["y"] == 5


def test_a_signal_handler_cannot_use_the_session_that_it_interrupted(tmp_path, on_signal):
    session = load(tmp_path, COUNTER, limits={"rounds": 10**12}).session(feedback={"x": "y"})
    on_signal(lambda *_: session.reset())
    with pytest.raises(netlift.Error, match="signal handler"):
        session.run(np.array(10**9))


@pytest.mark.skipif(not Path("/proc/self/task").exists() or os.cpu_count() == 1, reason="counts worker threads")
def test_the_sessions_of_a_burst_of_threads_are_dropped(digits_path, pictures):
    def thread_count():
        time.sleep(0.05)  # A thread stays listed for a moment after it is joined.
        return len(list(Path("/proc/self/task").iterdir()))

    class Slow:
        """Keeps its caller's session borrowed until all callers have one."""

        def __array__(self, *_, **__):
            everyone.wait()
            return pictures

    model, everyone, before = netlift.load(digits_path, threads=2), threading.Barrier(4), thread_count()
    callers = [threading.Thread(target=model.run, args=(Slow(),)) for _ in range(4)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    if thread_count() == before:
        pytest.skip("this process may use only one core")
    for _ in range(300):
        model.run(pictures[:1])
    assert thread_count() == before + 1
    model.release_memory()
    assert thread_count() == before
