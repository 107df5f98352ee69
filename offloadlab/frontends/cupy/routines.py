"""The NumPy-alike functions that compute something, and how much arithmetic each does."""

import inspect
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np

from offloadlab.frontends.cupy.errors import not_on_device
from offloadlab.frontends.cupy.library import Count, arrays_in, compute, one_per_element
from offloadlab.frontends.cupy.transfers import coerce, wait_for_size

_OF_ARRAYS = """
    all allclose angle any argmax argmin argpartition argsort argwhere around array_equal average bincount
    choose clip compress convolve corrcoef correlate count_nonzero cov cross cumprod cumsum diag diff
    digitize dot einsum extract flatnonzero gradient histogram histogram2d inner interp isclose isin kron
    matmul max mean median meshgrid min nan_to_num nanargmax nanargmin nanmax nanmean nanmin nanprod nanstd
    nansum nanvar nonzero outer partition percentile polyval prod ptp quantile round searchsorted sinc sort
    std sum take_along_axis tensordot trace trapezoid tril triu unique unravel_index var vdot where
""".split()
_OF_NUMBERS = "arange eye identity indices linspace logspace tri".split()
# These take host data too, in this many leading arguments, or in NumPy arrays after them.
_COERCING = {
    **dict.fromkeys("around average corrcoef cov diag diff gradient round tril triu unique".split(), 1),
    **dict.fromkeys(("allclose", "isclose"), 2),
    **dict.fromkeys(("einsum", "histogram"), 0),
}
_SIZED_BY_DATA = "argwhere bincount compress extract flatnonzero nonzero unique".split()


def _products_along_last_axis(operands: Sequence[Any], result: Any) -> int:
    return 2 * int(np.size(result)) * (np.shape(operands[0]) or (1,))[-1]


def _contraction(operands: Sequence[Any], result: Any) -> int:
    """With sizes mk, kn and mn, their product is the square of mnk."""
    return 2 * math.isqrt(math.prod(int(np.size(each)) for each in (*operands[:2], result)))


def _einsum(operands: Sequence[Any], result: Any) -> int:
    arrays = list(arrays_in(operands))
    terms = operands[0].partition("->")[0].replace(" ", "").split(",") if isinstance(operands[0], str) else []
    if len(terms) != len(arrays) or any("." in term for term in terms):
        return one_per_element(operands, result)
    extents = dict(zip("".join(terms), (size for each in arrays for size in each.shape), strict=True))
    return len(arrays) * math.prod(extents.values())


def _sliding(operands: Sequence[Any], result: Any) -> int:
    return 2 * int(np.size(result)) * min(int(np.size(each)) for each in operands[:2])


def _elimination(thirds_of_cube: int) -> Count:
    return lambda operands, _: thirds_of_cube * int(operands[0].size) * len(operands[0].T) // 3


_COUNTS: dict[str, Count] = {
    **dict.fromkeys(("matmul", "dot", "inner"), _products_along_last_axis),
    **dict.fromkeys(("tensordot", "vdot"), _contraction),
    **dict.fromkeys(("convolve", "correlate"), _sliding),
    **dict.fromkeys(("det", "solve"), _elimination(2)),
    "inv": _elimination(6),
    "einsum": _einsum,
}


def _positional_names(function: Callable[..., Any]) -> list[str]:
    # Older NumPy has no signature for these two.
    if function in (np.dot, np.matmul):
        return ["a", "b", "out"]
    with suppress(ValueError):
        parameters = inspect.signature(function).parameters.values()
        return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return []


def _coerced(value: Any, position: int, leading: int) -> Any:
    is_data = position < leading and isinstance(value, list | tuple | np.ndarray)
    return coerce(value) if is_data or position and isinstance(value, np.ndarray) else value


def routine(function: Callable[..., Any], takes_arrays: bool = True) -> Callable[..., Any]:
    name, positional = function.__name__, _positional_names(function)

    def call(*arguments: Any, **options: Any) -> Any:
        if unknown := options.keys() & {"initial", "where"}:
            raise TypeError(f"{name}() got an unexpected keyword argument '{unknown.pop()}'")
        if name in _COERCING:
            arguments = tuple(_coerced(each, at, _COERCING[name]) for at, each in enumerate(arguments))
            options = {key: _coerced(each, 1, 0) if key != "out" else each for key, each in options.items()}
        if takes_arrays and arguments and isinstance(arguments[0], list | tuple | range):
            raise not_on_device(arguments[0])
        if name == "dot" and any(map(np.isscalar, arguments)):
            raise TypeError("`dot` takes two CuPy arrays")
        if "out" in positional:
            position = positional.index("out")
            options.update(zip(positional[position:], arguments[position:], strict=False))
            arguments = arguments[:position]
        result = compute(name, function, arguments, options, _COUNTS.get(name, one_per_element))
        if name in _SIZED_BY_DATA or name == "where" and len(arguments) == 1:
            wait_for_size()
        return list(result) if name == "gradient" and isinstance(result, tuple) else result

    call.__name__ = call.__qualname__ = name
    return call


def _unchecked(function: Callable[..., Any]) -> Callable[..., Any]:
    """CuPy does not wait to learn that a matrix is singular, and returns what is not a number."""

    @wraps(function)
    def call(matrix: Any, *right: Any) -> Any:
        try:
            return function(matrix, *right)
        except np.linalg.LinAlgError as error:
            if "Singular" not in str(error):
                raise
            return function(matrix * np.nan, *right)

    return call


ROUTINES = {
    **{name: routine(getattr(np, name)) for name in _OF_ARRAYS},
    **{name: routine(getattr(np, name), takes_arrays=False) for name in _OF_NUMBERS},
}
LINALG = {
    function.__name__: routine(function)
    for function in (np.linalg.det, np.linalg.norm, _unchecked(np.linalg.inv), _unchecked(np.linalg.solve))
}
