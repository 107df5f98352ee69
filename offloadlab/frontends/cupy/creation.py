"""CuPy's functions that make arrays."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from offloadlab.frontends.cupy.array import is_on_device, ndarray, on_device, order_like
from offloadlab.frontends.cupy.transfers import upload

__all__ = [
    "array",
    "asanyarray",
    "asarray",
    "ascontiguousarray",
    "asfortranarray",
    "copy",
    "empty",
    "empty_like",
    "full",
    "full_like",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]


def empty(shape: Any, dtype: DTypeLike | None = float, order: str = "C") -> ndarray:
    return ndarray(shape, dtype, order=order)


def full(shape: Any, fill_value: Any, dtype: DTypeLike | None = None, order: str = "C") -> ndarray:
    if dtype is None:
        dtype = fill_value.dtype if isinstance(fill_value, ndarray) else np.asarray(fill_value).dtype
    result = empty(shape, dtype, order)
    result[...] = fill_value
    return result


def zeros(shape: Any, dtype: DTypeLike | None = float, order: str = "C") -> ndarray:
    return full(shape, 0, np.dtype(dtype), order)


def ones(shape: Any, dtype: DTypeLike | None = float, order: str = "C") -> ndarray:
    return full(shape, 1, np.dtype(dtype), order)


def empty_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", *, shape: Any = None) -> ndarray:
    return empty(a.shape if shape is None else shape, dtype or a.dtype, order_like(a, order))


def full_like(
    a: Any, fill_value: Any, dtype: DTypeLike | None = None, order: str = "K", *, shape: Any = None
) -> ndarray:
    result = empty_like(a, dtype, order, shape=shape)
    result[...] = fill_value
    return result


def zeros_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", *, shape: Any = None) -> ndarray:
    return full_like(a, 0, dtype, order, shape=shape)


def ones_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", *, shape: Any = None) -> ndarray:
    return full_like(a, 1, dtype, order, shape=shape)


def _device_leaves(nested: Any) -> tuple[list[ndarray], tuple[int, ...]] | None:
    """The arrays in nested lists that hold nothing else, and the shape that they make together."""
    if isinstance(nested, ndarray):
        return [nested], nested.shape
    if not isinstance(nested, list | tuple) or not nested:
        return None
    leaves, shapes = [], set()
    for each in nested:
        if not (found := _device_leaves(each)):
            return None
        leaves += found[0]
        shapes.add(found[1])
    return (leaves, (len(nested), *shapes.pop())) if len(shapes) == 1 else None


def array(
    obj: Any,
    dtype: DTypeLike | None = None,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> ndarray:
    if is_on_device(obj):
        source = on_device(obj)
        result = source.astype(dtype or source.dtype, order or "K", copy=bool(copy))
    elif found := _device_leaves(obj):
        leaves, shape = found
        result = empty(shape, dtype or np.result_type(*{leaf.dtype for leaf in leaves}))
        for position, leaf in zip(np.ndindex(shape[: len(shape) - leaves[0].ndim]), leaves, strict=True):
            result[position] = leaf
        result = result.astype(result.dtype, order or "K", copy=False)
    else:
        result = upload(obj, dtype, order, blocking=blocking)
    return result.reshape((1,) * (ndmin - result.ndim) + result.shape) if ndmin > result.ndim else result


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    copy: bool | None = None,
    blocking: bool = False,
) -> ndarray:
    result = array(a, dtype, copy, order, blocking=blocking)
    if copy is False and is_on_device(a) and result.data.ptr != on_device(a).data.ptr:
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    return result


asanyarray = asarray


def ascontiguousarray(a: ndarray, dtype: DTypeLike | None = None) -> ndarray:
    return array(on_device(a), dtype, copy=False, order="C", ndmin=1)


def asfortranarray(a: ndarray, dtype: DTypeLike | None = None) -> ndarray:
    return array(on_device(a), dtype, copy=False, order="F", ndmin=1)


def copy(a: ndarray, order: str = "K") -> ndarray:
    return on_device(a).copy(order)
