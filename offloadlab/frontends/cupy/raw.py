"""`cupy.RawModule` and `cupy.RawKernel`."""

import operator
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from offloadlab.calls import Code, Driver, KernelInfo, Launch, Source
from offloadlab.findings import Finding, unsupported
from offloadlab.frontends import context, nvrtc
from offloadlab.frontends.cuda_source import CudaText, Declared, locate, source_names
from offloadlab.frontends.cupy.arguments import dimensions, pack_arguments
from offloadlab.frontends.cupy.memory import Memory, MemoryPointer
from offloadlab.profiles import H100
from offloadlab.ptx.parser import source_files

_FIRST_ERROR = re.compile(r"^(.*)\((\d+)\): (?:catastrophic )?error[^:]*: (.*(?:\n {8,}\S.*)?)", re.MULTILINE)
# CuPy always flushes float32 subnormals.
_CUPY_OPTIONS = ("-ftz=true",)


class CompileException(Exception):
    pass


class _Compiled:
    def __init__(
        self,
        driver: Driver,
        code: str,
        options: tuple[str, ...],
        name_expressions: tuple[str, ...],
        source: Source,
    ) -> None:
        result = nvrtc.compile_cuda(code, options + _CUPY_OPTIONS, name_expressions)
        if result.ptx is None:
            raise context.explained(CompileException(result.log), _compile_finding(result.log, source))
        self.ptx, self.names, self.text = result.ptx, result.names, CudaText(code)
        sources = {name: source for name in source_files(self.ptx) if name.endswith(nvrtc.FILE_NAME)}
        self.handle = driver.load(Code([self.ptx], sources, self.text.arrays(self.ptx)))


def _compile_finding(log: str, source: Source) -> Finding:
    error = _FIRST_ERROR.search(log)
    if not error:
        return Finding("compile_error", f"The CUDA compiler says: {log.strip()[:2000]}")
    if header := re.search(r'open source file "(cupy/[^"]*)"', error[3]):
        return unsupported(f"CuPy's own header `{header[1]}`").finding
    place = source.place(int(error[2])) if error[1].endswith(nvrtc.FILE_NAME) else None
    return Finding("compile_error", f"The CUDA compiler says: {error[3].splitlines()[0]}.", place)


# As in CuPy, equal code is one module, so that making a kernel on each call costs nothing.
_compile = lru_cache(maxsize=256)(_Compiled)


class RawModule:
    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | Path | None = None,
        options: tuple[str, ...] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        jitify: bool = False,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("Exactly one of `code` and `path` keyword arguments must be given.")
        if code is None or translate_cucomplex:
            raise context.missing(
                f"RawModule({'path' if code is None else 'translate_cucomplex'}=...)", NotImplementedError
            )
        if not isinstance(options, tuple):
            raise TypeError("options must be a tuple of strings")
        self.code, self.options, self.backend = code, options, backend
        self.enable_cooperative_groups = enable_cooperative_groups
        self.name_expressions = tuple(name_expressions or ())
        self.source = locate(code)

    @property
    def compiled(self) -> _Compiled:
        return _compile(context.driver(), self.code, self.options, self.name_expressions, self.source)

    def compile(self, log_stream: Any = None) -> None:
        self.compiled  # noqa: B018

    def get_function(self, name: str) -> "RawKernel":
        kernel = RawKernel.__new__(RawKernel)
        kernel.module, kernel.name = self, name
        kernel.compile()
        return kernel

    def get_global(self, name: str) -> MemoryPointer:
        view = context.driver().variable(self.compiled.handle, name)
        if view is None:
            raise context.mistake("bad_argument", f"The module has no variable named `{name}`.")
        return MemoryPointer(Memory(view.nbytes, view.address, self), 0)


class RawKernel:
    max_dynamic_shared_size_bytes = 0
    preferred_shared_memory_carveout = -1

    def __init__(
        self, code: str, name: str, options: tuple[str, ...] = (), backend: str = "nvrtc", **settings: Any
    ) -> None:
        self.module, self.name = RawModule(code=code, options=options, backend=backend, **settings), name

    code = property(lambda self: self.module.code)
    options = property(lambda self: self.module.options)
    num_regs = property(lambda self: self._info.registers)
    shared_size_bytes = property(lambda self: self._info.shared_bytes)
    local_size_bytes = property(lambda self: self._info.local_bytes)
    const_size_bytes = property(lambda self: self._info.constant_bytes)
    max_threads_per_block = property(lambda self: self._info.max_threads)

    @property
    def attributes(self) -> dict[str, int]:
        names = (
            "num_regs",
            "shared_size_bytes",
            "local_size_bytes",
            "const_size_bytes",
            "max_threads_per_block",
        )
        return {name: getattr(self, name) for name in (*names, "max_dynamic_shared_size_bytes")}

    @property
    def _symbol(self) -> str:
        return self.module.compiled.names.get(self.name, self.name)

    @cached_property
    def _declared(self) -> list[Declared]:
        return self.module.compiled.text.parameters(re.sub(r"<.*", "", self.name).rpartition("::")[2])

    @cached_property
    def _info(self) -> KernelInfo:
        compiled = self.module.compiled
        if info := context.driver().describe(compiled.handle, self._symbol):
            return info
        kernels = [source_names(symbol)[0] for symbol in re.findall(r"\.entry ([\w$]+)", compiled.ptx)]
        advice = (
            f"The code's kernels are: {', '.join(kernels)}."
            if kernels
            else "A kernel is declared `__global__`."
        )
        if self.name in kernels:
            advice = 'C++ has changed its name. Put `extern "C"` before `__global__`.'
        raise context.mistake(
            "compile_error", f"The compiled code has no kernel named `{self.name}`.", advice
        )

    def compile(self, log_stream: Any = None) -> None:
        self._info  # noqa: B018

    def __call__(self, grid: Any, block: Any, args: Any, *, shared_mem: int = 0, stream: Any = None) -> None:
        info, grid, block = self._info, dimensions("grid", grid), dimensions("block", block)
        if not isinstance(args, tuple | list):
            raise context.mistake(
                "bad_argument",
                "A raw kernel takes its arguments as one tuple.",
                "Even one argument needs its comma: `(a,)`.",
            )
        data, arrays = pack_arguments(self.name, info, self._declared, tuple(args))
        launch = Launch(
            module=self.module.compiled.handle,
            kernel=self._symbol,
            title=self.name,
            grid=grid,
            block=block,
            shared_bytes=operator.index(shared_mem),
            arrays=arrays,
            place=context.caller(),
            cooperative=self.module.enable_cooperative_groups,
            large_shared=shared_mem <= self.max_dynamic_shared_size_bytes <= H100.large_shared_per_block,
        )
        context.driver().launch(launch, data)
