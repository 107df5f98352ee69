"""Global memory: allocations, what has been set in them, and the race check's shadows."""

import ctypes
from collections import deque
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from offloadlab.calls import NamedArray, SharedKind, View
from offloadlab.findings import stop
from offloadlab.units import round_up
from offloadlab.vgpu.core.layout import (
    FIRST_DEVICE_REGION,
    HOST_ADDRESSES,
    LARGE_WINDOW_BITS,
    Mark,
    Region,
    Space,
    region_index,
)

Bytes = NDArray[np.uint8]
# NaN as a float and -1 as an integer, so that unset memory never passes for a zero.
POISON = 0xFF
# A freed address stays invalid for this many more frees, so that a late use is caught.
_QUARANTINE = 4096
_SMALLEST_CHARGE = 512


@dataclass(eq=False)
class Allocation:
    """`marks` is None once every byte is set. `label` names it when no kernel argument does."""

    index: int
    address: int
    data: Bytes
    marks: Bytes | None
    label: NamedArray | None = None
    kind: Literal["device", "pinned", "managed"] = "device"

    def select(self, view: View, of: Bytes) -> Bytes:
        """The view's part of the data or the marks, with an element's bytes along a last axis."""
        shape, strides = (*view.shape, view.itemsize), (*view.strides, 1)
        return np.ndarray(shape, np.uint8, of.data, view.address - self.address, strides)


class ShadowPool:
    """Stamps from earlier launches are too old to race, so any launch may reuse any shadow uncleared."""

    def __init__(self) -> None:
        self._spare: list[NDArray[np.int64]] = []
        self._taken: list[NDArray[np.int64]] = []

    def take(self, cells: int) -> list[int]:
        """The addresses of three arrays of stamps."""
        # Staggered, since arrays that start alike within a page fight over the same cache lines.
        length = round_up(cells, 512) + 168
        fitting = next((index for index, each in enumerate(self._spare) if each.shape[1] >= length), None)
        if fitting is None:
            self._spare, fitting = [np.zeros((3, length), np.int64)], 0
        self._taken.append(self._spare.pop(fitting))
        return [row.ctypes.data for row in self._taken[-1]]

    def give_back(self) -> None:
        self._spare, self._taken = sorted(self._spare + self._taken, key=np.size), []


