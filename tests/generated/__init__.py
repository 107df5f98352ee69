"""Random CUDA kernels with a NumPy oracle, and hashes of the outputs that an H100 gave."""

from .cuda import source
from .generator import generate
from .oracle import evaluate
from .running import digest, recorded, run_seed

__all__ = ["digest", "evaluate", "generate", "recorded", "run_seed", "source"]
