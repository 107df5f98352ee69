"""Functions that only move elements. They are views, or copies that the host never sees."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from offloadlab.frontends.cupy.array import ndarray, on_device
from offloadlab.frontends.cupy.creation import empty, full
from offloadlab.frontends.cupy.library import compute
from offloadlab.frontends.cupy.transfers import coerce

_VIEWS = """
    broadcast_to diagonal expand_dims fliplr flipud moveaxis rollaxis rot90
    squeeze swapaxes transpose
""".split()
_SPLITS = "array_split hsplit split vsplit".split()
_COPYING_PADS = ("edge", "reflect", "symmetric", "wrap")


def _view(function: Callable[..., Any], take: Callable[..., Any] = ndarray.view_by) -> Callable[..., Any]:
    def call(a: ndarray, *arguments: Any, **options: Any) -> Any:
        return take(on_device(a), lambda layout: function(layout, *arguments, **options))

    return call


def _at_least(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arrays: Any) -> Any:
        views = [coerce(each).view_by(function) for each in arrays]
        return views[0] if len(views) == 1 else views

    return call


def _along(axis: int, part: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, part)


def flip(a: ndarray, axis: Any = None) -> ndarray:
    # NumPy would read the one element of an array with no axes.
    return on_device(a).view_by(lambda layout: np.flip(layout, axis) if layout.ndim else layout)


def broadcast_arrays(*arrays: ndarray) -> tuple[ndarray, ...]:
    shape = np.broadcast_shapes(*(each.shape for each in arrays))
    return tuple(on_device(each).spread_to(shape) for each in arrays)


def copyto(dst: ndarray, src: Any, casting: Any = "same_kind", where: Any = None) -> None:
    target = on_device(dst)
    is_weak = type(src) in (int, float, complex)
    source_type = np.result_type(src, target.dtype) if is_weak else np.dtype(getattr(src, "dtype", type(src)))
    if not np.can_cast(source_type, target.dtype, casting):
        raise TypeError(f"Cannot cast {source_type} to {target.dtype} in {casting} casting mode")
    if where is None:
        target[...] = src
        return

    def choose(mask: Any, new: Any, out: Any, old: Any = None) -> None:
        out[...] = np.where(mask, np.asarray(new).astype(out.dtype), old)

    compute("copyto", choose, (where, src), {"old": target, "out": target})


def concatenate(
    tup: Sequence[ndarray], axis: int | None = 0, out: Any = None, *, dtype: Any = None
) -> ndarray:
    parts = [on_device(part).ravel() if axis is None else on_device(part) for part in tup]
    if not parts:
        raise ValueError("Cannot concatenate from empty tuple")
    if not parts[0].ndim:
        raise TypeError("zero-dimensional arrays cannot be concatenated")
    axis = normalize_axis_index(axis or 0, parts[0].ndim)
    if len({(part.ndim, part.shape[:axis], part.shape[axis + 1 :]) for part in parts}) > 1:
        raise ValueError("All arrays must have same shape except the axis to concatenate")
    shape = (*parts[0].shape[:axis], sum(part.shape[axis] for part in parts), *parts[0].shape[axis + 1 :])
    dtype = dtype or np.result_type(*{part.dtype for part in parts})
    result, start = empty(shape, dtype) if out is None else on_device(out), 0
    if result.shape != shape:
        raise ValueError("Output array is the wrong shape")
    for part in parts:
        result[_along(axis, slice(start, start := start + part.shape[axis]))] = part
    return result


def stack(tup: Sequence[ndarray], axis: int = 0, out: Any = None, *, dtype: Any = None) -> ndarray:
    return concatenate([_view(np.expand_dims)(part, axis) for part in tup], axis, out, dtype=dtype)


def hstack(tup: Sequence[ndarray], *, dtype: Any = None) -> ndarray:
    parts = list(map(_at_least(np.atleast_1d), tup))
    return concatenate(parts, int(any(part.ndim > 1 for part in parts)), dtype=dtype)


def vstack(tup: Sequence[ndarray], *, dtype: Any = None) -> ndarray:
    return concatenate(list(map(_at_least(np.atleast_2d), tup)), 0, dtype=dtype)


def dstack(tup: Sequence[ndarray]) -> ndarray:
    return concatenate(list(map(_at_least(np.atleast_3d), tup)), 2)


def column_stack(tup: Sequence[ndarray]) -> ndarray:
    return concatenate([part.reshape(-1, 1) if part.ndim < 2 else part for part in map(on_device, tup)], 1)


def append(arr: Any, values: Any, axis: int | None = None) -> ndarray:
    return concatenate([coerce(arr), coerce(values)], axis)


def roll(a: ndarray, shift: Any, axis: Any = None) -> ndarray:
    result = on_device(a)
    if axis is None:
        return roll(result.ravel(), shift, 0).reshape(result.shape)
    shifts = list(map(int, shift)) if np.iterable(shift) else int(shift)
    for steps, each in np.broadcast(shifts, normalize_axis_tuple(axis, result.ndim, allow_duplicate=True)):
        cut = -steps % max(result.shape[each], 1)
        result = concatenate([result[_along(each, part)] for part in (slice(cut, None), slice(cut))], each)
    return result


def _repeated(a: ndarray, outer: Sequence[int], inner: Sequence[int]) -> ndarray:
    """Along each axis, every element `inner` times over, and then the whole `outer` times over."""
    sizes = np.column_stack([outer, a.shape, inner]).astype(int)
    spaced = a[(None, slice(None), None) * a.ndim].spread_to(tuple(sizes.ravel().tolist()))
    result = empty(sizes.prod(axis=1), a.dtype)
    result.reshape(spaced.shape).assign(spaced)
    return result


def tile(A: ndarray, reps: Any) -> ndarray:
    source, counts = coerce(A), tuple(reps) if np.iterable(reps) else (reps,)
    source = source[(None,) * (len(counts) - source.ndim)]
    return _repeated(source, (1,) * (source.ndim - len(counts)) + counts, (1,) * source.ndim)


def repeat(a: ndarray, repeats: Any, axis: int | None = None) -> Any:
    if not isinstance(repeats, int | np.integer):
        return compute("repeat", np.repeat, (on_device(a), repeats, axis))
    source = on_device(a).ravel() if axis is None else on_device(a)
    inner = [1] * source.ndim
    inner[normalize_axis_index(axis or 0, source.ndim)] = int(repeats)
    return _repeated(source, (1,) * source.ndim, inner)


def pad(array: ndarray, pad_width: Any, mode: Any = "constant", **options: Any) -> Any:
    source, value = on_device(array), options.get("constant_values", 0)
    if not (mode == "constant" and np.ndim(value) == 0 or mode in _COPYING_PADS and not options):
        return compute("pad", np.pad, (source, pad_width, mode), options)
    widths = np.broadcast_to(pad_width, (source.ndim, 2))
    if widths.min(initial=0) < 0:
        raise ValueError("index can't contain negative values")
    shape = widths.sum(axis=1) + source.shape
    result = full(shape, value, source.dtype) if mode == "constant" else empty(shape, source.dtype)
    inside = [slice(start, start + size) for start, size in zip(widths[:, 0], source.shape, strict=True)]
    result[tuple(inside)] = source
    for axis, middle in enumerate(inside if mode != "constant" else ()):
        done = result[(*[slice(None)] * (axis + 1), *inside[axis + 1 :])]
        origins = np.pad(np.arange(middle.start, middle.stop), widths[axis], mode)
        for position in np.flatnonzero(origins != np.arange(len(origins))):
            done[_along(axis, position)] = done[_along(axis, origins[position])]
    return result


_COPIES = (append, column_stack, concatenate, copyto, dstack, hstack, pad, repeat, roll, stack, tile, vstack)
REARRANGING: dict[str, Callable[..., Any]] = {
    **{name: _view(getattr(np, name)) for name in _VIEWS},
    **{each.__name__: _at_least(each) for each in (np.atleast_1d, np.atleast_2d, np.atleast_3d)},
    **{name: _view(getattr(np, name), ndarray.views_by) for name in _SPLITS},
    **{function.__name__: function for function in (*_COPIES, broadcast_arrays, flip)},
    "ravel": lambda a, order="C": on_device(a).ravel(order),
    "reshape": lambda a, shape, order="C", **options: on_device(a).reshape(shape, order=order, **options),
}
