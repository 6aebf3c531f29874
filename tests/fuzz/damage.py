"""Runs the command on damaged copies of each case's model files, and fails if it crashes or hangs.

Each file is cut short at 20 points or, with --change, has a few bytes changed. A run may take 4 GB of address space and
10 seconds of CPU time. An answer is compared with that of the whole files. tests/frameworks/README.md describes a case
folder.
"""

import argparse
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CUTS = 20
CAPPED = ["prlimit", "--as=4000000000", "--cpu=10:11", "--core=0"]
ENDINGS = {0: "answered", 2: "refused", -signal.SIGXCPU: "hung"}


def cut_copies(content: bytes) -> Iterator[tuple[str, bytes]]:
    for size in sorted({len(content) * step // CUTS for step in range(1, CUTS)} | {max(len(content) - 1, 0)}):
        yield f"cut to {size} bytes", content[:size]


def changed_copies(content: bytes, count: int) -> Iterator[tuple[str, bytes]]:
    for seed in range(count):
        draw, copy = random.Random(seed), bytearray(content)
        for place in draw.choices(range(len(copy)), k=8):
            copy[place] = draw.randrange(256)
        yield f"changed with seed {seed}", bytes(copy)


def command_of(folder: Path) -> list[str]:
    case = json.loads((folder / "case.json").read_text())
    call = case.get("calls", [case])[0]
    words = ["run" if call["outputs"] else "inspect", case["model"], "--json"]
    words += [f"--{key}={case[key]}" for key in ("weights", "signature") if key in case]
    words += [f"--replace={layer}={text}" for layer, text in case.get("replace", {}).items()]
    if call["outputs"]:
        words += ["--threads=1", *(f"--input={name}={file}" for name, file in call["inputs"].items())]
    if case.get("select_outputs"):
        words += [f"--output={name}" for name in call["outputs"]]
    return words


def endings_of(case: Path, options: argparse.Namespace) -> Counter[str]:
    endings: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(case, Path(scratch) / "case", copy_function=shutil.copyfile)
        command = [*CAPPED, options.netlift.resolve(), *command_of(folder)]
        answer = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
        for file in sorted(folder.rglob(options.files)):
            if file.is_dir() or file.suffix == ".npy" or file.name == "case.json":
                continue
            whole = file.read_bytes()
            for damage, content in changed_copies(whole, options.change) if options.change else cut_copies(whole):
                file.write_bytes(content)
                done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
                ending = ENDINGS.get(done.returncode, "crashed")
                if ending == "answered":
                    ending += " alike" if done.stdout == answer else " otherwise"
                endings[ending] += 1
                if ending in ("crashed", "hung") or (options.verbose and ending == "answered otherwise"):
                    print(f"{case / file.relative_to(folder)}, {damage}: {ending}", flush=True)
            file.write_bytes(whole)
    return endings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("netlift", type=Path)
    parser.add_argument("folders", type=Path, nargs="+", help="cases, or folders above them")
    parser.add_argument("--files", default="*", help="damage only the files that match this pattern")
    parser.add_argument("--change", type=int, metavar="N", help="make N copies of each file with 8 bytes changed")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list the copies that are answered otherwise too")
    options = parser.parse_args()
    cases = sorted(file.parent for folder in options.folders for file in folder.rglob("case.json"))
    with ThreadPoolExecutor(options.jobs) as pool:
        endings = sum(pool.map(lambda case: endings_of(case, options), cases), Counter[str]())
    print(f"{len(cases)} cases, {endings.total()} damaged copies:", dict(endings))
    return 1 if endings["crashed"] or endings["hung"] or not endings else 0


if __name__ == "__main__":
    sys.exit(main())
