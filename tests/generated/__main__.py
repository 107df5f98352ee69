"""Run a range of seeds, write a hash of each device output, and report where the oracle disagrees."""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from .running import digest, run_seed


def check(seed: int, compiler_options: tuple[str, ...]) -> tuple[str, bool]:
    got, expected = run_seed(seed, compiler_options)
    wrong_threads = np.flatnonzero((got != expected).any(axis=0))
    if wrong_threads.size:
        print(
            f"seed {seed}: {wrong_threads.size} threads differ, the first is {wrong_threads[0]}", flush=True
        )
    return digest(got), not wrong_threads.size


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.generated", description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("out", type=Path, help="the .json file to write")
    parser.add_argument("--jobs", type=int, default=1, help="processes to compile and run in")
    parser.add_argument("--plain-ptxas", action="store_true", help="assemble the same PTX without optimising")
    options = parser.parse_args()
    check_seed = partial(check, compiler_options=("--ptxas-options=-O0",) if options.plain_ptxas else ())
    seeds = range(options.first, options.first + options.count)
    if options.jobs == 1:
        results = [check_seed(seed) for seed in seeds]
    else:
        with ProcessPoolExecutor(options.jobs) as pool:
            results = list(pool.map(check_seed, seeds, chunksize=4))
    disagreements = [seed for seed, (_, agrees) in zip(seeds, results, strict=True) if not agrees]
    record = {"first": options.first, "disagreements": disagreements, "hashes": [text for text, _ in results]}
    options.out.write_text(json.dumps(record, separators=(",", ":")) + "\n")
    print(f"the oracle agrees on {len(seeds) - len(disagreements)} of {len(seeds)} seeds")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
