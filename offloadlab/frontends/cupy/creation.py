"""CuPy's functions that make arrays or move them between host and device."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from offloadlab.calls import View
from offloadlab.frontends.cupy.array import borrow, compute, from_host, ndarray, to_host

__all__ = [
    "array",
    "asarray",
    "ascontiguousarray",
    "asfortranarray",
    "asnumpy",
    "concatenate",
    "copy",
    "copyto",
    "empty",
    "empty_like",
    "full",
    "full_like",
    "ones",
    "ones_like",
    "pad",
    "zeros",
    "zeros_like",
]


def empty(shape: Any, dtype: DTypeLike = float, order: str = "C") -> ndarray:
    return ndarray(shape, dtype, order=order)


def full(shape: Any, fill_value: Any, dtype: DTypeLike | None = None, order: str = "C") -> ndarray:
    result = empty(shape, dtype or getattr(fill_value, "dtype", None) or np.asarray(fill_value).dtype, order)
    result.fill(fill_value)
    return result


def zeros(shape: Any, dtype: DTypeLike = float, order: str = "C") -> ndarray:
    return full(shape, 0, dtype or float, order)


def ones(shape: Any, dtype: DTypeLike = float, order: str = "C") -> ndarray:
    return full(shape, 1, dtype or float, order)


def _order_like(a: Any, order: str) -> str:
    return order if order in "CF" else "F" if a.flags.f_contiguous and not a.flags.c_contiguous else "C"


def empty_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", shape: Any = None) -> ndarray:
    return empty(a.shape if shape is None else shape, dtype or a.dtype, _order_like(a, order))


def full_like(
    a: Any, fill_value: Any, dtype: DTypeLike | None = None, order: str = "K", shape: Any = None
) -> ndarray:
    result = empty_like(a, dtype, order, shape)
    result.fill(fill_value)
    return result


def zeros_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", shape: Any = None) -> ndarray:
    return full_like(a, 0, dtype, order, shape)


def ones_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", shape: Any = None) -> ndarray:
    return full_like(a, 1, dtype, order, shape)


def _adopt(owner: Any) -> ndarray:
    """Another library's device array, with no copy."""
    interface = owner.__cuda_array_interface__
    shape, dtype, address = tuple(interface["shape"]), np.dtype(interface["typestr"]), interface["data"][0]
    strides = interface.get("strides") or View.dense(0, shape, dtype.itemsize).strides
    return borrow(View(address, shape, tuple(strides), dtype.itemsize), dtype, owner)


def array(
    obj: Any,
    dtype: DTypeLike | None = None,
    copy: bool | None = True,
    order: str | None = "K",
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> ndarray:
    if hasattr(obj, "__cuda_array_interface__"):
        source = obj if isinstance(obj, ndarray) else _adopt(obj)
        result = source.astype(dtype or source.dtype, order or "K", copy=bool(copy))
    else:
        host = np.asarray(to_host(obj, strict=False), dtype)
        result = from_host(host, "copy", _order_like(host, order or "K"))
    return result.reshape((1,) * (ndmin - result.ndim) + result.shape) if ndmin > result.ndim else result


def asarray(
    a: Any, dtype: DTypeLike | None = None, order: str | None = None, *, blocking: bool = False
) -> ndarray:
    return array(a, dtype, copy=False, order=order)


def ascontiguousarray(a: ndarray, dtype: DTypeLike | None = None) -> ndarray:
    return array(_on_device(a), dtype, copy=False, order="C", ndmin=1)


def asfortranarray(a: ndarray, dtype: DTypeLike | None = None) -> ndarray:
    return array(_on_device(a), dtype, copy=False, order="F", ndmin=1)


def _on_device(a: Any) -> ndarray:
    if not isinstance(a, ndarray):
        raise TypeError(f"Unsupported type {type(a)}")
    return a


def asnumpy(
    a: Any, stream: Any = None, order: str = "C", out: NDArray[Any] | None = None, *, blocking: bool = True
) -> NDArray[Any]:
    return asarray(a).get(stream, order, out) if hasattr(a, "__cuda_array_interface__") else np.asarray(a)


def copyto(dst: ndarray, src: Any) -> None:
    _on_device(dst)[...] = src if np.isscalar(src) else _on_device(src)


def copy(a: ndarray, order: str = "K") -> ndarray:
    return _on_device(a).copy(order)


def concatenate(arrays: Any, axis: int = 0) -> ndarray:
    parts = [_on_device(part).swapaxes(0, axis) for part in arrays]
    shape = list(arrays[0].shape)
    shape[axis] = sum(map(len, parts))
    result, start = empty(shape, np.result_type(*(part.dtype for part in parts))), 0
    for part in parts:
        target = result.swapaxes(0, axis)[start : start + len(part)]
        if target.shape != part.shape:
            raise ValueError("All arrays must have same shape except the axis to concatenate")
        target[...], start = part, start + len(part)
    return result


def pad(array: ndarray, pad_width: Any, mode: str = "constant", **options: Any) -> Any:
    value = options.get("constant_values", 0)
    if mode != "constant" or np.ndim(value):
        return compute(np.pad, array, pad_width, mode, **options)
    widths = np.broadcast_to(pad_width, (_on_device(array).ndim, 2))
    result = full(widths.sum(axis=1) + array.shape, value, array.dtype)
    inside = zip(widths[:, 0], array.shape, strict=True)
    result[tuple(slice(start, start + size) for start, size in inside)] = array
    return result
