"""How an exercise is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offloadlab.grading.targets import Target

# The largest relative error of one float32 operation.
ROUNDING = 2.0**-24
LANGUAGES = ("numba", "cuda")


@dataclass(frozen=True)
class Output:
    """An array for `solve` to fill. Unless `zeroed`, it arrives poisoned."""

    shape: tuple[int, ...]
    dtype: type
    zeroed: bool = False


@dataclass(frozen=True)
class Expected:
    """The right values in float64, and how far each may be off."""

    values: NDArray[Any]
    tolerance: NDArray[np.float64] | float = 0.0


Arguments = dict[str, NDArray[Any] | Output]


@dataclass(frozen=True)
class Exercise:
    """A size is any value that `make` understands.

    position: its chapter, and its place within that.
    make: `(rng, size)` gives the arguments of `solve` in order; NumPy arrays are its inputs.
    oracle: takes the inputs by name, and gives what each output must hold.
    sizes: `(rng)` gives the small and awkward sizes, easiest first.
    counted_size: where the targets are measured on the virtual GPU.
    large_sizes: any others that need as many instructions as that.
    timed_size: where a real GPU is timed, beside the declaration's own function `baseline`.
    timed_operations: the float operations that this size needs, if they set the hardware's floor.
    only_rearranges: a library copy could do the whole job, and so may not reorder elements.
    """

    id: str
    title: str
    position: tuple[int, int]
    statement: str
    make: Callable[[np.random.Generator, Any], Arguments]
    oracle: Callable[..., dict[str, Expected]]
    sizes: Callable[[np.random.Generator], Sequence[Any]]
    counted_size: Any
    timed_size: Any
    targets: Sequence[Target]
    large_sizes: Sequence[Any] = ()
    timed_operations: int = 0
    only_rearranges: bool = False
    correctness_points: float = 5.0
    folder: Path = field(default=Path(), compare=False)

    @property
    def max_score(self) -> float:
        return self.correctness_points + sum(target.points for target in self.targets)

    def starter(self, language: str) -> Path:
        return self.folder / f"starter_{language}.py"

    def file_name(self, language: str) -> str:
        return f"{self.id.replace('-', '_')}_{language}.py"

    @property
    def languages(self) -> list[str]:
        return [language for language in LANGUAGES if self.starter(language).exists()]


def awkward_lengths(rng: np.random.Generator) -> list[int]:
    """Around the sizes of warps and blocks, then ones that cannot be known, the last of them twice."""
    unknown = [int(length) for length in rng.integers((300, 5_000), (1_000, 9_000)) | 1]
    return [
        1,
        2,
        3,
        31,
        32,
        33,
        127,
        129,
        255,
        256,
        257,
        511,
        513,
        1023,
        1024,
        1025,
        4096,
        70_001,
        *unknown,
        unknown[-1],
    ]
