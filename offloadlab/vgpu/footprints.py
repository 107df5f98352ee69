"""Which bytes of which array an operation uses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from offloadlab.calls import View
from offloadlab.vgpu.core.layout import Space, Touch
from offloadlab.vgpu.execution import Execution
from offloadlab.vgpu.memory import Allocation, Memory
from offloadlab.vgpu.naming import Namer

Offsets = NDArray[np.int64]


@dataclass(frozen=True)
class Footprint:
    """Sorted, separate stretches of bytes. `name` is the array's, if a kernel's parameter gave it one."""

    allocation: Allocation
    touch: Touch
    starts: Offsets
    ends: Offsets
    name: str = ""

    @property
    def nbytes(self) -> int:
        return int((self.ends - self.starts).sum())

    def conflicts_in_kind(self, touch: Touch) -> bool:
        return self.touch != touch or touch == Touch.WRITE

    def overlaps(self, other: "Footprint") -> bool:
        if self.starts[0] >= other.ends[-1] or other.starts[0] >= self.ends[-1]:
            return False
        following = np.searchsorted(other.ends, self.starts, side="right")
        inside = following < len(other.starts)
        return bool((other.starts[following[inside]] < self.ends[inside]).any())

    def pages(self, page_bytes: int) -> NDArray[np.bool_]:
        count = -(-self.allocation.data.size // page_bytes)
        opened = np.bincount(self.starts // page_bytes, minlength=count + 1)
        closed = np.bincount((self.ends - 1) // page_bytes + 1, minlength=count + 1)
        return np.cumsum(opened - closed)[:count] > 0


def of_view(memory: Memory, view: View, touch: Touch) -> list[Footprint]:
    if not view.nbytes:
        return []
    allocation = memory.holding(view)
    starts, run = np.array([view.extent[0] - allocation.address]), view.itemsize
    for stride, size in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        if stride <= run and len(starts) == 1:
            run += stride * (size - 1)
        elif size > 1:
            starts = np.add.outer(stride * np.arange(size), starts).ravel()
    starts.sort()
    return [Footprint(allocation, touch, starts, starts + run)]


def of_launch(execution: Execution) -> Iterator[Footprint]:
    for index, touches in execution.touched.items():
        allocation, region = execution.memory.allocations.get(index), execution.memory.regions[index]
        if allocation is None or region.space != Space.GLOBAL or allocation.address in execution.temporary:
            continue
        written = region.write_start, region.write_end
        extents = {
            Touch.READ: (region.read_start, region.read_end),
            Touch.WRITE: written,
            Touch.ATOMIC: written,
        }
        for touch, (start, end) in extents.items():
            if start >= end or touches is None and touch == Touch.ATOMIC:
                continue
            edges = np.array([start, end])
            if touches is not None:
                used = (touches[start:end] & touch.value).astype(bool)
                edges = start + np.flatnonzero(np.diff(used, prepend=False, append=False))
            if edges.size:
                name = Namer(execution).array(index, start, 1).name
                yield Footprint(allocation, touch, edges[::2], edges[1::2], "" if " " in name else name)
