"""Pinned host memory, and NumPy arrays in it."""

import ctypes
import math
import weakref
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from offloadlab.frontends import context
from offloadlab.frontends.cupy.array import order_like, shape_of
from offloadlab.frontends.cupy.pools import UNIT_BYTES
from offloadlab.frontends.host_memory import HostBuffer


class PinnedMemory:
    def __init__(self, size: int, flags: int = 0) -> None:
        self.size, self.ptr = int(size), 0
        if size:
            buffer = HostBuffer(context.driver(), self.size, "pinned")
            self.ptr = buffer.host_address
            weakref.finalize(self, buffer.release).atexit = False

    def __int__(self) -> int:
        return self.ptr


class PinnedMemoryPointer:
    """Each is also a ctypes array, since before Python 3.12 a plain class cannot be a buffer."""

    def __new__(cls, mem: PinnedMemory, offset: int) -> "PinnedMemoryPointer":
        pointer: PinnedMemoryPointer = _buffer_type(mem.size - offset).from_address(mem.ptr + offset or 1)
        return pointer

    def __init__(self, mem: PinnedMemory, offset: int) -> None:
        self.mem, self.ptr = mem, mem.ptr + offset

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> "PinnedMemoryPointer":
        return PinnedMemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    def __sub__(self, offset: int) -> "PinnedMemoryPointer":
        return self + -offset

    def size(self) -> int:
        return self.mem.ptr + self.mem.size - self.ptr


@lru_cache(maxsize=64)
def _buffer_type(size: int) -> Any:
    return type("PinnedMemoryPointer", (PinnedMemoryPointer, ctypes.c_ubyte * size), {})


Allocator = Callable[[int], PinnedMemoryPointer]


def _malloc(size: int) -> PinnedMemoryPointer:
    return PinnedMemoryPointer(PinnedMemory(size), 0)


class PinnedMemoryPool:
    """Like the device's pools, it keeps CuPy's accounts and recycles nothing."""

    def __init__(self, allocator: Allocator = _malloc) -> None:
        self._allocator = allocator
        self._free: Counter[int] = Counter()

    def malloc(self, size: int) -> PinnedMemoryPointer:
        if not size:
            return _malloc(0)
        # Programs see this rounding: `np.frombuffer` with no count gives more than they asked for.
        size = max(UNIT_BYTES, 1 << (int(size) - 1).bit_length())
        pointer = self._allocator(size)
        self._free[size] = max(self._free[size] - 1, 0)
        weakref.finalize(pointer.mem, self._free.update, [size]).atexit = False
        return pointer

    def free_all_blocks(self) -> None:
        self._free.clear()

    def n_free_blocks(self) -> int:
        return self._free.total()


default_pool = PinnedMemoryPool()
_allocator: Allocator = default_pool.malloc


def set_pinned_memory_allocator(allocator: Allocator | None = None) -> None:
    global _allocator
    _allocator = allocator or _malloc


def alloc_pinned_memory(size: int) -> PinnedMemoryPointer:
    return _allocator(size)


def empty_pinned(shape: Any, dtype: DTypeLike = float, order: Any = "C") -> NDArray[Any]:
    shape = shape_of(shape)
    buffer: Any = alloc_pinned_memory(math.prod(shape) * np.dtype(dtype).itemsize)
    return np.ndarray(shape, dtype, buffer, order=order)


def empty_like_pinned(
    a: Any, dtype: DTypeLike | None = None, order: str = "K", subok: None = None, shape: Any = None
) -> NDArray[Any]:
    return empty_pinned(a.shape if shape is None else shape, dtype or a.dtype, order_like(a, order))


def _zeroed(make: Callable[..., NDArray[Any]]) -> Callable[..., NDArray[Any]]:
    def zeros(*arguments: Any, **options: Any) -> NDArray[Any]:
        array = make(*arguments, **options)
        array.fill(0)
        return array

    return zeros


zeros_pinned, zeros_like_pinned = _zeroed(empty_pinned), _zeroed(empty_like_pinned)
