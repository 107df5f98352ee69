"""The plain data that a front end hands to a device. It is all that crosses from a worker."""

import math
from dataclasses import dataclass, field
from typing import Literal, Protocol

from offloadlab.findings import Finding, Place

Dim3 = tuple[int, int, int]
# Why the host touches device memory: a copy that the program asked for, or a library operation.
Purpose = Literal["copy", "library"]


@dataclass(frozen=True)
class View:
    """Elements of device memory. Strides are in bytes."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    @classmethod
    def of_bytes(cls, address: int, count: int) -> "View":
        return cls(address, (count,), (1,), 1)

    @classmethod
    def dense(cls, address: int, shape: tuple[int, ...], itemsize: int) -> "View":
        strides = tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return cls(address, shape, strides, itemsize)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.itemsize

    @property
    def runs_forward(self) -> bool:
        """Whether C order is also the order in memory, as it is for any slice of a plain array."""
        strides = [stride for size, stride in zip(self.shape, self.strides, strict=True) if size > 1]
        return strides == sorted(strides, reverse=True) and min(strides, default=0) >= 0

    @property
    def extent(self) -> tuple[int, int]:
        """The lowest address, and the one past the highest."""
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
        low = self.address + sum(reach for reach in reaches if reach < 0)
        return low, self.address + sum(reach for reach in reaches if reach > 0) + self.itemsize


@dataclass(frozen=True)
class NamedArray:
    """An array as the program calls and indexes it."""

    name: str
    view: View


@dataclass(frozen=True)
class Source:
    """Kernel code as the compiler saw it. `lines` gives each of its lines' numbers in `path`."""

    path: str
    text: str
    lines: tuple[int, ...] | None = None

    def place(self, line: int) -> Place:
        return Place(self.path, self.lines[min(line, len(self.lines)) - 1] if self.lines else line)


@dataclass(frozen=True)
class Code:
    """PTX texts to link. `sources` and `arrays` are keyed by the PTX's own file and variable names."""

    ptx: list[str]
    sources: dict[str, Source] = field(default_factory=dict)
    arrays: dict[str, NamedArray] = field(default_factory=dict)
    max_registers: int = 0


@dataclass(frozen=True)
class Parameter:
    type: str
    offset: int
    size: int


@dataclass(frozen=True)
class KernelInfo:
    parameters: list[Parameter]
    registers: int
    shared_bytes: int
    local_bytes: int
    constant_bytes: int
    max_threads: int

    def pack(self, values: list[bytes]) -> bytes:
        """Lay arguments out as the driver does: it takes as many bytes of each as the kernel declares."""
        packed = b""
        for parameter, value in zip(self.parameters, values, strict=False):
            packed = packed.ljust(parameter.offset, b"\0") + value[: parameter.size].ljust(
                parameter.size, b"\0"
            )
        return packed


@dataclass(frozen=True)
class Launch:
    """`title` is the kernel's name in the program, and `place` is the line that launches it."""

    module: int
    kernel: str
    title: str
    grid: Dim3
    block: Dim3
    shared_bytes: int = 0
    arrays: list[NamedArray] = field(default_factory=list)
    place: Place | None = None
    cooperative: bool = False
    large_shared: bool = False
    comma_indexing: bool = False  # a[i, j] rather than a[i][j]


class Driver(Protocol):
    """A device as a front end sees it. Every call is complete when it returns."""

    def __hash__(self) -> int: ...

    def allocate(self, nbytes: int) -> int: ...

    def free(self, address: int) -> None: ...

    def memory_info(self) -> tuple[int, int]:
        """Free and total bytes."""

    def map_host(self, host_address: int, nbytes: int) -> int:
        """A device address for memory that stays on the host."""

    def read(self, view: View, purpose: Purpose) -> bytes: ...

    def write(self, view: View, purpose: Purpose, data: bytes) -> None:
        """`data` is the elements in C order, or one element to repeat."""

    def copy(self, destination: int, source: int, nbytes: int) -> None: ...

    def assign(self, destination: View, destination_type: str, source: View, source_type: str) -> None:
        """Copy between views of one shape, converting between two NumPy types."""

    def load(self, code: Code) -> int: ...

    def describe(self, module: int, kernel: str) -> KernelInfo | None: ...

    def variable(self, module: int, name: str) -> View | None: ...

    def launch(self, launch: Launch, data: bytes) -> None:
        """`data` is the packed arguments."""

    def note(self, finding: Finding) -> None:
        """Add something that the front end noticed to the trace."""
