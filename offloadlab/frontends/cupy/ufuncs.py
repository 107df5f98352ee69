"""CuPy's universal functions."""

from typing import Any

import numpy as np

from offloadlab.frontends import context
from offloadlab.frontends.cupy.array import is_on_device, ndarray, on_device
from offloadlab.frontends.cupy.errors import Partial, not_on_device
from offloadlab.frontends.cupy.indexing import set_item
from offloadlab.frontends.cupy.library import compute

_ONLY_IN_NUMPY = ("isnat", "spacing")
_REDUCING = ("add", "multiply")
_SCATTERING = ("add", "subtract", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor")


class ufunc(Partial):
    _lacks = "reduceat types"

    def __init__(self, function: np.ufunc) -> None:
        self._function, self.__name__, self.name = function, function.__name__, f"cupy_{function.__name__}"
        self.nin, self.nout, self.nargs = function.nin, function.nout, function.nargs

    def __repr__(self) -> str:
        return f"<ufunc '{self.name}'>"

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if unknown := options.keys() - {"out", "dtype", "casting"}:
            raise TypeError(f"Wrong arguments {sorted(unknown)}")
        if not self.nin <= len(arguments) <= self.nargs:
            raise TypeError(f"Wrong number of arguments for '{self.name}': it takes {self.nin}")
        for argument in arguments:
            if isinstance(argument, list | tuple | range | str | np.ndarray) and not is_on_device(argument):
                raise not_on_device(argument)
        if outputs := tuple(each for each in arguments[self.nin :] if each is not None):
            options["out"] = outputs
        return compute(self.__name__, self._function, arguments[: self.nin], options)

    def _require(self, method: str, names: tuple[str, ...]) -> None:
        if self.__name__ not in names:
            raise context.missing(f"cupy.{self.__name__}.{method}", NotImplementedError)

    def _fold(self, method: str, array: ndarray, axis: Any, options: dict[str, Any]) -> Any:
        self._require(method, _REDUCING)
        function = getattr(self._function, method)
        return compute(f"{self.__name__}.{method}", function, (on_device(array), axis), options)

    def reduce(self, array: ndarray, axis: Any = 0, **options: Any) -> Any:
        return self._fold("reduce", array, axis, options)

    def accumulate(self, array: ndarray, axis: int = 0, **options: Any) -> Any:
        return self._fold("accumulate", array, axis, options)

    def outer(self, a: ndarray, b: ndarray, **options: Any) -> Any:
        return self(on_device(a)[(..., *[None] * on_device(b).ndim)], b, **options)

    def at(self, a: ndarray, indices: Any, b: Any = None) -> None:
        self._require("at", _SCATTERING)
        set_item(on_device(a), indices, b, self._function)


UFUNCS = {
    name: ufunc(value)
    for name, value in vars(np).items()
    if isinstance(value, np.ufunc) and not value.signature and name not in _ONLY_IN_NUMPY
}
