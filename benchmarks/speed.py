"""Times netlift beside ONNX Runtime and OpenVINO, and prints and plots how many times faster it is than the faster."""

import argparse
import json
import os
import subprocess
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import engines
from matplotlib import pyplot

import netlift

THREADS = (1, 2)


@dataclass(frozen=True)
class Limits:
    """What one core can do."""

    gigaflops: float
    gigabytes_per_second: float
    cache_bytes: int

    def least_milliseconds(self, macs: int, weight_bytes: int) -> float:
        streamed = weight_bytes if weight_bytes > self.cache_bytes else 0
        return max(2 * macs / self.gigaflops, streamed / self.gigabytes_per_second) / 1e6


@dataclass(frozen=True)
class Result:
    title: str
    least_milliseconds: float
    # By threads, and then by engine.
    times: dict[int, dict[str, float]]

    def ratio(self, threads: int) -> float:
        return min(self.times[threads][peer] for peer in engines.PEERS) / self.times[threads]["netlift"]


def measure(folder: Path, limits: Limits, rounds: int, *, half: bool = False) -> Result:
    file, inputs = engines.own_file(folder), engines.inputs_in(folder)
    title = engines.TITLES[folder.name] + (", fp16 weights" if half else "")
    times = {}
    for threads in THREADS:
        runners = {"netlift": engines.with_netlift(file, inputs, threads, precision="fp16" if half else "fp32")}
        for peer, start in engines.PEERS.items():
            runners[peer] = start(folder / "model.onnx", engines.inputs_in(folder, channels_first=True), threads)
            engines.require_agreement(f"{title} on {peer}", runners["netlift"], runners[peer], 1e-3 if half else 1e-4)
        times[threads] = engines.milliseconds(runners, rounds, pause=0.1 if threads > 1 else 0)
    model = netlift.load(file, shapes={name: array.shape for name, array in inputs.items()})
    # An embedding's table is not streamed, and has more values than a single row has multiply-adds.
    weight_bytes = min(model.parameters, model.macs or 0) * (2 if half else 4)
    return Result(title, limits.least_milliseconds(model.macs or 0, weight_bytes), times)


def print_results(results: list[Result]) -> None:
    for threads in THREADS:
        print(f"On {threads} thread{'s' * (threads > 1)}, in milliseconds:\n")
        header = ["Model", "netlift", *engines.PEERS, "Times faster"] + ["Share of the limit"] * (threads == 1)
        rows = []
        for result in results:
            times = result.times[threads]
            share = [f"{result.least_milliseconds / times['netlift']:.0%}"] * (threads == 1)
            rows.append(
                [result.title, *(f"{time:.3g}" for time in times.values()), f"{result.ratio(threads):.2f}", *share]
            )
        engines.print_table(header, rows)


def plot(results: list[Result], file: Path) -> None:
    figure, (ratios, shares) = pyplot.subplots(
        1, 2, figsize=(10, 4.5), sharey=True, width_ratios=(2, 1), layout="tight"
    )
    places = range(len(results))
    for threads, offset in zip(THREADS, (-0.2, 0.2), strict=True):
        lengths = [result.ratio(threads) for result in results]
        label = f"{threads} thread{'s' * (threads > 1)}"
        ratios.bar_label(ratios.barh([at + offset for at in places], lengths, 0.4, label=label), fmt="%.2f", padding=2)
    ratios.axvline(1, color="black", linewidth=0.8)
    ratios.set_xscale("log")
    ratios.set_xticks([0.5, 1, 2, 4, 8], ["0.5", "1", "2", "4", "8"])
    ratios.minorticks_off()
    ratios.margins(x=0.12)
    ratios.set_xlabel("Times faster than the faster peer")
    ratios.set_yticks(places, [result.title for result in results])
    ratios.invert_yaxis()
    ratios.legend(loc="lower right")
    lengths = [100 * result.least_milliseconds / result.times[1]["netlift"] for result in results]
    shares.bar_label(shares.barh(places, lengths, 0.6), fmt="%.0f%%", padding=2)
    shares.margins(x=0.2)
    shares.set_xlabel("Share of one core's limit")
    figure.savefig(file, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="the folder that make_models.py wrote")
    parser.add_argument("limits", type=Path, help="the program built from limits.cpp")
    parser.add_argument("--plot", type=Path, help="a picture to write")
    parser.add_argument("--only", nargs="+", choices=engines.TITLES, default=list(engines.TITLES))
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--avx2", action="store_true", help="compare only with OpenVINO, both held to AVX2")
    arguments = parser.parse_args()
    if arguments.avx2:
        os.environ |= {"NETLIFT_SIMD": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
        del engines.PEERS["ONNX Runtime"]

    measured = json.loads(subprocess.run([arguments.limits], check=True, capture_output=True).stdout)
    simd = measured.pop("simd")
    limits = Limits(**measured)
    print(f"ONNX Runtime {metadata.version('onnxruntime')}, OpenVINO {metadata.version('openvino')}.")
    print(f"One core on {simd}: {limits.gigaflops:.0f} GFLOP/s, {limits.gigabytes_per_second:.1f} GB/s.\n", flush=True)
    results = [
        measure(arguments.models / name, limits, arguments.rounds, half=half)
        for name in arguments.only
        for half in ((False, True) if name == "wide" else (False,))
    ]
    print_results(results)
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
