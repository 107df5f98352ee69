"""Copies of arrays between host and device, which wait just when CuPy's do."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from offloadlab.calls import View
from offloadlab.frontends import copies
from offloadlab.frontends.cupy.array import is_on_device, ndarray, on_device, order_like
from offloadlab.frontends.cupy.memory import malloc
from offloadlab.frontends.cupy.streams import Stream, origin


def _elements(host: NDArray[Any]) -> View:
    return View(host.ctypes.data, host.shape, host.strides, host.itemsize)


def _require_twin(array: ndarray, host: Any) -> None:
    if not isinstance(host, np.ndarray) or host.dtype != array.dtype:
        raise TypeError(f"Only a numpy.ndarray of {array.dtype} can be copied to or from this array")
    if host.shape != array.shape:
        raise ValueError(f"Shape mismatch: {array.shape} on the device and {host.shape} on the host")


def _dense(host: Any, order: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """The array itself if it is laid out so, which keeps pinned memory pinned."""
    return np.asarray(host, dtype, order=order)


def get(
    array: ndarray,
    stream: Stream | None = None,
    order: str = "C",
    out: NDArray[Any] | None = None,
    blocking: bool = True,
) -> NDArray[Any]:
    if out is None:
        if order.upper() == "K":
            raise ValueError("unsupported order: K")
        out = np.empty(array.shape, array.dtype, "F" if order_like(array, order) == "F" else "C")
    _require_twin(array, out)
    if not out.flags.forc:
        raise RuntimeError("`out` cannot be specified when copying to non-contiguous ndarray")
    copies.to_host(_elements(out), array.elements, origin(stream, blocking=bool(blocking)))
    return out


def set_from(array: ndarray, arr: NDArray[Any], stream: Stream | None = None) -> None:
    _require_twin(array, arr)
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise RuntimeError("Cannot set to non-contiguous array")
    host = _dense(arr, order_like(array, "A"))
    copies.to_device(array.elements, _elements(host), origin(stream))


def upload(
    values: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    *,
    blocking: bool = False,
    implicit: bool = False,
) -> ndarray:
    host = np.asarray(values, dtype)
    order = order_like(host, order)
    host = _dense(host, order, host.dtype.newbyteorder("="))
    array = ndarray(host.shape, host.dtype, order=order)
    if host.ndim:
        copies.to_device(array.elements, _elements(host), origin(blocking=blocking, implicit=implicit))
    else:
        # One value travels as a kernel's argument.
        array.fill(host)
    return array


def coerce(values: Any) -> ndarray:
    """For the few functions of CuPy's that do take host data, and copy it without a word."""
    return on_device(values) if is_on_device(values) else upload(values, implicit=True)


def fetch(array: ndarray) -> NDArray[Any]:
    """A copy that the program did not ask for, as when it prints an array or tests its truth."""
    host = np.empty(array.shape, array.dtype)
    copies.to_host(_elements(host), array.elements, origin(blocking=True, implicit=True))
    return host


def wait_for_size() -> None:
    """Where the data decide a result's shape, CuPy fetches a count before it can allocate the result."""
    fetch(ndarray((), np.int32, malloc(4)))


def asnumpy(
    a: Any,
    stream: Stream | None = None,
    order: Any = "C",
    out: NDArray[Any] | None = None,
    *,
    blocking: bool = True,
) -> NDArray[Any]:
    return get(on_device(a), stream, order, out, blocking) if is_on_device(a) else _dense(a, order)
