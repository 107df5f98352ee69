"""The CUDA driver functions that Numba calls, on the virtual GPU."""

import ctypes
import itertools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.cuda.cudadrv import driver as numba_driver

from offloadlab.calls import Driver, View
from offloadlab.frontends import context, nvrtc
from offloadlab.profiles import H100

binding = numba_driver.binding
_CONTEXT = binding.CUcontext(1)
_NOTHING_TO_DO = """
    cuCtxSynchronize cuStreamSynchronize cuStreamWaitEvent cuStreamDestroy cuEventRecord cuEventQuery
    cuEventSynchronize cuEventDestroy cuLibraryUnload cuKernelSetCacheConfig cuKernelSetAttribute
    cuProfilerStart cuProfilerStop cuDevicePrimaryCtxRelease cuDevicePrimaryCtxReset
""".split()


class _Functions:
    """Named as in the driver API. Every call is complete when it returns."""

    def __init__(self) -> None:
        self.context_depth = 0
        self.handles = itertools.count(16)
        self.owners: dict[int, Driver] = {}
        self.host_buffers: dict[int, Any] = {}
        self.host_sizes: dict[int, int] = {}
        self.mappings: dict[int, int] = {}

    def find(self, name: str) -> Callable[..., Any]:
        def absent(*_: Any) -> None:
            raise context.missing(name, NotImplementedError)

        if name.endswith("Async"):
            return lambda *arguments: self.find(name.removesuffix("Async"))(*arguments[:-1])
        return (lambda *_: None) if name in _NOTHING_TO_DO else getattr(self, name, absent)

    def cuDriverGetVersion(self) -> int:
        major, minor = map(int, nvrtc.version().split("."))
        return 1000 * major + 10 * minor

    def cuDeviceGetCount(self) -> int:
        return 1

    def cuCtxGetDevice(self) -> int:
        return 0

    def cuCtxGetCurrent(self) -> Any:
        return _CONTEXT if self.context_depth else binding.CUcontext(0)

    def cuCtxPushCurrent(self, _: Any) -> None:
        self.context_depth += 1

    def cuCtxPopCurrent(self) -> Any:
        self.context_depth -= 1
        return _CONTEXT

    def cuDeviceGetAttribute(self, attribute: Any, _: int) -> int:
        wanted = attribute.name.removeprefix("CU_DEVICE_ATTRIBUTE_")
        for name, value in H100.attributes().items():
            if name.upper() == wanted.replace("_", ""):
                return value
        raise context.missing(f"the device attribute {wanted}", AttributeError)

    def cuMemGetInfo(self) -> tuple[int, int]:
        return context.driver().memory_info()

    def _owned(self, address: int) -> Any:
        self.owners[address] = context.driver()
        return binding.CUdeviceptr(address)

    def cuMemAlloc(self, size: int) -> Any:
        return self._owned(context.driver().allocate(int(size)))

    def cuMemFree(self, pointer: Any) -> None:
        # Numba frees late, perhaps after the process has moved on to another device.
        if owner := self.owners.pop(int(pointer), None):
            owner.free(int(pointer))

    def cuMemHostAlloc(self, size: int, flags: int) -> int:
        buffer = np.zeros(size + 1, np.uint8)
        self.host_buffers[buffer.ctypes.data] = buffer
        self.cuMemHostRegister(buffer.ctypes.data, size, flags)
        return int(buffer.ctypes.data)

    def cuMemHostRegister(self, pointer: int, size: int, _: int) -> None:
        self.host_sizes[int(pointer)] = size

    def cuMemHostGetDevicePointer(self, pointer: int, _: int) -> Any:
        self.mappings[int(pointer)] = context.driver().map_host(int(pointer), self.host_sizes[int(pointer)])
        return self._owned(self.mappings[int(pointer)])

    def cuMemHostUnregister(self, pointer: int) -> None:
        self.host_sizes.pop(int(pointer), None)
        self.cuMemFree(self.mappings.pop(int(pointer), 0))

    def cuMemFreeHost(self, pointer: int) -> None:
        self.cuMemHostUnregister(pointer)
        self.host_buffers.pop(int(pointer), None)

    def cuMemcpyHtoD(self, destination: Any, source: int, size: int) -> None:
        context.driver().write(
            View.of_bytes(int(destination or 0), size), "copy", ctypes.string_at(source, size)
        )

    def cuMemcpyDtoH(self, destination: int, source: Any, size: int) -> None:
        ctypes.memmove(
            destination, context.driver().read(View.of_bytes(int(source or 0), size), "copy"), size
        )

    def cuMemcpyDtoD(self, destination: Any, source: Any, size: int) -> None:
        context.driver().copy(int(destination), int(source), size)

    def cuMemsetD8(self, destination: Any, value: int, size: int) -> None:
        context.driver().write(View.of_bytes(int(destination), size), "library", bytes([value]))

    def cuStreamCreate(self, _: int) -> Any:
        return binding.CUstream(next(self.handles))

    def cuEventCreate(self, _: int) -> Any:
        return binding.CUevent(next(self.handles))

    def cuLibraryGetGlobal(self, module: Any, name: bytes) -> tuple[Any, int]:
        view = context.driver().variable(module.number, name.decode())
        if view is None:
            raise numba_driver.CudaAPIError(binding.CUresult.CUDA_ERROR_NOT_FOUND, "named symbol not found")
        return binding.CUdeviceptr(view.address), view.nbytes

    def cuOccupancyMaxActiveBlocksPerMultiprocessor(
        self, kernel: Any, threads: int, shared_bytes: int
    ) -> int:
        return H100.resident_blocks(threads, kernel.info.registers, kernel.info.shared_bytes + shared_bytes)


def _device(number: int) -> SimpleNamespace:
    return SimpleNamespace(
        device_id=number,
        compute_capability=H100.compute_capability,
        name=H100.name,
        uuid="00000000-0000-0000-0000-000000000000",
        context=SimpleNamespace(handle=_CONTEXT, _handle=_CONTEXT),
        set_current=lambda: None,
    )


def _allocate_managed(manager: Any, size: int, attach_global: bool) -> Any:
    """Host and device see the same bytes. Pages and their migration are not modelled."""
    return manager.memhostalloc(size, mapped=True)


def _share_between_processes(*_: Any) -> None:
    raise context.missing("get_ipc_handle", NotImplementedError)


def connect() -> None:
    numba_driver._logger = numba_driver.make_logger()
    numba_driver.ExperimentalDevice = _device
    numba_driver.Context.get_ipc_handle = _share_between_processes
    numba_driver.HostOnlyCUDAMemoryManager.memallocmanaged = _allocate_managed
    functions = _Functions()
    # cuda.core asks for this itself, whenever it compiles CUDA C++ for Numba.
    binding.cuDriverGetVersion = lambda: (binding.CUresult.CUDA_SUCCESS, functions.cuDriverGetVersion())
    state = vars(numba_driver.driver)
    state.update(is_initialized=True, initialization_error=None, _cuda_python_wrap_fn=functions.find)
