"""Device and managed memory as CuPy hands them out, and pointers into them."""

import ctypes
import weakref
from dataclasses import dataclass
from typing import Any

from offloadlab.calls import Advice, LibraryWork, Origin, View
from offloadlab.frontends import context, copies
from offloadlab.frontends.cupy.device import Device
from offloadlab.frontends.cupy.errors import CUDARuntimeError, OutOfMemoryError, raising
from offloadlab.frontends.cupy.streams import Stream, origin
from offloadlab.frontends.host_memory import HostBuffer

CPU_DEVICE = -1
# CUDA numbers these from 1, each followed by its undoing.
ADVICE_NAMES = ("ReadMostly", "PreferredLocation", "AccessedBy")


class BaseMemory:
    device_id = 0

    def __init__(self, size: int, ptr: int = 0) -> None:
        self.size, self.ptr = int(size), int(ptr)

    device = property(lambda self: Device())

    def __int__(self) -> int:
        return self.ptr

    def _on_release(self, *call: Any) -> None:
        weakref.finalize(self, *call).atexit = False


class Memory(BaseMemory):
    def __init__(self, size: int) -> None:
        super().__init__(size)
        if size:
            driver = context.driver()
            with raising(OutOfMemoryError, "out_of_memory"):
                self.ptr = driver.allocate(self.size)
            self._on_release(driver.free, self.ptr)


class UnownedMemory(BaseMemory):
    def __init__(self, ptr: int, size: int, owner: object, device_id: int = -1) -> None:
        super().__init__(size, ptr)
        self._owner = owner


class ManagedMemory(BaseMemory):
    def __init__(self, size: int) -> None:
        super().__init__(size)
        if size:
            with raising(OutOfMemoryError, "out_of_memory"):
                buffer = HostBuffer(context.driver(), self.size, "managed")
            self.ptr = buffer.address
            self._on_release(buffer.release)

    def prefetch(self, stream: Stream, *, device_id: int = 0) -> None:
        prefetch(self.ptr, self.size, device_id, stream)

    def advise(self, advise: int, dev: Device) -> None:
        give_advice(self.ptr, self.size, advise, dev.id)


def _is_gpu(device: int) -> bool:
    return device != CPU_DEVICE and bool(Device(device).use())


def prefetch(address: int, size: int, device: int, stream: Stream) -> None:
    with raising(CUDARuntimeError, "bad_argument"):
        context.driver().prefetch(View.of_bytes(int(address), int(size)), _is_gpu(device), origin(stream))


def give_advice(address: int, size: int, advice: int, device: int) -> None:
    if not 1 <= advice <= 2 * len(ADVICE_NAMES):
        raise CUDARuntimeError("cudaErrorInvalidValue: invalid argument")
    name, holds = ADVICE_NAMES[(advice - 1) // 2], bool(advice % 2)
    changes: dict[Advice, bool]
    if name == "ReadMostly":
        changes = {"read_mostly": holds}
    elif name == "PreferredLocation":
        on_gpu = holds and _is_gpu(device)
        changes = {"prefer_host": holds and not on_gpu, "prefer_device": on_gpu}
    elif _is_gpu(device):
        changes = {"accessed_by_device": holds}
    else:
        raise context.missing("cudaMemAdviseSetAccessedBy for the CPU", NotImplementedError)
    with raising(CUDARuntimeError, "bad_argument"):
        for each, value in sorted(changes.items(), key=lambda change: change[1]):
            context.driver().advise(View.of_bytes(int(address), int(size)), each, value)


def _bytes_at(pointer: Any, size: int) -> View:
    address = pointer.value or 0 if isinstance(pointer, ctypes.c_void_p) else int(pointer)
    return View.of_bytes(address, int(size))


def _blocking() -> Origin:
    """What is not `async` goes to the legacy stream, whichever is current."""
    return origin(Stream.null, blocking=True)


@dataclass(frozen=True)
class MemoryPointer:
    mem: BaseMemory
    offset: int

    device_id = 0
    device = property(lambda self: Device())

    @property
    def ptr(self) -> int:
        return self.mem.ptr + self.offset

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> "MemoryPointer":
        return MemoryPointer(self.mem, self.offset + offset)

    __radd__ = __add__

    def __sub__(self, offset: int) -> "MemoryPointer":
        return self + -offset

    def copy_from_device(self, src: "MemoryPointer", size: int) -> None:
        self.copy_from_device_async(src, size, Stream.null)

    def copy_from_device_async(self, src: "MemoryPointer", size: int, stream: Stream | None = None) -> None:
        copies.within_device(_bytes_at(self, size), _bytes_at(src, size), origin(stream))

    def copy_from_host(self, mem: Any, size: int) -> None:
        copies.to_device(_bytes_at(self, size), _bytes_at(mem, size), _blocking())

    def copy_from_host_async(self, mem: Any, size: int, stream: Stream | None = None) -> None:
        copies.to_device(_bytes_at(self, size), _bytes_at(mem, size), origin(stream))

    def copy_from(self, mem: Any, size: int) -> None:
        (self.copy_from_device if isinstance(mem, MemoryPointer) else self.copy_from_host)(mem, size)

    def copy_from_async(self, mem: Any, size: int, stream: Stream | None = None) -> None:
        copy = self.copy_from_device_async if isinstance(mem, MemoryPointer) else self.copy_from_host_async
        copy(mem, size, stream)

    def copy_to_host(self, mem: Any, size: int) -> None:
        copies.to_host(_bytes_at(mem, size), _bytes_at(self, size), _blocking())

    def copy_to_host_async(self, mem: Any, size: int, stream: Stream | None = None) -> None:
        copies.to_host(_bytes_at(mem, size), _bytes_at(self, size), origin(stream))

    def memset(self, value: int, size: int) -> None:
        self.memset_async(value, size, Stream.null)

    def memset_async(self, value: int, size: int, stream: Stream | None = None) -> None:
        work = LibraryWork("memset", [], [_bytes_at(self, size)])
        context.driver().compute(work, origin(stream), [bytes([value & 0xFF])])


def pointer_to(address: int, size: int = 0, owner: object = None) -> MemoryPointer:
    return MemoryPointer(UnownedMemory(address, size, owner), 0)


def malloc(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)


def malloc_managed(size: int) -> MemoryPointer:
    return MemoryPointer(ManagedMemory(size), 0)
