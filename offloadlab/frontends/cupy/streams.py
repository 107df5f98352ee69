"""Streams and events, and each thread's current stream."""

import threading
from collections.abc import Callable
from typing import Any, ClassVar, Self

from offloadlab.calls import Origin
from offloadlab.frontends import context
from offloadlab.frontends.cupy.errors import CUDARuntimeError, Partial, raising

_thread = threading.local()


def _state() -> threading.local:
    """`entered` is what `with` has made current. `use` changes `current` alone, as in CuPy."""
    if getattr(_thread, "driver", None) is not context.driver():
        _thread.driver, _thread.current, _thread.entered = context.driver(), Stream.null, [Stream.null]
    return _thread


def get_current_stream(device_id: int = -1) -> "Stream":
    stream: Stream = _state().current
    return stream


def origin(stream: "Stream | None" = None, *, blocking: bool = False, implicit: bool = False) -> Origin:
    """An operation that the program's present line puts in this stream, or else in the current one."""
    handle = (stream or get_current_stream()).ptr
    return Origin(context.stream_of(handle), context.caller(), blocking, implicit)


class Event:
    def __init__(self, block: bool = False, disable_timing: bool = False, interprocess: bool = False) -> None:
        if interprocess:
            raise context.missing("Event(interprocess=True)", NotImplementedError)
        self.is_timed = not disable_timing
        self.number: int | None = None

    def record(self, stream: "Stream | None" = None) -> None:
        self.number = context.driver().record(origin(stream).stream)

    def synchronize(self) -> None:
        if self.number is not None:
            context.driver().synchronize(self.number, context.caller())

    @property
    def done(self) -> bool:
        """A program that polls would go on until the answer is yes."""
        self.synchronize()
        return True


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    if not (start_event.is_timed and end_event.is_timed):
        raise CUDARuntimeError("cudaErrorInvalidResourceHandle: the event was made with `disable_timing`")
    with raising(CUDARuntimeError, "bad_argument"):
        return context.modelled_milliseconds(start_event.number, end_event.number)


class Stream(Partial):
    _lacks = "begin_capture end_capture is_capturing priority"
    null: ClassVar["Stream"]
    ptds: ClassVar["Stream"]

    def __init__(
        self, null: bool = False, non_blocking: bool = False, ptds: bool = False, priority: int | None = None
    ) -> None:
        # A priority is a wish that promises no order, so the model has no use for it.
        is_new = not (null or ptds)
        self.is_non_blocking, self.device_id = is_new and bool(non_blocking), 0 if is_new else -1
        self.ptr = (
            context.driver().create_stream(bool(non_blocking))
            if is_new
            else 0
            if null
            else context.PER_THREAD_STREAM
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self.ptr == other.ptr

    def __hash__(self) -> int:
        return self.ptr

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.ptr} (device {self.device_id})>"

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.ptr

    def __enter__(self) -> Self:
        _state().entered.append(self)
        return self.use()

    def __exit__(self, *_: object) -> None:
        entered = _state().entered
        entered.pop()
        entered[-1].use()

    def use(self) -> Self:
        _state().current = self
        return self

    def record(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        if event.number is not None:
            context.driver().wait(context.stream_of(self.ptr), event.number)

    def synchronize(self) -> None:
        self.record().synchronize()

    @property
    def done(self) -> bool:
        return self.record().done

    def launch_host_func(self, callback: Callable[[Any], object], arg: Any) -> None:
        """Runs at once, having waited for the stream, where a GPU would run it later on another thread."""
        self.synchronize()
        callback(arg)

    def add_callback(self, callback: Callable[["Stream", int, Any], object], arg: Any) -> None:
        self.launch_host_func(lambda given: callback(self, 0, given), arg)

    @staticmethod
    def from_external(stream: Any) -> "Stream":
        return ExternalStream(stream.__cuda_stream__()[1])


class ExternalStream(Stream):
    def __init__(self, ptr: int, device_id: int = -1) -> None:
        self.ptr, self.device_id = int(ptr), device_id


Stream.null, Stream.ptds = Stream(null=True), Stream(ptds=True)
