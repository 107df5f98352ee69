"""Run the whole sweep on the current device and record its outputs."""

import argparse
from pathlib import Path

from .families import FAMILIES, run_family
from .recording import save


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.isa", description=__doc__)
    parser.add_argument("out", type=Path, help="the .npz file to write")
    path = parser.parse_args().out
    outputs = {name: output for family in FAMILIES for name, output in run_family(family).items()}
    save(path, outputs)
    print(f"recorded {len(outputs)} forms in {path}")


if __name__ == "__main__":
    main()
