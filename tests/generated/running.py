"""Run a seed's kernel through CuPy, and compare outputs by hash."""

import hashlib
import json
from pathlib import Path

import numpy as np

from .cuda import source
from .generator import generate
from .oracle import evaluate

H100 = Path(__file__).with_name("h100.json")


def run_seed(seed: int, options: tuple[str, ...] = ()) -> tuple[np.ndarray, np.ndarray]:
    """The device's output and the oracle's, as uint64 with a column per thread."""
    import cupy as cp

    program = generate(seed)
    expected = evaluate(program)
    output = cp.zeros(expected.shape, np.uint64)
    kernel = cp.RawKernel(source(program), program.kernel.name, options=options)
    kernel((program.blocks,), (program.block_size,), (*map(cp.asarray, program.inputs), output))
    return output.get(), expected


def digest(output: np.ndarray) -> str:
    return hashlib.sha256(output.astype("<u8").tobytes()).hexdigest()[:8]


def recorded(path: Path = H100) -> dict[int, str]:
    """The digest of the recorded device's output for each seed."""
    record = json.loads(path.read_text())
    return dict(enumerate(record["hashes"], record["first"]))
