"""`cupy.cuda.runtime`: CUDA's own functions, which take addresses and handles as integers."""

from typing import Any

from offloadlab.frontends import context, nvrtc
from offloadlab.frontends.cupy import memory
from offloadlab.frontends.cupy.device import Device, properties
from offloadlab.frontends.cupy.errors import CUDARuntimeError
from offloadlab.frontends.cupy.memory import pointer_to
from offloadlab.frontends.cupy.pinned import PinnedMemory
from offloadlab.frontends.cupy.streams import ExternalStream, Stream
from offloadlab.frontends.host_memory import HostBuffer

_COPY_KINDS = {"memcpyHostToDevice": 1, "memcpyDeviceToHost": 2, "memcpyDeviceToDevice": 3}
_allocations: dict[int, object] = {}
_registered: dict[int, HostBuffer] = {}


def _keep(allocation: memory.BaseMemory | PinnedMemory) -> int:
    _allocations[allocation.ptr] = allocation
    return allocation.ptr


def _free(address: int) -> None:
    Device().synchronize()
    if address and _allocations.pop(address, None) is None:
        raise CUDARuntimeError("cudaErrorInvalidValue: invalid argument")


def _register(address: int, size: int, flags: int) -> None:
    if address in _registered:
        raise CUDARuntimeError("cudaErrorHostMemoryAlreadyRegistered: the memory is already mapped")
    _registered[address] = HostBuffer(context.driver(), int(size), "pinned", registered=address)


def _unregister(address: int) -> None:
    if address not in _registered:
        raise CUDARuntimeError("cudaErrorHostMemoryNotRegistered: the memory is not registered")
    _registered.pop(address).release()


def _copy_async(destination: int, source: int, size: int, kind: int, stream: int) -> None:
    queue = ExternalStream(stream)
    if kind == _COPY_KINDS["memcpyHostToDevice"]:
        pointer_to(destination).copy_from_host_async(source, size, queue)
    elif kind == _COPY_KINDS["memcpyDeviceToHost"]:
        pointer_to(source).copy_to_host_async(destination, size, queue)
    elif kind == _COPY_KINDS["memcpyDeviceToDevice"]:
        pointer_to(destination).copy_from_device_async(pointer_to(source), size, queue)
    else:
        raise context.missing(f"memcpy of kind {kind}", NotImplementedError)


def _copy(destination: int, source: int, size: int, kind: int) -> None:
    _copy_async(destination, source, size, kind, Stream.null.ptr)
    if kind != _COPY_KINDS["memcpyDeviceToDevice"]:
        Stream.null.synchronize()


def _set_device(device: int) -> None:
    Device(device).use()


def names() -> dict[str, Any]:
    advice = [f"cudaMemAdvise{verb}{name}" for name in memory.ADVICE_NAMES for verb in ("Set", "Unset")]
    return {
        **_COPY_KINDS,
        **{name: number for number, name in enumerate(advice, 1)},
        "CUDARuntimeError": CUDARuntimeError,
        "cudaCpuDeviceId": memory.CPU_DEVICE,
        "is_hip": False,
        "deviceSynchronize": Device().synchronize,
        "driverGetVersion": nvrtc.version_number,
        "runtimeGetVersion": nvrtc.version_number,
        "getDevice": lambda: 0,
        "getDeviceCount": lambda: 1,
        "getDeviceProperties": properties,
        "setDevice": _set_device,
        "memGetInfo": lambda: Device().mem_info,
        "malloc": lambda size: _keep(memory.Memory(size)),
        "mallocManaged": lambda size, flags=1: _keep(memory.ManagedMemory(size)),
        "hostAlloc": lambda size, flags: _keep(PinnedMemory(size)),
        "free": _free,
        "freeHost": _free,
        "hostRegister": _register,
        "hostUnregister": _unregister,
        "memcpy": _copy,
        "memcpyAsync": _copy_async,
        "memset": lambda ptr, value, size: pointer_to(ptr).memset(value, size),
        "memsetAsync": lambda ptr, value, size, stream: pointer_to(ptr).memset_async(
            value, size, ExternalStream(stream)
        ),
        "memAdvise": lambda devPtr, count, advice, device: memory.give_advice(devPtr, count, advice, device),
        "memPrefetchAsync": lambda devPtr, count, dstDevice, stream: memory.prefetch(
            devPtr, count, dstDevice, ExternalStream(stream)
        ),
        "streamSynchronize": lambda stream: ExternalStream(stream).synchronize(),
    }
