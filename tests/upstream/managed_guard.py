"""Make every route from Numba to managed memory raise, since managed memory can hang a shared GPU."""

from typing import NoReturn

from cuda.bindings import driver as driver_binding
from cuda.bindings import runtime as runtime_binding
from numba import cuda
from numba.cuda import api
from numba.cuda.cudadrv import driver

ROUTES = [
    (cuda, "managed_array"),
    (api, "managed_array"),
    (driver.Context, "memallocmanaged"),
    (driver.HostOnlyCUDAMemoryManager, "memallocmanaged"),
    (driver.driver, "cuMemAllocManaged"),
    (driver_binding, "cuMemAllocManaged"),
    (runtime_binding, "cudaMallocManaged"),
]


class ManagedMemoryForbidden(Exception):
    pass


def _refuse(*_: object, **__: object) -> NoReturn:
    raise ManagedMemoryForbidden("Managed memory must not be allocated on this GPU.")


def install() -> None:
    for owner, name in ROUTES:
        setattr(owner, name, _refuse)


def is_installed() -> bool:
    return all(vars(owner).get(name) is _refuse for owner, name in ROUTES)
