"""Have Numba compile with line numbers, and load its PTX instead of linking machine code."""

import linecache
import re
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from numba.cuda import codegen, cudaimpl, dispatcher, lowering
from numba.cuda.cudadrv import driver as numba_driver

from offloadlab.calls import Code, KernelInfo, NamedArray, Source, View
from offloadlab.frontends import context, nvrtc
from offloadlab.ptx.parser import source_files

_shared_arrays: dict[str, NamedArray] = {}
_lowering = SimpleNamespace(location=None)


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a function by one that gets the original as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(
            owner,
            name,
            wraps(original)(lambda *arguments, **options: wrapper(original, *arguments, **options)),
        )

    return replace


class LoadedKernel:
    """Stands in for `cuda.core.Kernel`. `owner` is Numba's own kernel, once it is bound."""

    def __init__(self, module: int, name: str, info: KernelInfo) -> None:
        self.module, self.name, self.info, self.handle = module, name, info, self
        self.owner: Any = None
        self.attributes = SimpleNamespace(
            num_regs=info.registers,
            const_size_bytes=info.constant_bytes,
            local_size_bytes=info.local_bytes,
            shared_size_bytes=info.shared_bytes,
            max_threads_per_block=info.max_threads,
        )


class _LoadedCode:
    """Stands in for `cuda.core.ObjectCode`."""

    def __init__(self, texts: list[str], max_registers: int) -> None:
        files = {name for text in texts for name in source_files(text) if not context.is_library(name)}
        sources = {
            name: Source(name, "".join(linecache.getlines(name)))
            for name in files
            if not name.endswith(".cu")
        }
        symbols = {symbol for text in texts for symbol in re.findall(r"_cudapy_smem_\d+", text)}
        arrays = {symbol: _shared_arrays[symbol] for symbol in symbols & _shared_arrays.keys()}
        self.number, self.handle = context.driver().load(Code(texts, sources, arrays, max_registers)), self

    @property
    def code(self) -> bytes:
        raise context.missing("machine code (SASS)", NotImplementedError)

    def get_kernel(self, name: str) -> LoadedKernel:
        info = context.driver().describe(self.number, name)
        assert info
        return LoadedKernel(self.number, name, info)


@cache
def _device_runtime() -> str:
    source = Path(__file__).with_name("device_runtime.cu").read_text()
    return nvrtc.compile_cuda(source, ["-rdc=true"]).ptx or ""


def _load(library: Any, cc: Any = None) -> _LoadedCode:
    linker = numba_driver._Linker(cc=library._ensure_cc(cc), lto=False)
    for linked in library._linking_files:
        linker.add_file_guess_ext(linked)
    if any(each.code_type != "ptx" for each in linker._object_codes):
        raise context.missing("linking machine code", NotImplementedError)
    texts = [
        *library.get_asm_strs(cc),
        *(bytes(each.code).decode().rstrip("\0") for each in linker._object_codes),
    ]
    return _LoadedCode(
        [*texts, _device_runtime()] if library.needs_cudadevrt else texts, library._max_registers or 0
    )


def _with_lines(
    original: Any, self: Any, py_func: Any, targetoptions: dict[str, Any], **options: Any
) -> None:
    original(self, py_func, targetoptions | {"lineinfo": not targetoptions.get("debug")}, **options)


def _remember_line(original: Any, self: Any, instruction: Any) -> Any:
    _lowering.location = instruction.loc
    return original(self, instruction)


def _name_array(
    original: Any, target: Any, builder: Any, *, shape: Any, dtype: Any, symbol_name: str, **options: Any
) -> Any:
    array = original(target, builder, shape=shape, dtype=dtype, symbol_name=symbol_name, **options)
    assigned = re.match(
        r"\s*(\w+)\s*=", linecache.getline(_lowering.location.filename, _lowering.location.line)
    )
    itemsize = target.get_abi_sizeof(target.get_data_type(dtype))
    name = assigned[1] if assigned else "a shared array"
    _shared_arrays[symbol_name] = NamedArray(name, View.dense(0, tuple(map(int, shape)), itemsize))
    return array


def connect() -> None:
    codegen.CUDACodeLibrary.get_cubin = _load
    # Numba's cache must hold only what a real GPU can load.
    dispatcher.CUDADispatcher.enable_caching = lambda _: None
    around(dispatcher.CUDADispatcher, "__init__")(_with_lines)
    around(lowering.Lower, "lower_inst")(_remember_line)
    around(cudaimpl, "_generic_array")(_name_array)
