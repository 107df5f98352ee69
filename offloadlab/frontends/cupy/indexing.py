"""Indexing. Slices are views, and index arrays and masks make a library operation."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offloadlab.calls import View
from offloadlab.frontends.cupy.array import is_on_device, ndarray, on_device
from offloadlab.frontends.cupy.library import Operation
from offloadlab.frontends.cupy.transfers import coerce, wait_for_size

# Beyond these, naming each stretch of an array to the device is slower than taking all between them.
_MOST_INDEXES = 1 << 16
_FEW_STRETCHES = 64
_BYTES_WORTH_A_STRETCH = 1 << 16
# Beside an index array, an integer counts as one too.
_PICKING = (np.ndarray, int, np.integer)


def _parts(index: Any) -> tuple[Any, ...]:
    return tuple(map(_whole, index if isinstance(index, tuple) else (index,)))


def _whole(part: Any) -> Any:
    """CuPy applies `int` to an index or a slice's bound, which may be a float or a device value."""
    if isinstance(part, slice):
        return slice(*(each if each is None else int(each) for each in (part.start, part.stop, part.step)))
    return int(part) if isinstance(part, float | np.floating) else part


def _is_basic(part: Any) -> bool:
    return (
        part is None or part is ... or isinstance(part, int | np.integer | slice) and type(part) is not bool
    )


def _is_mask(part: Any) -> bool:
    return isinstance(part, np.ndarray) and part.dtype == bool


def _view(array: ndarray, parts: tuple[Any, ...]) -> ndarray:
    # With an ellipsis, NumPy gives a view even of one element.
    return array.view_by(lambda layout: layout[parts if ... in parts else (*parts, ...)])


def _loaded(operation: Operation, value: Any, dtype: Any = None) -> NDArray[Any]:
    if not is_on_device(value) and not (value := np.asarray(value, dtype)).ndim:
        return np.asarray(value)
    return np.asarray(operation.load(coerce(value)))


def _index_array(operation: Operation, part: Any) -> NDArray[Any]:
    values = _loaded(operation, part, np.intp if isinstance(part, list) and not part else None)
    if values.dtype.kind not in "biu":
        raise IndexError("arrays used as indices must be of integer (or boolean) type")
    return values


