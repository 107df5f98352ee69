"""`cupy.ndarray`. Views are worked out on the host, and NumPy computes what CuPy's library would."""

import importlib
import math
import operator
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from offloadlab.calls import LibraryWork, Origin, View
from offloadlab.frontends import context
from offloadlab.frontends.cupy.memory import Memory, MemoryPointer

Purpose = Literal["copy", "library"]
_COMPUTED_METHODS = """
    all any argmax argmin argsort choose clip compress conj conjugate cumprod cumsum dot max mean min
    nonzero prod repeat round searchsorted std sum take trace var
""".split()


class _Layout(np.ndarray[Any, Any]):
    """A NumPy array at a device address: good for working out views, and never to be read."""

    def __repr__(self) -> str:
        return f"<layout {self.shape}>"


class ndarray(NDArrayOperatorsMixin):
    __array_priority__ = 100

    def __init__(
        self,
        shape: Any,
        dtype: DTypeLike = float,
        memptr: MemoryPointer | None = None,
        strides: tuple[int, ...] | None = None,
        order: str = "C",
    ) -> None:
        self.dtype = np.dtype(dtype)
        if self.dtype.kind not in "biufcVMm":
            raise ValueError(f"Unsupported dtype {self.dtype}")
        self.shape = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
        if min(self.shape, default=0) < 0:
            raise ValueError("Negative dimensions are not allowed")
        step = -1 if order == "F" else 1
        self.strides = strides or View.dense(0, self.shape[::step], self.itemsize).strides[::step]
        self.data = memptr or MemoryPointer(Memory(self.nbytes), 0)
        self.base: ndarray | None = None

    size = property(lambda self: math.prod(self.shape))
    ndim = property(lambda self: len(self.shape))
    itemsize = property(lambda self: self.dtype.itemsize)
    nbytes = property(lambda self: self.size * self.itemsize)
    flags = property(lambda self: self._layout.flags)
    T = property(lambda self: self.transpose())
    real = property(lambda self: self.view_by(np.real))
    imag = property(lambda self: self.view_by(np.imag) if self.dtype.kind == "c" else compute(np.imag, self))

    @property
    def elements(self) -> View:
        return View(self.data.ptr, self.shape, self.strides, self.itemsize)

    @property
    def _layout(self) -> _Layout:
        interface = {
            "shape": self.shape,
            "strides": self.strides,
            "typestr": f"|V{self.itemsize}",
            "version": 3,
        }
        holder = SimpleNamespace(__array_interface__=interface | {"data": (self.data.ptr or 1, False)})
        return np.asarray(holder).view(self.dtype, _Layout)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "shape": self.shape,
            "strides": None if self.flags.c_contiguous else self.strides,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "data": (self.data.ptr, False),
            "stream": None,
            "version": 3,
        }

    def view_by(self, rearrange: Callable[[Any], Any]) -> "ndarray":
        """The view that `rearrange`, which must not touch the data, takes of a NumPy array."""
        layout = rearrange(self._layout)
        offset = layout.ctypes.data - self.data.mem.ptr if layout.size else 0
        view = ndarray(layout.shape, layout.dtype, MemoryPointer(self.data.mem, offset), layout.strides)
        view.base = self if self.base is None else self.base
        return view

    def transpose(self, *axes: Any) -> "ndarray":
        return self.view_by(lambda layout: layout.transpose(*axes))

    def swapaxes(self, first: int, second: int) -> "ndarray":
        return self.view_by(lambda layout: layout.swapaxes(first, second))

    def squeeze(self, axis: Any = None) -> "ndarray":
        return self.view_by(lambda layout: layout.squeeze(axis))

    def view(self, dtype: DTypeLike | None = None) -> "ndarray":
        return self.view_by(lambda layout: layout.view(dtype or self.dtype))

    def reshape(self, *shape: Any, order: str = "C") -> "ndarray":
        try:
            return self.view_by(lambda layout: layout.reshape(*shape, order=order, copy=False))
        except ValueError:
            return self.copy(order).view_by(lambda layout: layout.reshape(*shape, order=order, copy=False))

    def ravel(self, order: str = "C") -> "ndarray":
        dense = self.flags.f_contiguous if order == "F" else self.flags.c_contiguous
        return (self if dense else self.copy(order)).reshape(-1, order=order)

    def flatten(self, order: str = "C") -> "ndarray":
        return self.copy(order).reshape(-1, order=order)

    def copy(self, order: str = "C") -> "ndarray":
        return self.astype(self.dtype, order)

    def astype(self, dtype: DTypeLike, order: str = "K", *, copy: bool = True) -> "ndarray":
        is_c, is_f = self.flags.c_contiguous, self.flags.f_contiguous
        if not copy and self.dtype == dtype and {"C": is_c, "F": is_f}.get(order, True):
            return self
        result = ndarray(
            self.shape, dtype, order=order if order in "CF" else "F" if is_f and not is_c else "C"
        )
        result[...] = self
        return result

    def download(self, purpose: Purpose) -> NDArray[Any]:
        driver, origin = context.driver(), Origin(place=context.caller(), blocking=True)
        data = driver.read(self.elements, origin) if purpose == "copy" else driver.peek(self.elements)
        return np.frombuffer(bytearray(data), self.dtype).reshape(self.shape)

    def upload(self, values: Any, purpose: Purpose) -> None:
        host, origin = np.asarray(values).astype(self.dtype, copy=False), Origin(place=context.caller())
        if host.size != 1 or purpose == "copy":
            host = np.broadcast_to(host.reshape(host.shape[max(host.ndim - self.ndim, 0) :]), self.shape)
        if purpose == "copy":
            context.driver().write(self.elements, origin, host.tobytes())
        else:
            context.driver().compute(
                LibraryWork("elementwise", [], [self.elements]), origin, [host.tobytes()]
            )

    def get(
        self, stream: Any = None, order: str = "C", out: NDArray[Any] | None = None, blocking: bool = True
    ) -> NDArray[Any]:
        if out is None:
            return np.asarray(self.download("copy"), order="F" if order == "F" else "C")
        self._require_twin(out)
        out[...] = self.download("copy")
        return out

    def set(self, arr: NDArray[Any], stream: Any = None) -> None:
        self._require_twin(arr)
        self.upload(arr, "copy")

    def _require_twin(self, host: NDArray[Any]) -> None:
        if not isinstance(host, np.ndarray) or host.dtype != self.dtype:
            raise TypeError(f"Only a numpy.ndarray of {self.dtype} can be copied to or from this array")
        if host.shape != self.shape:
            raise ValueError(f"Shape mismatch: {self.shape} on the device and {host.shape} on the host")

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, axis: int = -1) -> None:
        self.upload(np.sort(self.download("library"), axis), "library")

    def __getitem__(self, index: Any) -> "ndarray":
        parts = index if isinstance(index, tuple) else (index,)
        if _is_basic(parts):
            # With an ellipsis, NumPy gives a view even of one element.
            return self.view_by(lambda layout: layout[parts if ... in parts else (*parts, ...)])
        return from_host(self.download("library")[to_host(parts, strict=False)], "library")

    def __setitem__(self, index: Any, value: Any) -> None:
        parts = index if isinstance(index, tuple) else (index,)
        if not _is_basic(parts):
            host = self.download("library")
            host[to_host(parts, strict=False)] = to_host(value, strict=False)
            self.upload(host, "library")
            return
        target = self[parts]
        if isinstance(value, ndarray):
            spare = max(value.ndim - target.ndim, 0)
            spread = value.view_by(
                lambda layout: np.broadcast_to(layout, (1,) * spare + target.shape, subok=True)
            )
            source = spread[(0,) * spare]
            context.driver().assign(
                target.elements,
                target.dtype.str,
                source.elements,
                source.dtype.str,
                Origin(place=context.caller()),
            )
        elif np.size(value) > 1:
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        else:
            target.upload(value, "library")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "at":
            raise context.missing(f"cupy.{ufunc.__name__}.at", NotImplementedError)
        return compute(getattr(ufunc, method), *inputs, **options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        """As with CuPy, `np.sum(a)` means `cp.sum(a)`."""
        module = importlib.import_module(function.__module__.replace("numpy", "cupy", 1))
        return getattr(module, function.__name__)(*arguments, **options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        raise TypeError(
            "Implicit conversion to a NumPy array is not allowed. Please use `.get()` to construct a NumPy"
            " array explicitly."
        )

    def __len__(self) -> int:
        return len(self._layout)

    def __iter__(self) -> Iterator["ndarray"]:
        return (self[index] for index in range(len(self)))

    def __copy__(self) -> "ndarray":
        return self.copy()

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and (
            hasattr(np.ndarray, name) or name in ("device", "toDlpack", "cstruct")
        ):
            raise context.missing(f"cupy.ndarray.{name}", AttributeError)
        raise AttributeError(f"'ndarray' object has no attribute '{name}'")


def _is_basic(parts: tuple[Any, ...]) -> bool:
    basic = (int, np.integer, slice, type(None), type(...))
    return all(isinstance(part, basic) and not isinstance(part, bool) for part in parts)


def borrow(view: View, dtype: DTypeLike, owner: object = ()) -> ndarray:
    """An array over memory that something else has allocated."""
    memory = Memory(view.extent[1] - view.address, view.address, owner)
    return ndarray(view.shape, dtype, MemoryPointer(memory, 0), view.strides)


def from_host(values: Any, purpose: Purpose, order: str = "C") -> ndarray:
    host = np.asarray(values)
    result = ndarray(host.shape, host.dtype, order=order)
    result.upload(host, purpose)
    return result


def to_host(value: Any, strict: bool = True) -> Any:
    """An argument as NumPy takes it. Like CuPy, this refuses to mix in host arrays."""
    if isinstance(value, ndarray):
        return value.download("library")
    if isinstance(value, tuple | list):
        return type(value)(to_host(each, strict) for each in value)
    if strict and isinstance(value, np.ndarray) and value.ndim:
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return value


def _to_device(result: Any) -> Any:
    if isinstance(result, tuple | list):
        return (list if isinstance(result, list) else tuple)(_to_device(each) for each in result)
    return from_host(result, "library") if isinstance(result, np.ndarray | np.generic | bool) else result


def compute(function: Callable[..., Any], *arguments: Any, out: Any = None, **options: Any) -> Any:
    """Let NumPy do a library operation on device arrays."""
    if isinstance(out, tuple):
        (out,) = out
    options = {name: to_host(value) for name, value in options.items()}
    with np.errstate(all="ignore"):
        if out is None:
            return _to_device(function(*to_host(arguments), **options))
        if not isinstance(out, ndarray):
            raise TypeError(f"Unsupported type {type(out)}")
        out.upload(function(*to_host(arguments), out=np.empty(out.shape, out.dtype), **options), "library")
    return out


def _add_methods() -> None:
    def computed(name: str) -> Callable[..., Any]:
        return lambda *arguments, **options: compute(getattr(np.ndarray, name), *arguments, **options)

    def on_host(name: str) -> Callable[..., Any]:
        return lambda self, *arguments: getattr(self.get(), name)(*arguments)

    for name in _COMPUTED_METHODS:
        setattr(ndarray, name, computed(name))
    conversions = ("bool", "int", "float", "complex", "index", "repr", "str", "format")
    for name in ("item", "tolist", "tobytes", *(f"__{each}__" for each in conversions)):
        setattr(ndarray, name, on_host(name))


_add_methods()
