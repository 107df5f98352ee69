"""Make every route from CuPy or Numba to managed memory raise, since it can hang a shared GPU."""

import sys

import cupy.cuda.memory
import cupy.cuda.runtime

from tests.upstream import managed_guard

_OWNERS = (cupy.cuda, cupy.cuda.memory, cupy.cuda.runtime, sys.modules.get("cupy_backends.cuda.api.runtime"))
_NAMES = ("malloc_managed", "ManagedMemory", "mallocManaged", "malloc_system", "SystemMemory")
CUPY_ROUTES = [(owner, name) for owner in _OWNERS if owner for name in _NAMES if name in vars(owner)]


def install():
    managed_guard.ROUTES += CUPY_ROUTES
    managed_guard.install()
    assert managed_guard.is_installed()
