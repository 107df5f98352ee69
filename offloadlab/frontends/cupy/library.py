"""Let NumPy compute an operation of CuPy's library, and account for it as one launch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offloadlab.calls import LibraryWork, View
from offloadlab.frontends import context
from offloadlab.frontends.cupy.array import is_on_device, ndarray, on_device
from offloadlab.frontends.cupy.errors import not_on_device
from offloadlab.frontends.cupy.streams import origin

# The arithmetic that an operation does, from its operands and its result.
Count = Callable[[Sequence[Any], Any], int]


def arrays_in(value: Any) -> Iterator[NDArray[Any]]:
    if isinstance(value, tuple | list):
        for each in value:
            yield from arrays_in(each)
    elif isinstance(value, np.ndarray | np.generic):
        yield np.asarray(value)


def one_per_element(operands: Sequence[Any], result: Any) -> int:
    return max((each.size for each in arrays_in((operands, result))), default=1)


class Operation:
    """Collects what is read and written, until `finish` hands it all to the device."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._reads: dict[View, bytes] = {}
        self._writes: list[tuple[View, bytes]] = []
        self._kept_alive: list[ndarray] = []

    def read(self, view: View, dtype: np.dtype[Any]) -> NDArray[Any]:
        """A broadcast array is fetched at the size that it has in memory."""
        sizes = zip(view.shape, view.strides, strict=True)
        stored = replace(view, shape=tuple(size if stride else min(size, 1) for size, stride in sizes))
        if stored not in self._reads:
            self._reads[stored] = context.driver().peek(stored)
        values = np.frombuffer(self._reads[stored], dtype).reshape(stored.shape)
        return values if stored == view else np.broadcast_to(values, view.shape)

    def load(self, value: Any) -> Any:
        """An argument as NumPy takes it. Like CuPy, this refuses to mix in host arrays."""
        if isinstance(value, tuple | list):
            return type(value)(map(self.load, value))
        if not isinstance(value, type) and is_on_device(value):
            self._kept_alive.append(array := on_device(value))
            return self.read(array.elements, array.dtype)
        if isinstance(value, np.ndarray) and value.ndim:
            raise not_on_device(value)
        return value

    def write(self, view: View, values: NDArray[Any]) -> None:
        self._writes.append((view, values.tobytes()))

    def store(self, result: Any, out: ndarray | None = None) -> Any:
        """NumPy's result as device arrays."""
        if isinstance(result, tuple | list):
            return (list if isinstance(result, list) else tuple)(map(self.store, result))
        values = np.asarray(result)
        out = ndarray(values.shape, values.dtype) if out is None else out
        self.write(out.elements, values)
        return out

    def finish(self, operations: int = 0) -> None:
        views = [view for view, _ in self._writes]
        if any(view.nbytes for view in (*self._reads, *views)):
            work = LibraryWork(self.name, list(self._reads), views, int(operations))
            context.driver().compute(work, origin(), [data for _, data in self._writes])


def compute(
    name: str,
    function: Callable[..., Any],
    arguments: Sequence[Any],
    options: dict[str, Any] | None = None,
    count: Count = one_per_element,
) -> Any:
    options = dict(options or {})
    for argument in arguments:
        if hasattr(argument, "compute_fused"):
            return argument.compute_fused(function, arguments, options, count)
    operation, out = Operation(name), options.pop("out", None)
    outs = [] if out is None else [on_device(each) for each in (out if isinstance(out, tuple) else (out,))]
    operands = operation.load(tuple(arguments))
    options = {key: operation.load(value) for key, value in options.items()}
    if blanks := [np.empty(each.shape, each.dtype) for each in outs]:
        options["out"] = tuple(blanks) if len(blanks) > 1 else blanks[0]
    with np.errstate(all="ignore"):
        result = function(*operands, **options)
    stored = tuple(map(operation.store, blanks, outs)) or (operation.store(result),)
    operation.finish(count(operands, result))
    return stored if len(stored) > 1 else stored[0]
