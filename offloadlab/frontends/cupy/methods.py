"""The methods of `cupy.ndarray` that compute, index or reach the host."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from offloadlab.frontends import context
from offloadlab.frontends.cupy import creation, indexing, rearranging, transfers
from offloadlab.frontends.cupy.array import ndarray
from offloadlab.frontends.cupy.library import compute
from offloadlab.frontends.cupy.routines import ROUTINES
from offloadlab.frontends.cupy.ufuncs import UFUNCS

_ROUTINE_METHODS = """
    all any argmax argmin argpartition argsort choose cumprod cumsum dot max mean min nonzero prod ptp round
    searchsorted std sum trace var
""".split()
_ON_HOST = """
    item tobytes tofile tolist __bool__ __complex__ __float__ __format__ __int__ __repr__ __str__
""".split()
_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)


def _on_host(name: str) -> Callable[..., Any]:
    return lambda array, *arguments, **options: getattr(transfers.fetch(array), name)(*arguments, **options)


def _array_ufunc(_: ndarray, function: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    if function is np.matmul:
        return ROUTINES["matmul"](*inputs, out=options.get("out"))
    if function.__name__ not in UFUNCS:
        raise context.missing(f"{function.__name__} of a CuPy array", NotImplementedError)
    if function in _COMPARISONS:
        # NumPy turns its own scalar into an array before it compares it with ours.
        inputs = tuple(each[()] if isinstance(each, np.ndarray) else each for each in inputs)
    return getattr(UFUNCS[function.__name__], method)(*inputs, **options)


def _array_function(_: ndarray, function: Any, types: Any, arguments: Any, options: Any) -> Any:
    """As with CuPy, `np.sum(a)` means `cp.sum(a)`."""
    module = importlib.import_module(function.__module__.replace("numpy", "cupy", 1))
    return getattr(module, function.__name__)(*arguments, **options)


def _sort(array: ndarray, axis: int = -1, kind: str | None = None) -> None:
    if kind not in (None, "stable"):
        raise ValueError("kind can only be None or 'stable'")

    def sort_into(values: Any, out: Any) -> None:
        out[...] = np.sort(values, axis, kind="stable")

    compute("sort", sort_into, (array,), {"out": array})


def _imag(array: ndarray) -> ndarray:
    return array.view_by(np.imag) if array.dtype.kind == "c" else creation.zeros_like(array)


def _set_imag(array: ndarray, value: Any) -> None:
    if array.dtype.kind != "c":
        raise TypeError("cupy.ndarray does not have imaginary part to set")
    array.imag[...] = value


def _conjugate(array: ndarray) -> Any:
    return UFUNCS["conjugate"](array) if array.dtype.kind == "c" else array


def attach() -> None:
    methods = {
        **{name: ROUTINES[name] for name in _ROUTINE_METHODS},
        **{name: _on_host(name) for name in _ON_HOST},
        "__array_function__": _array_function,
        "__array_ufunc__": _array_ufunc,
        "__getitem__": indexing.get_item,
        "__setitem__": indexing.set_item,
        "__reduce__": lambda array: (creation.array, (transfers.fetch(array),)),
        "clip": lambda array, min=None, max=None, out=None: ROUTINES["clip"](array, min, max, out),
        "compress": lambda array, condition, *rest, **options: ROUTINES["compress"](
            condition, array, *rest, **options
        ),
        "conj": _conjugate,
        "conjugate": _conjugate,
        "get": transfers.get,
        "imag": property(_imag, _set_imag),
        "real": property(
            lambda array: array.view_by(np.real) if array.dtype.kind == "c" else array,
            lambda array, value: indexing.set_item(array.real, ..., value),
        ),
        "repeat": rearranging.repeat,
        "set": transfers.set_from,
        "sort": _sort,
        "take": indexing.take,
    }
    for name, method in methods.items():
        setattr(ndarray, name, method)
