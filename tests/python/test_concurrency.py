import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import netlift


@pytest.mark.parametrize("shares_a_session", [False, True])
def test_eight_threads_give_the_same_answers_as_one(digits, pictures, shares_a_session):
    batches = [pictures[:rows] for rows in range(1, 41)] * 5
    alone = [digits.run(batch)["digit"] for batch in batches]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(digits.session().run if shares_a_session else digits.run, batches))
    for expected, results in zip(alone, together, strict=True):
        np.testing.assert_array_equal(results["digit"], expected)


def test_a_run_releases_the_gil(digits, pictures):
    ran = threading.Event()
    gate = threading.Lock()
    gate.acquire()
    digits.run(pictures)
    other = threading.Thread(target=lambda: gate.acquire() and ran.set())
    interval = sys.getswitchinterval()
    # With so long an interval, the other thread can run only if a call releases the GIL.
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        let_in = any(digits.run(pictures) and ran.is_set() for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert let_in


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_works_in_a_child_that_was_forked_while_threads_load_and_run(digits, digits_path, pictures):
    expected = digits.run(pictures)["digit"]
    session = digits.session()
    done = threading.Event()

    def use_everything():
        for runner in (digits, session, netlift.load(digits_path)):
            assert np.allclose(runner.run(pictures)["digit"], expected, atol=1e-6)

    def keep_busy():
        while not done.is_set():
            use_everything()

    with ThreadPoolExecutor(3) as pool:
        busy = [pool.submit(keep_busy) for _ in range(3)]
        try:
            for _ in range(20):
                child = multiprocessing.get_context("fork").Process(target=use_everything)
                child.start()
                child.join(120)
                child.kill()
                assert child.exitcode == 0
        finally:
            done.set()
    for thread in busy:
        thread.result()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_never_waits_for_a_trainer_that_another_thread_had_locked():
    trainer = netlift.Trainer(2, [netlift.Dense(2, "softmax")])
    inside, forked = threading.Event(), threading.Event()

    def pause(*_):
        inside.set()
        forked.wait(120)

    class Targets:
        def __array__(self, *_, **__):
            pause()
            return np.array([0])

    def in_child_during(work, use):
        inside.clear()
        forked.clear()
        with ThreadPoolExecutor(1) as pool:
            busy = pool.submit(work)
            inside.wait(120)
            child = multiprocessing.get_context("fork").Process(target=use)
            child.start()
            forked.set()
            child.join(120)
            child.kill()
        busy.result()
        assert child.exitcode == 0

    def expect_refusal():
        with pytest.raises(netlift.TrainingError, match="forked while another thread was in fit"):
            trainer.model()

    in_child_during(lambda: trainer.fit([[1, 2]], [0], epochs=1, progress=pause), expect_refusal)
    in_child_during(lambda: trainer.step([[1, 2]], Targets()), trainer.model)


def test_the_interpreter_may_end_while_daemon_threads_run(digits_path):
    program = """if True:
        import sys, threading, time, netlift, numpy
        model = netlift.load(sys.argv[1])
        def work():
            while True:
                model.run(numpy.zeros((8, 8, 1)))
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
    """
    done = subprocess.run([sys.executable, "-c", program, digits_path], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
