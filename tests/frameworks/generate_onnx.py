"""Writes the ONNX fixtures, with ONNX Runtime's outputs."""

import argparse
from pathlib import Path

from onnx_models import contrib, networks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for case in networks.all_cases() + contrib.networks():
        case.write(folder / case.name, external=case.name == "encoder")


if __name__ == "__main__":
    main()
