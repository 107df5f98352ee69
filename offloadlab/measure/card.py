"""What is said to and about a real GPU, by processes that have no CuPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Staged:
    """An argument for a real GPU, as a file of raw elements. Outputs are written to theirs."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    file: str
    is_output: bool
    zeroed: bool = False


@dataclass(frozen=True)
class Card:
    name: str
    bytes_per_second: float
    operations_per_second: float
    cache_bytes: int

    def floor_milliseconds(self, nbytes: int, operations: int) -> float:
        """No honest run is faster. The last writes may still be in the cache when a kernel ends."""
        moving = max(nbytes - self.cache_bytes, 0) / self.bytes_per_second
        return 1000 * max(moving, operations / self.operations_per_second)
