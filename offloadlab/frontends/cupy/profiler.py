"""`cupyx.profiler`. Its times come from the model, and never from how long the simulation takes."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from offloadlab.findings import Finding
from offloadlab.frontends import context
from offloadlab.frontends.cupy.device import Device
from offloadlab.frontends.cupy.streams import get_current_stream, get_elapsed_time

_ALWAYS_MADE = 16
_MOST_CALLS = 200


@dataclass(frozen=True, repr=False)
class BenchmarkResult:
    """Times are in seconds. `calls` says how many of those asked for were really made."""

    name: str
    cpu_times: NDArray[np.float64]
    gpu_times: NDArray[np.float64]
    calls: str

    def to_str(self, show_gpu: bool = False) -> str:
        rows = {"CPU": self.cpu_times, "GPU-0": self.gpu_times[0]} if show_gpu else {"CPU": self.cpu_times}
        columns = " ".join(_summary(label, 1e6 * seconds) for label, seconds in rows.items())
        return f"{self.name:<20}:{columns}    (modelled, from {self.calls})"

    def __repr__(self) -> str:
        return self.to_str(show_gpu=True)


def _summary(label: str, microseconds: NDArray[np.float64]) -> str:
    low, high = microseconds.min(), microseconds.max()
    spread = f"   +/- {microseconds.std():6.3f} (min: {low:9.3f} / max: {high:9.3f}) us"
    return f"    {label}: {microseconds.mean():9.3f} us{spread if microseconds.size > 1 else ''}"


def _timed(call: Callable[[], object]) -> tuple[float, float]:
    stream, clock = get_current_stream(), context.driver().host_seconds
    start, began = stream.record(), clock()
    call()
    on_host, end = clock() - began, stream.record()
    end.synchronize()
    return on_host, get_elapsed_time(start, end) / 1000


def _measure(call: Callable[[], object], wanted: int, has_time: Callable[[list[Any]], bool]) -> list[Any]:
    """Stops early once a call takes as long as the last one did, and leaves the arrays as that one did."""
    times: list[tuple[float, float]] = []
    while len(times) < min(wanted, _MOST_CALLS) and has_time(times):
        times.append(_timed(call))
        is_settled = wanted > _ALWAYS_MADE and not context.driver().has_changed() and len(times) > 1
        if is_settled and np.allclose(times[-1], times[-2], rtol=1e-6, atol=0):
            return times
    if len(times) < wanted and has_time(times):
        message = (
            f"`benchmark` stops after {len(times):,} of {wanted:,} calls, though each call has an effect."
        )
        advice = "On a GPU the arrays would end up with the effects of them all. Lower `n_repeat` to match."
        context.driver().note(Finding("fewer_repeats", message, context.caller(), advice, "hint"))
    return times


def benchmark(
    func: Callable[..., object],
    args: tuple[Any, ...] = (),
    kwargs: dict[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = math.inf,
    devices: tuple[int, ...] | None = None,
) -> BenchmarkResult:
    if not callable(func) or not isinstance(args, tuple) or not isinstance(kwargs, dict | None):
        raise ValueError("`func` should be callable, `args` a tuple and `kwargs` a dict.")
    if not isinstance(n_repeat, int) or not isinstance(n_warmup, int) or n_repeat < 1 or n_warmup < 0:
        raise ValueError("`n_repeat` should be a positive integer, and `n_warmup` an integer from 0 up.")
    for device in devices or ():
        Device(device).use()
    name, wanted = name or func.__name__, n_warmup + n_repeat
    get_current_stream().synchronize()
    made = _measure(
        lambda: func(*args, **(kwargs or {})),
        wanted,
        lambda times: sum(map(max, times[n_warmup:])) <= max_duration,
    )
    times = np.pad(made, ((0, wanted - len(made)), (0, 0)), "edge")[n_warmup:]
    times = times[: np.searchsorted(times.max(axis=1).cumsum(), max_duration, side="right") + 1]
    return BenchmarkResult(name, times[:, 0], times[None, :, 1], f"{len(made):,} of {wanted:,} calls")


class time_range:
    """Marks a range for NVIDIA's profilers. With none attached it only waits, here as on a GPU."""

    def __init__(
        self,
        message: str | None = None,
        color_id: int | None = None,
        argb_color: int | None = None,
        sync: bool = False,
    ) -> None:
        if color_id is not None and argb_color is not None:
            raise ValueError("Only either color_id or argb_color can be specified")
        self.message, self.sync = message, sync

    def __enter__(self) -> Self:
        if self.message is None:
            raise ValueError("when used as a context manager, the message argument cannot be None")
        self._wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._wait()

    def _wait(self) -> None:
        if self.sync:
            Device().synchronize()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def marked(*arguments: Any, **options: Any) -> Any:
            with time_range(self.message or function.__name__, sync=self.sync):
                return function(*arguments, **options)

        return marked


@contextmanager
def profile() -> Iterator[None]:
    """The virtual GPU's trace is always on."""
    yield
