"""Time a function on a real GPU, with real CuPy."""

from collections.abc import Callable, Sequence
from typing import Any

import cupy
import numpy as np

from offloadlab.findings import stop
from offloadlab.measure.card import Card, Staged

# Two operations from each of 128 lanes a cycle is the most on any card, and clocks boost past their rating.
_OPERATIONS_PER_CYCLE = 256
_BOOST = 1.5
_POISON = 0xFF


class Stopwatch:
    def __init__(self) -> None:
        runtime = cupy.cuda.runtime
        self._wait, self._record = runtime.deviceSynchronize, runtime.eventRecord
        self._elapsed, self._fill = runtime.eventElapsedTime, runtime.memset
        self._start, self._end = runtime.eventCreate(), runtime.eventCreate()
        self._attributes = cupy.cuda.Device().attributes
        self._cache_filler = cupy.empty(4 * self._attributes["L2CacheSize"], np.uint8)
        self._arrays: list[Any] = []

    def card(self) -> Card:
        found = self._attributes
        cycles = _BOOST * 1000 * found["ClockRate"] * found["MultiProcessorCount"]
        return Card(
            name=cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode(),
            bytes_per_second=2 * 1000 * found["MemoryClockRate"] * found["GlobalMemoryBusWidth"] / 8,
            operations_per_second=_OPERATIONS_PER_CYCLE * cycles,
            cache_bytes=found["L2CacheSize"],
        )

    def time(self, function: Callable[..., object], staged: Sequence[Staged]) -> float:
        """Milliseconds for one call on values that it has never seen. The outputs go to their files."""
        fresh = [
            None if each.is_output else cupy.asarray(np.fromfile(each.file, each.dtype)) for each in staged
        ]
        if not self._arrays:
            self._arrays = [cupy.zeros(each.shape, each.dtype) for each in staged]
        # The warm-up compiles, and wakes the card from idling. It sees only the last call's values.
        self._measure(function)
        for array, values, each in zip(self._arrays, fresh, staged, strict=True):
            if values is None:
                self._fill(array.data.ptr, 0 if each.zeroed else _POISON, array.nbytes)
            else:
                array[...] = values.reshape(each.shape)
        elapsed = self._measure(function)
        # Copied at once, so that a thread that is still working adds nothing.
        results = [array.copy() for array in self._arrays]
        for result, values, each in zip(results, fresh, staged, strict=True):
            if values is None:
                result.get().tofile(each.file)
            elif not bool((result.ravel() == values).all()):
                raise stop("wrong_result", f"On the real GPU, `solve` changes its input `{each.name}`.")
        return elapsed

    def _measure(self, function: Callable[..., object]) -> float:
        self._fill(self._cache_filler.data.ptr, 0, self._cache_filler.nbytes)
        self._wait()
        self._record(self._start, 0)
        function(*self._arrays)
        # Waiting for the whole device takes in work on any stream.
        self._wait()
        self._record(self._end, 0)
        self._wait()
        return float(self._elapsed(self._start, self._end))
