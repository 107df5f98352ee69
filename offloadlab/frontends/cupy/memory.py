"""Device memory as CuPy hands it out."""

import weakref
from dataclasses import dataclass

from offloadlab.frontends import context


class Memory:
    """`owner` keeps alive memory that something else allocated, at `ptr`."""

    def __init__(self, size: int, ptr: int = 0, owner: object = None) -> None:
        self.size, self.ptr, self.owner = size, ptr, owner
        if owner is None and size:
            driver = context.driver()
            self.ptr = driver.allocate(size)
            weakref.finalize(self, driver.free, self.ptr).atexit = False


@dataclass(frozen=True)
class MemoryPointer:
    mem: Memory
    offset: int

    @property
    def ptr(self) -> int:
        return self.mem.ptr + self.offset

    def __int__(self) -> int:
        return self.ptr
