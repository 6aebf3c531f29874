"""Times an epoch of dense layers in netlift and in Keras, taking turns on the same cores.

    training.py THREADS

Both start from the same weights and use Adam. Keras runs as it comes, and also with a whole epoch in each call, with
and without XLA; the fastest of those is "tuned". The losses after one epoch in the same order must agree.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise

import engines
import numpy as np

import netlift

ROUNDS = 7
# The sizes from the input to the classes, the examples, and the batch.
CASES = [
    ((64, 64, 32, 10), 1440, 32),
    ((1280, 100), 4096, 32),
    ((784, 512, 256, 10), 4096, 32),
    ((784, 512, 256, 10), 8192, 256),
    ((1024, 1024, 1024, 1000), 4096, 1024),
]


def epoch_runners(sizes: tuple[int, ...], examples: int, batch: int, threads: int) -> list[Callable[[bool], float]]:
    """Functions that train for an epoch, shuffled or not, and return its loss: netlift's, and then Keras's."""
    import keras

    rng = np.random.default_rng(0)
    x = rng.normal(size=(examples, sizes[0])).astype("float32")
    y = (x @ rng.normal(size=(sizes[0], sizes[-1]))).argmax(axis=1)
    layers = [(size, "relu") for size in sizes[1:-1]] + [(sizes[-1], "softmax")]
    trainer = netlift.Trainer(sizes[0], [netlift.Dense(*layer, transposed=True) for layer in layers], threads=threads)

    def with_netlift(shuffle: bool) -> float:
        return trainer.fit(x, y, epochs=1, batch_size=batch, shuffle=shuffle).epochs[0].training.loss

    def with_keras(**options: object) -> Callable[[bool], float]:
        model = keras.Sequential([keras.Input(sizes[:1]), *(keras.layers.Dense(*layer) for layer in layers)])
        model.set_weights([array for layer in trainer.weights() for array in layer])
        model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
        return lambda shuffle: float(model.fit(x, y, batch, shuffle=shuffle, verbose=0).history["loss"][0])

    tuned = [with_keras(steps_per_execution=examples // batch, jit_compile=xla) for xla in (False, True)]
    return [with_netlift, with_keras(), *tuned]


def compare(sizes: tuple[int, ...], examples: int, batch: int, threads: int) -> list[str]:
    runners = epoch_runners(sizes, examples, batch, threads)
    # This epoch also lets Keras compile.
    losses = [run(False) for run in runners]
    if not np.allclose(losses, losses[0], rtol=5e-3):
        raise SystemExit(f"{sizes}: the losses differ: {losses}")
    turns: list[list[float]] = [[] for _ in runners]
    for _ in range(ROUNDS):
        for run, own in zip(runners, turns, strict=True):
            # The threads of the last turn spin for a while before they sleep.
            time.sleep(0.1)
            start = time.perf_counter()
            run(True)
            own.append(1000 * (time.perf_counter() - start))
    ours, plain, *others = map(statistics.median, turns)
    tuned = min(plain, *others)
    gflops = 2e-6 * examples * (3 * sum(a * b for a, b in pairwise(sizes)) - sizes[0] * sizes[1]) / ours
    times = [f"{value:.1f}" for value in (ours, plain, tuned)]
    return ["-".join(map(str, sizes)), str(examples), str(batch), *times, f"{tuned / ours:.2f}", f"{gflops:.0f}"]


def main(threads: int) -> None:
    # TensorFlow sizes its pools from this when it starts.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    heading = ["Layers", "Examples", "Batch", "netlift ms", "Keras ms", "Keras tuned ms", "Ratio", "netlift GFLOP/s"]
    engines.print_table(heading, [compare(*case, threads) for case in CASES])


if __name__ == "__main__":
    main(int(sys.argv[1]))