class Memory:
    def __init__(self, capacity: int) -> None:
        self.capacity, self.used = capacity, 0
        self.regions = (Region * (FIRST_DEVICE_REGION + 256))()
        self.region_count = FIRST_DEVICE_REGION
        self.allocations: dict[int, Allocation] = {}
        self._freed: deque[int] = deque()
        self.shadows = ShadowPool()

    def _require_room(self, nbytes: int) -> None:
        if not 0 <= nbytes <= self.capacity - self.used - _SMALLEST_CHARGE:
            raise stop(
                "out_of_memory",
                f"The program asks for {nbytes:,} bytes of device memory, and {self.capacity - self.used:,}"
                f" of the virtual GPU's {self.capacity:,} are free.",
                "Check the shape that you allocate, and that a loop does not keep every array it makes.",
            )

    def allocate(self, nbytes: int, space: Space = Space.GLOBAL) -> Allocation:
        self._require_room(nbytes)
        return self.adopt(np.full(nbytes, POISON, np.uint8), np.zeros(nbytes, np.uint8), space)

    def share(self, address: int, nbytes: int, kind: SharedKind) -> Allocation:
        """The host fills it behind the device's back, so all of it counts as set."""
        self._require_room(nbytes)
        allocation = self._enter(address, np.full(nbytes, POISON, np.uint8), None, Space.GLOBAL)
        allocation.kind = kind
        return allocation

    def adopt(self, data: Bytes, marks: Bytes | None = None, space: Space = Space.GLOBAL) -> Allocation:
        index = self._freed.popleft() if len(self._freed) > _QUARANTINE else self._new_region()
        address = HOST_ADDRESSES + (2 * (index - FIRST_DEVICE_REGION) + 1 << LARGE_WINDOW_BITS - 1)
        return self._enter(address, data, marks, space)

    def _enter(self, address: int, data: Bytes, marks: Bytes | None, space: Space) -> Allocation:
        index = region_index(address)
        self.regions[index] = Region(start=address, size=data.size, space=space, data=data.ctypes.data)
        self.used += max(data.size, _SMALLEST_CHARGE)
        self.allocations[index] = Allocation(index, address, data, marks)
        return self.allocations[index]

    def _new_region(self) -> int:
        if self.region_count == len(self.regions):
            grown = (Region * (2 * self.region_count))()
            ctypes.memmove(grown, self.regions, ctypes.sizeof(self.regions))
            self.regions = grown
        self.region_count += 1
        return self.region_count - 1

    def free(self, address: int) -> None:
        if allocation := self.allocations.pop(region_index(address), None):
            self.regions[allocation.index] = Region(start=allocation.address)
            self.used -= max(allocation.data.size, _SMALLEST_CHARGE)
            self._freed += [allocation.index] * (allocation.kind == "device")

    def holding(self, view: View) -> Allocation:
        allocation, (low, high) = self.allocations.get(region_index(view.address)), view.extent
        if allocation is None or low < allocation.address or high > allocation.address + allocation.data.size:
            raise stop(
                "bad_argument",
                f"A copy of {view.nbytes:,} bytes reaches outside any device array.",
                "Check its size, and that the array has not been freed.",
            )
        return allocation

    def read(self, view: View) -> bytes:
        if not view.nbytes:
            return b""
        allocation = self.holding(view)
        return allocation.select(view, allocation.data).tobytes()

    def write(self, view: View, data: bytes) -> None:
        if not view.nbytes:
            return
        allocation, values = self.holding(view), np.frombuffer(data, np.uint8)
        target = allocation.select(view, allocation.data)
        if values.size == view.nbytes:
            target[...] = values.reshape(target.shape)
        else:
            target.view(f"V{view.itemsize}")[...] = values.view(f"V{view.itemsize}")
        if view.nbytes == allocation.data.size and 0 not in view.strides:
            allocation.marks = None
        elif allocation.marks is not None:
            allocation.select(view, allocation.marks)[...] = Mark.SET

    def assign(self, into: View, into_type: str, out_of: View, out_of_type: str) -> bytes:
        unset, data = self.unset(out_of), self.read(out_of)
        if into_type != out_of_type:
            with np.errstate(all="ignore"):
                data = np.frombuffer(data, out_of_type).astype(into_type).tobytes()
        self.write(into, data)
        if unset.any() and (allocation := self.holding(into)).kind == "device":
            if allocation.marks is None:
                allocation.marks = np.full_like(allocation.data, Mark.SET)
            allocation.select(into, allocation.marks)[unset] = Mark.UNSET
        return data

    def unset(self, view: View) -> NDArray[np.bool_]:
        """Which of the view's elements nothing has written."""
        allocation = self.holding(view) if view.nbytes else None
        if allocation is None or allocation.marks is None:
            return np.zeros(view.shape, bool)
        return np.asarray((allocation.select(view, allocation.marks) != Mark.SET).all(axis=-1))

    def prepare(self, index: int, launch: int, cell_bytes: int | None) -> None:
        """Ready an array for a launch. `cell_bytes` is None if the launch cannot write to it."""
        allocation, region = self.allocations[index], self.regions[index]
        region.launch, region.writes = launch, 0
        region.marks = 0 if allocation.marks is None else allocation.marks.ctypes.data
        if cell_bytes and region.space == Space.GLOBAL:
            region.cell_shift = cell_bytes.bit_length() - 1
            cells = (allocation.data.size >> region.cell_shift) + 1
            region.writes, region.first, region.second = self.shadows.take(cells)

    def forget_accesses(self) -> None:
        self.shadows = ShadowPool()
        for region in self.regions:
            region.launch = region.last_write = region.last_strong_write = region.last_read = 0
            region.last_block_atomic = 0
