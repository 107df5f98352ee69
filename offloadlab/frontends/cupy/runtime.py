"""`cupy.cuda`: devices and streams. Every call is complete when it returns, so waiting does nothing."""

from typing import Any, Self

from offloadlab.frontends import context
from offloadlab.profiles import H100


class _Current:
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def use(self) -> Self:
        return self

    def synchronize(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        raise context.missing(f"cupy.cuda.{type(self).__name__}.{name}", AttributeError)


class Device(_Current):
    id = 0
    compute_capability = H100.architecture

    def __init__(self, device: int | None = None) -> None:
        if device:
            raise RuntimeError("cudaErrorInvalidDevice: invalid device ordinal")

    @property
    def mem_info(self) -> tuple[int, int]:
        return context.driver().memory_info()

    @property
    def attributes(self) -> dict[str, int]:
        return H100.attributes()


class Stream(_Current):
    null: "Stream"
    ptr = 0
    done = True

    def __init__(self, null: bool = False, non_blocking: bool = False, ptds: bool = False) -> None:
        pass


Stream.null = Stream(null=True)


def device_properties(device: int) -> dict[str, Any]:
    properties = {name[0].lower() + name[1:]: value for name, value in Device(device).attributes.items()}
    major, minor = H100.compute_capability
    extra = {
        "name": H100.name.encode(),
        "major": major,
        "minor": minor,
        "sharedMemPerBlock": H100.shared_per_block,
    }
    return properties | extra | {"totalGlobalMem": Device().mem_info[1]}
