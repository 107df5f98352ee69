"""`cupy.fuse`: a function's arithmetic as one library operation, whose steps never reach memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from offloadlab.frontends import context
from offloadlab.frontends.cupy.array import ndarray
from offloadlab.frontends.cupy.library import Count, Operation, one_per_element

_METHODS = ("all", "any", "astype", "clip", "copy", "max", "min", "prod", "sum")


@dataclass
class _Tally:
    operations: int = 0


class _Fused(NDArrayOperatorsMixin):
    """An array inside a fused function. `library.compute` hands over to `compute_fused`."""

    def __init__(self, values: Any, tally: _Tally) -> None:
        self.values, self.tally, self.is_written = np.asarray(values), tally, False
        self.dtype, self.ndim = self.values.dtype, self.values.ndim

    def compute_fused(
        self, function: Callable[..., Any], arguments: Sequence[Any], options: dict[str, Any], count: Count
    ) -> Any:
        out = options.pop("out", None)
        out = out[0] if isinstance(out, tuple) else out
        if out is not None:
            options["out"] = out.writable()
        operands = list(map(_values, arguments))
        result = function(*operands, **options)
        self.tally.operations += count(operands, result)
        return _Fused(result, self.tally) if out is None else out

    def writable(self) -> Any:
        self.values, self.is_written = self.values.copy(), True
        return self.values

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return self.compute_fused(getattr(function, method), inputs, options, one_per_element)

    def __setitem__(self, index: Any, value: Any) -> None:
        if not (index is ... or isinstance(index, slice) and index == slice(None)):
            self[index]
        self.writable()[...] = _values(value)

    def __getitem__(self, index: Any) -> Any:
        raise context.missing("indexing inside cupy.fuse", NotImplementedError)

    def __bool__(self) -> bool:
        raise TypeError("A fused function cannot branch on an array's values. Use `cp.where`.")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in _METHODS:
            raise context.missing(f"ndarray.{name} inside cupy.fuse", AttributeError)
        return lambda *arguments, **options: self.compute_fused(
            getattr(np.ndarray, name), (self, *arguments), options, one_per_element
        )


def _values(value: Any) -> Any:
    if isinstance(value, ndarray):
        raise TypeError("A fused function can use only the arrays that it is given as arguments.")
    return value.values if isinstance(value, _Fused) else value


def fuse(function: Callable[..., Any] | None = None, *, kernel_name: str | None = None) -> Callable[..., Any]:
    if function is None:
        return partial(fuse, kernel_name=kernel_name)

    @wraps(function)
    def fused(*arguments: Any) -> Any:
        if not any(isinstance(each, ndarray) for each in arguments):
            return function(*arguments)
        operation, tally = Operation(kernel_name or function.__name__), _Tally()
        inputs = [
            _Fused(operation.load(each), tally) if isinstance(each, ndarray) else operation.load(each)
            for each in arguments
        ]
        with np.errstate(all="ignore"):
            result = function(*inputs)
        originals = {id(each): given for each, given in zip(inputs, arguments, strict=True)}
        for each in inputs:
            if isinstance(each, _Fused) and each.is_written:
                operation.store(each.values, originals[id(each)])

        def stored(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(stored, value))
            if value is None or id(value) in originals:
                return originals.get(id(value))
            return operation.store(_values(value))

        result = stored(result)
        operation.finish(tally.operations)
        return result

    return fused
