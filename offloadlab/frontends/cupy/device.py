"""`cupy.cuda.Device`. There is one."""

from typing import Any, Self

from offloadlab.frontends import context
from offloadlab.frontends.cupy.errors import CUDARuntimeError, Partial
from offloadlab.profiles import H100


class _Answers(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise context.missing(f"the device property {name}", KeyError)


class Device(Partial):
    _lacks = "cublas_handle cusolver_handle cusolver_sp_handle cusparse_handle pci_bus_id"

    def __init__(self, device: "int | Device | None" = None) -> None:
        self.id = int(device or 0)

    def __int__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.id == other.id

    def __repr__(self) -> str:
        return f"<CUDA Device {self.id}>"

    def use(self) -> Self:
        if self.id:
            raise CUDARuntimeError("cudaErrorInvalidDevice: invalid device ordinal")
        return self

    __enter__ = use

    def __exit__(self, *_: object) -> None:
        pass

    def synchronize(self) -> None:
        self.use()
        context.driver().synchronize(None, context.caller())

    @property
    def compute_capability(self) -> str:
        self.use()
        return H100.architecture

    @property
    def mem_info(self) -> tuple[int, int]:
        self.use()
        return context.driver().memory_info()

    @property
    def attributes(self) -> dict[str, int]:
        self.use()
        return _Answers(H100.attributes())


def properties(device: int) -> dict[str, Any]:
    attributes = Device(device).attributes
    return _Answers(
        {name[0].lower() + name[1:]: value for name, value in attributes.items()},
        name=H100.name.encode(),
        major=H100.compute_capability[0],
        minor=H100.compute_capability[1],
        maxThreadsDim=H100.max_block,
        maxGridSize=H100.max_grid,
        regsPerBlock=H100.registers_per_multiprocessor,
        regsPerMultiprocessor=H100.registers_per_multiprocessor,
        sharedMemPerBlock=H100.shared_per_block,
        sharedMemPerBlockOptin=H100.large_shared_per_block,
        sharedMemPerMultiprocessor=H100.shared_per_multiprocessor,
        totalGlobalMem=Device().mem_info[1],
    )
