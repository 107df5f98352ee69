"""What this machine has of its own, found without importing CuPy or Numba."""

import ctypes
import importlib.util
import sys


def has_gpu() -> bool:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


def has_cupy() -> bool:
    """Ask before the front ends are installed, since their stand-in answers to the same name."""
    return "cupy" in sys.modules or importlib.util.find_spec("cupy") is not None