class _Selection:
    """What an index picks: rows `rows` of a table, which is the device's `stretches` end to end."""

    def __init__(self, operation: Operation, array: ndarray, index: tuple[Any, ...]) -> None:
        self._operation, self._dtype = operation, array.dtype
        parts: list[Any] = [part if _is_basic(part) else _index_array(operation, part) for part in index]
        picking = [position for position, part in enumerate(parts) if isinstance(part, _PICKING)]
        basic, axes, coordinates = self._separate(array, parts)
        source = _view(array, basic).view_by(lambda layout: np.moveaxis(layout, axes, range(len(axes))))
        self._row_shape = source.shape[len(axes) :]
        self._locate(source.elements, coordinates)
        # NumPy's rule: the picked axes stay in place if their indexes stand together, and else go first.
        first = axes[0] if picking[-1] - picking[0] < len(picking) else 0
        self._picked_axes = range(self._rows.ndim), range(first, first + self._rows.ndim)
        if any(_is_mask(part) and part.ndim for part in parts):
            wait_for_size()

    @staticmethod
    def _separate(array: ndarray, parts: list[Any]) -> tuple[tuple[Any, ...], list[int], list[NDArray[Any]]]:
        """The index with a whole slice for each array, the axes of those slices, and what each picks."""

        def axes_used(part: Any) -> int:
            return int(part.ndim) if _is_mask(part) else int(part is not None and part is not ...)

        unnamed = array.ndim - sum(map(axes_used, parts))
        if unnamed < 0 or sum(part is ... for part in parts) > 1:
            raise IndexError(f"too many indices for array: array is {array.ndim}-dimensional")
        basic: list[Any] = []
        axes, coordinates = [], []
        for part in parts:
            if not isinstance(part, _PICKING):
                basic += [slice(None)] * unnamed if part is ... else [part]
                continue
            start = sum(each is not None for each in basic)
            if not isinstance(part, np.ndarray) and not -array.shape[start] <= part < array.shape[start]:
                raise IndexError(f"Index {part} is out of bounds for axis {start}")
            part = np.asarray(part)
            if part.dtype == bool and part.shape != array.shape[start : start + part.ndim]:
                raise IndexError(f"boolean index of shape {part.shape} did not match shape {array.shape}")
            for picks in np.atleast_1d(part).nonzero() if part.dtype == bool else (part,):
                axes.append(len(basic))
                coordinates.append(picks.astype(np.intp, copy=False))
                basic.append(slice(None) if axes_used(part) else None)
        return tuple(basic), axes, coordinates

    def _locate(self, source: View, coordinates: list[NDArray[Any]]) -> None:
        depth, sizes = len(coordinates), source.shape[: len(coordinates)]
        if math.prod(sizes):
            # CuPy wraps an index that is out of range, where NumPy raises.
            rows = np.asarray(np.ravel_multi_index(tuple(coordinates), sizes, mode="wrap"))
        elif (rows := np.broadcast_arrays(*coordinates)[0]).size:
            raise IndexError("cannot do a non-empty take from an empty axes.")
        if rows.size <= _MOST_INDEXES:
            distinct, inverse = np.unique(rows, return_inverse=True)
            starts = np.flatnonzero(
                (np.diff(distinct, prepend=-2) != 1) | (distinct % max(sizes[-1], 1) == 0)
            )
            if len(starts) <= max(_FEW_STRETCHES, source.nbytes // _BYTES_WORTH_A_STRETCH):
                offsets = np.dot(source.strides[:depth], np.unravel_index(distinct[starts], sizes))
                self._stretches = [
                    _stretch(source, int(offset), depth - 1, int(length))
                    for offset, length in zip(offsets, np.diff(starts, append=len(distinct)), strict=True)
                ]
                self._rows, self._is_exact = inverse.reshape(rows.shape), True
                return
        slab = math.prod(sizes[1:])
        low, high = int(rows.min()) // slab, int(rows.max()) // slab + 1
        self._stretches = [_stretch(source, low * source.strides[0], 0, high - low)]
        self._rows, self._is_exact = rows - low * slab, False

    def _table(self, needs_values: bool) -> NDArray[Any]:
        def values(view: View) -> NDArray[Any]:
            if needs_values:
                return self._operation.read(view, self._dtype).ravel()
            return np.empty(math.prod(view.shape), self._dtype)

        table = np.concatenate([np.empty(0, self._dtype), *map(values, self._stretches)])
        length = -1 if table.size else int(self._rows.max(initial=-1)) + 1
        return table.reshape(length, *self._row_shape)

    def gather(self) -> NDArray[Any]:
        return np.moveaxis(self._table(True)[self._rows, ...], *self._picked_axes)

    def scatter(self, values: NDArray[Any], combine: np.ufunc | None) -> int:
        """Returns how many elements it stores."""
        table = self._table(combine is not None or not self._is_exact)
        spread = np.empty((*self._rows.shape, *self._row_shape), self._dtype)
        with np.errstate(all="ignore"):
            np.moveaxis(spread, *self._picked_axes)[...] = values
            if combine:
                combine.at(table, self._rows, spread)
            else:
                table[self._rows] = spread
        rest = table.ravel()
        for view in self._stretches:
            part, rest = np.split(rest, [math.prod(view.shape)])
            self._operation.write(view, part)
        return spread.size


def _stretch(source: View, offset: int, axis: int, length: int) -> View:
    shape = (length, *source.shape[axis + 1 :])
    return View(source.address + offset, shape, source.strides[axis:], source.itemsize)


def get_item(array: ndarray, index: Any) -> ndarray:
    index = _parts(index)
    if all(map(_is_basic, index)):
        return _view(array, index)
    operation = Operation("take")
    result: ndarray = operation.store(_Selection(operation, array, index).gather())
    operation.finish()
    return result


def set_item(array: ndarray, index: Any, value: Any, combine: np.ufunc | None = None) -> None:
    """With `combine`, every value that lands on an element counts, as in `add.at`."""
    index = _parts(index)
    if not all(map(_is_basic, index)):
        operation = Operation(f"{combine.__name__}.at" if combine else "scatter")
        stored = _Selection(operation, array, index).scatter(_loaded(operation, value, array.dtype), combine)
        operation.finish(stored if combine else 0)
        return
    target = _view(array, index)
    if combine:
        combine(target, value, out=target)
    elif is_on_device(value):
        target.assign(on_device(value))
    else:
        target.fill(value)


def take(a: ndarray, indices: Any, axis: int | None = None, out: ndarray | None = None) -> ndarray:
    source = on_device(a).ravel() if axis is None else on_device(a)
    before = (slice(None),) * np.lib.array_utils.normalize_axis_index(axis or 0, source.ndim)
    result = get_item(source, (*before, np.asarray(indices) if np.isscalar(indices) else indices))
    if out is None:
        return result
    out.assign(result)
    return out
