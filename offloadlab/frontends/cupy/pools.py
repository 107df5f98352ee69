"""Memory pools, and which allocator arrays come from.

A pool here keeps CuPy's accounts but recycles nothing. Each array has memory of its own, so that an
overrun cannot land in a neighbour and a new array never holds an old one's values.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from offloadlab.frontends.cupy.device import Device
from offloadlab.frontends.cupy.errors import OutOfMemoryError
from offloadlab.frontends.cupy.memory import BaseMemory, MemoryPointer, malloc
from offloadlab.frontends.cupy.streams import Stream, get_current_stream
from offloadlab.units import round_up

Allocator = Callable[[int], MemoryPointer]
UNIT_BYTES = 512


@dataclass(eq=False)
class _Block:
    """What CuPy would have asked CUDA for, and would share out within one stream."""

    stream: int
    size: int
    free: int


class PooledMemory(BaseMemory):
    def __init__(self, pointer: MemoryPointer, size: int, give_back: Callable[[], None]) -> None:
        super().__init__(size, pointer.ptr)
        self._pointer = pointer
        self._on_release(give_back)


class MemoryPool:
    def __init__(self, allocator: Allocator | None = None) -> None:
        self._allocator = allocator or malloc
        self._with_room: set[_Block] = set()
        self._total = self._limit = 0
        self._lock = threading.RLock()

    def malloc(self, size: int) -> MemoryPointer:
        if not size:
            return malloc(0)
        charge = round_up(size, UNIT_BYTES)
        with self._lock:
            stream = get_current_stream().ptr
            fitting = [each for each in self._roomy() if each.stream == stream and each.free >= charge]
            if not fitting:
                self._require_room(charge)
            pointer = self._allocator(size)
            block = min(fitting, key=lambda each: each.free, default=_Block(stream, charge, charge))
            self._total += 0 if fitting else charge
            self._change(block, -charge)
        return MemoryPointer(PooledMemory(pointer, size, lambda: self._change(block, charge)), 0)

    def _roomy(self) -> list[_Block]:
        """A snapshot, since the garbage collector may give memory back at any moment."""
        return list(self._with_room)

    def _change(self, block: _Block, freed: int) -> None:
        with self._lock:
            block.free += freed
            (self._with_room.add if block.free else self._with_room.discard)(block)

    def _require_room(self, charge: int) -> None:
        if 0 < self._limit < self._total + charge:
            self.free_all_blocks()
        if 0 < self._limit < self._total + charge:
            raise OutOfMemoryError(
                f"Out of memory allocating {charge:,} bytes (allocated so far: {self._total:,} bytes,"
                f" limit set to: {self._limit:,} bytes)."
            )

    def free_all_blocks(self, stream: Stream | None = None) -> None:
        with self._lock:
            for block in self._roomy():
                if block.free == block.size and (stream is None or stream.ptr == block.stream):
                    self._with_room.remove(block)
                    self._total -= block.size

    def n_free_blocks(self) -> int:
        return len(self._with_room)

    def free_bytes(self) -> int:
        return sum(block.free for block in self._roomy())

    def used_bytes(self) -> int:
        return self._total - self.free_bytes()

    def total_bytes(self) -> int:
        return self._total

    def get_limit(self) -> int:
        return self._limit

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        if fraction is not None:
            if size is not None or not 0 <= fraction <= 1:
                raise ValueError("Give either a size, or a fraction from 0 to 1")
            size = int(fraction * Device().mem_info[1])
        if size is not None and size < 0:
            raise ValueError(f"memory limit size out of range: {size}")
        self._limit = size or 0


default_pool = MemoryPool()
_process_allocator: Allocator = default_pool.malloc
_thread = threading.local()


def get_allocator() -> Allocator:
    return getattr(_thread, "allocator", None) or _process_allocator


def set_allocator(allocator: Allocator | None = None) -> None:
    global _process_allocator
    if getattr(_thread, "allocator", None):
        raise ValueError("Can't change the global allocator inside `using_allocator` context manager")
    _process_allocator = allocator or malloc


@contextmanager
def using_allocator(allocator: Allocator | None = None) -> Iterator[None]:
    previous, _thread.allocator = getattr(_thread, "allocator", None), allocator or malloc
    try:
        yield
    finally:
        _thread.allocator = previous


def alloc(size: int) -> MemoryPointer:
    return get_allocator()(size)
