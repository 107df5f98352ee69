"""Fill in the modules that a program imports as `cupy`, `cupy.cuda` and so on."""

import importlib
import operator
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from offloadlab.frontends import context
from offloadlab.frontends.cupy import creation, raw, runtime
from offloadlab.frontends.cupy.array import compute, ndarray, to_host
from offloadlab.frontends.cupy.memory import Memory, MemoryPointer

_COMPUTED = """
    all allclose amax amin any append arange argmax argmin argsort argwhere around array_equal average
    bincount clip column_stack convolve corrcoef correlate count_nonzero cross cumprod
    cumsum diag diff dot einsum eye flatnonzero histogram hstack identity inner isclose kron linspace max
    mean median meshgrid min nan_to_num nanmax nanmean nanmin nansum nonzero outer percentile prod
    repeat roll round searchsorted sort stack std sum take tensordot tile trace tril triu unique var vdot
    vstack where
""".split()
_VIEWS = "broadcast_to expand_dims moveaxis squeeze swapaxes transpose".split()
_SAME_AS_NUMPY = """
    bool bool_ byte complex64 complex128 double dtype e finfo float16 float32 float64 floating half iinfo
    inf int8 int16 int32 int64 int_ intc integer intp issubdtype nan newaxis number pi single ubyte uint
    uint8 uint16 uint32 uint64 uintc uintp
""".split()
_ONLY_IN_CUPY = """
    ElementwiseKernel ReductionKernel clear_memo fromDlpack fuse get_default_memory_pool
    get_default_pinned_memory_pool memoize
""".split()
_RANDOM = "normal permutation rand randint randn random standard_normal uniform".split()


def _view(function: Callable[..., Any]) -> Callable[..., ndarray]:
    return lambda a, *arguments, **options: a.view_by(lambda layout: function(layout, *arguments, **options))


def _ufunc(ufunc: np.ufunc) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        outputs = {"out": arguments[ufunc.nin :]} if len(arguments) > ufunc.nin else {}
        return compute(ufunc, *arguments[: ufunc.nin], **options, **outputs)

    return call


def _top_level() -> dict[str, Any]:
    return {
        **{name: _ufunc(value) for name, value in vars(np).items() if isinstance(value, np.ufunc)},
        **{name: partial(compute, getattr(np, name)) for name in _COMPUTED},
        **{name: _view(getattr(np, name)) for name in _VIEWS},
        **{name: getattr(np, name) for name in _SAME_AS_NUMPY},
        **{name: getattr(creation, name) for name in creation.__all__},
        "__version__": "14.2.0",
        "ndarray": ndarray,
        "reshape": ndarray.reshape,
        **{name: operator.attrgetter(name) for name in ("shape", "size", "ndim")},
        "ravel": ndarray.ravel,
        "RawKernel": raw.RawKernel,
        "RawModule": raw.RawModule,
        "is_available": lambda: True,
        "get_array_module": lambda *arrays: (
            importlib.import_module("cupy") if any(isinstance(each, ndarray) for each in arrays) else np
        ),
    }


def _random() -> dict[str, Any]:
    state = np.random.RandomState()

    def sampler(name: str) -> Callable[..., ndarray]:
        def sample(*arguments: Any, dtype: Any = None, **options: Any) -> Any:
            return compute(
                lambda *given: np.asarray(getattr(state, name)(*given, **options), dtype), *arguments
            )

        return sample

    return {"seed": state.seed, **{name: sampler(name) for name in _RANDOM}}


def _testing() -> dict[str, Any]:
    def on_host(name: str) -> Callable[..., None]:
        return lambda *arguments, **options: getattr(np.testing, name)(
            *to_host(arguments, strict=False), **options
        )

    return {
        name: on_host(name) for name in ("assert_allclose", "assert_array_equal", "assert_array_almost_equal")
    }


_MODULES: dict[str, Callable[[], dict[str, Any]]] = {
    "cupy": _top_level,
    "cupy.random": _random,
    "cupy.testing": _testing,
    "cupy.linalg": lambda: {"norm": partial(compute, np.linalg.norm)},
    "cupy.cuda": lambda: {
        "Device": runtime.Device,
        "Stream": runtime.Stream,
        "Memory": Memory,
        "MemoryPointer": MemoryPointer,
        "get_current_stream": lambda: runtime.Stream.null,
        "is_available": lambda: True,
    },
    "cupy.cuda.compiler": lambda: {"CompileException": raw.CompileException},
    "cupy.cuda.runtime": lambda: {
        "deviceSynchronize": runtime.Device().synchronize,
        "getDevice": lambda: 0,
        "getDeviceCount": lambda: 1,
        "getDeviceProperties": runtime.device_properties,
        "memGetInfo": lambda: runtime.Device().mem_info,
    },
}


def populate(module: ModuleType) -> None:
    path = module.__name__
    if path not in _MODULES:
        raise context.missing(path, ImportError)

    def absent(name: str) -> Any:
        if f"{path}.{name}" in _MODULES:
            return importlib.import_module(f"{path}.{name}")
        # At the top level we can tell a slip of the pen from a gap of ours.
        if name.startswith("_") or path == "cupy" and not hasattr(np, name) and name not in _ONLY_IN_CUPY:
            raise AttributeError(f"module '{path}' has no attribute '{name}'", name=name, obj=module)
        raise context.missing(f"{path}.{name}", AttributeError)

    vars(module).update(_MODULES[path](), __getattr__=absent)
