"""Fill in the modules that a program imports as `cupy`, `cupy.cuda`, `cupyx` and so on."""

import importlib
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

import numpy as np

from offloadlab.frontends import context
from offloadlab.frontends.cupy import (
    creation,
    errors,
    indexing,
    memory,
    pinned,
    pools,
    profiler,
    runtime,
    sampling,
    streams,
    transfers,
)
from offloadlab.frontends.cupy.array import ndarray
from offloadlab.frontends.cupy.device import Device
from offloadlab.frontends.cupy.elementwise import ElementwiseKernel
from offloadlab.frontends.cupy.fusion import fuse
from offloadlab.frontends.cupy.raw import RawKernel, RawModule
from offloadlab.frontends.cupy.rearranging import REARRANGING
from offloadlab.frontends.cupy.reduction import ReductionKernel
from offloadlab.frontends.cupy.routines import LINALG, ROUTINES
from offloadlab.frontends.cupy.ufuncs import UFUNCS, ufunc

Names = dict[str, Any]

_SAME_AS_NUMPY = """
    bool bool_ broadcast_shapes byte cdouble complex64 complex128 complexfloating csingle double dtype e
    euler_gamma finfo float16 float32 float64 floating generic get_printoptions half iinfo index_exp inexact
    inf int8 int16 int32 int64 int_ intc integer intp isscalar issubdtype longlong nan ndindex newaxis number
    pi printoptions promote_types s_ set_printoptions short signedinteger single ubyte uint uint8 uint16
    uint32 uint64 uintc uintp ulonglong unsignedinteger ushort
""".split()
_ONLY_IN_CUPY = """
    asfarray byte_bounds clear_memo cublas disp fromDlpack in1d make_aligned_dtype memoize sparse who
""".split()
# CuPy leaves both kinds to the argument's own methods, so that a NumPy array gives a NumPy result.
_BY_METHOD = "max mean min prod std sum var".split()
_ON_EITHER_SIDE = (
    "argsort array_equal compress copy dot flip flipud ravel reshape sort squeeze transpose".split()
)
_ASSERTIONS = "assert_allclose assert_array_almost_equal assert_array_equal assert_array_less".split()


def _from(module: ModuleType, names: str) -> Names:
    return {name: getattr(module, name) for name in names.split()}


def _by_method(name: str) -> Callable[..., Any]:
    def call(a: Any, *arguments: Any, **options: Any) -> Any:
        return getattr(a, name)(*arguments, **options)

    call.__name__ = name
    return call


def _on_either_side(ours: Callable[..., Any], numpys: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(ours)
    def call(*arguments: Any, **options: Any) -> Any:
        kinds = {type(each) for each in (*arguments, *options.values())}
        return (numpys if np.ndarray in kinds and ndarray not in kinds else ours)(*arguments, **options)

    return call


def _on_stand_ins(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a question about shapes and types, which needs no data."""

    def stand_in(value: Any) -> Any:
        is_ours = isinstance(value, ndarray)
        return np.broadcast_to(np.zeros((), value.dtype), value.shape) if is_ours else value

    return lambda *arguments, **options: function(*map(stand_in, arguments), **options)


def _on_host(function: Callable[..., Any]) -> Callable[..., Any]:
    def host(value: Any) -> Any:
        return transfers.fetch(value) if isinstance(value, ndarray) else value

    return lambda *arguments, **options: function(*map(host, arguments), **options)


def _top_level() -> Names:
    questions = "can_cast iscomplexobj isrealobj ndim result_type shape size".split()
    names = {
        **UFUNCS,
        **ROUTINES,
        **REARRANGING,
        **{name: _by_method(name) for name in _BY_METHOD},
        **{name: getattr(np, name) for name in _SAME_AS_NUMPY},
        **{name: _on_stand_ins(getattr(np, name)) for name in questions},
        **{name: getattr(creation, name) for name in creation.__all__},
        **{each.__name__: each for each in (ElementwiseKernel, RawKernel, RawModule, ReductionKernel)},
        "__version__": "14.2.0",
        "amax": _by_method("max"),
        "amin": _by_method("min"),
        "asnumpy": transfers.asnumpy,
        "fuse": fuse,
        "get_array_module": lambda *arrays: (
            importlib.import_module("cupy") if any(isinstance(each, ndarray) for each in arrays) else np
        ),
        "get_default_memory_pool": lambda: pools.default_pool,
        "get_default_pinned_memory_pool": lambda: pinned.default_pool,
        "imag": lambda val: transfers.coerce(val).imag,
        "real": lambda val: transfers.coerce(val).real,
        "is_available": lambda: True,
        "ndarray": ndarray,
        "save": _on_host(np.save),
        "take": indexing.take,
        "ufunc": ufunc,
    }
    return names | {name: _on_either_side(names[name], getattr(np, name)) for name in _ON_EITHER_SIDE}


def _memory() -> Names:
    return {
        **_from(memory, "BaseMemory ManagedMemory Memory MemoryPointer UnownedMemory malloc_managed"),
        **_from(pools, "MemoryPool alloc get_allocator set_allocator"),
    }


def _pinned_memory() -> Names:
    names = (
        "PinnedMemory PinnedMemoryPointer PinnedMemoryPool alloc_pinned_memory set_pinned_memory_allocator"
    )
    return _from(pinned, names)


def _stream() -> Names:
    return _from(streams, "Event ExternalStream Stream get_current_stream get_elapsed_time")


def _device() -> Names:
    return {"Device": Device, "get_device_id": lambda: 0}


def _for_a_profiler(*names: str) -> Names:
    """These speak to NVIDIA's profilers, and do nothing on a GPU either when none is attached."""
    return dict.fromkeys(names, lambda *_, **__: None)


_MODULES: dict[str, Callable[[], Names]] = {
    "cupy": _top_level,
    "cupy.cuda": lambda: {
        **_device(),
        **_memory(),
        **_pinned_memory(),
        **_stream(),
        "is_available": lambda: True,
        "using_allocator": pools.using_allocator,
    },
    "cupy.cuda.compiler": lambda: _from(errors, "CompileException"),
    "cupy.cuda.device": _device,
    "cupy.cuda.driver": lambda: _from(errors, "CUDADriverError"),
    "cupy.cuda.memory": lambda: _memory() | _from(errors, "OutOfMemoryError"),
    "cupy.cuda.nvtx": lambda: _for_a_profiler("Mark", "RangePop", "RangePush"),
    "cupy.cuda.pinned_memory": _pinned_memory,
    "cupy.cuda.profiler": lambda: _for_a_profiler("start", "stop"),
    "cupy.cuda.runtime": runtime.names,
    "cupy.cuda.stream": _stream,
    "cupy.linalg": lambda: LINALG,
    "cupy.random": sampling.names,
    "cupy.testing": lambda: {name: _on_host(getattr(np.testing, name)) for name in _ASSERTIONS},
    "cupyx": lambda: {
        **_from(pinned, "empty_like_pinned empty_pinned zeros_like_pinned zeros_pinned"),
        "scatter_add": UFUNCS["add"].at,
    },
    "cupyx.profiler": lambda: _from(profiler, "benchmark profile time_range"),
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
