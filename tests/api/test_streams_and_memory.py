"""CuPy's streams, events, timing, pools and pinned memory."""

import ctypes
import threading

import cupy as cp
import cupyx
import numpy as np
import pytest
from cupy.cuda import runtime
from cupyx.profiler import benchmark, time_range

N = 4096


def test_current_stream_nests_and_belongs_to_a_thread():
    current, seen = cp.cuda.get_current_stream, []
    with cp.cuda.Stream() as outer:
        with cp.cuda.Stream(non_blocking=True) as inner:
            thread = threading.Thread(target=lambda: seen.append(current()))
            thread.start()
            thread.join()
            seen.append(current())
        seen.append(current())
    assert [*seen, current()] == [cp.cuda.Stream.null, inner, outer, cp.cuda.Stream.null]
    assert (inner.is_non_blocking, outer.is_non_blocking, cp.cuda.Stream.ptds.ptr) == (True, False, 2)
    assert (outer.use(), current()) == (outer, outer)
    cp.cuda.Stream.null.use()


def test_event_orders_two_streams():
    first, second = (cp.cuda.Stream(non_blocking=True) for _ in range(2))
    with first:
        values = cp.arange(N) * 2
    second.wait_event(first.record())
    with second:
        total = values.sum()
    assert total.get(stream=second) == N * (N - 1)
    assert (first.done, second.done, cp.cuda.Event().done) == (True, True, True)


def test_per_thread_stream_and_callbacks():
    calls = []
    with cp.cuda.Stream.ptds as stream:
        values = cp.ones(4)
        stream.launch_host_func(calls.append, "function")
        stream.add_callback(lambda _, status, name: calls.append((status, name)), "callback")
    stream.synchronize()
    assert (calls, values.sum().item()) == (["function", (0, "callback")], 4)


def test_pipeline_through_pinned_memory():
    source, result = cupyx.empty_pinned((4, N), "f4"), cupyx.zeros_pinned((4, N), "f4")
    source[:] = np.arange(4 * N).reshape(4, N)
    double, buffers = cp.ElementwiseKernel("T x", "T y", "y = 2 * x"), [cp.empty(N, "f4") for _ in source]
    for row, buffer in enumerate(buffers):
        stream = cp.cuda.Stream(non_blocking=True)
        buffer.set(source[row], stream)
        double(buffer, buffer, stream=stream)
        buffer.get(stream, out=result[row], blocking=False)
    cp.cuda.Device().synchronize()
    assert (result == 2 * source).all()


def test_pageable_source_may_be_reused_at_once():
    host = np.ones(N)
    with cp.cuda.Stream(non_blocking=True):
        values = cp.asarray(host)
        host[:] = 0
        assert cp.asnumpy(values).sum() == N


def test_pinned_allocations():
    memory = cp.cuda.alloc_pinned_memory(600)
    host = np.frombuffer(memory, np.int32, 150)
    host[:] = 3
    assert (host.ctypes.data, memory.size(), len(np.frombuffer(memory, np.uint8))) == (memory.ptr, 1024, 1024)
    assert cp.asarray(host, blocking=True).sum() == 450
    like = cupyx.zeros_like_pinned(cp.ones((2, 3), "i2").T)
    assert (type(like), like.dtype, like.flags.f_contiguous, like.any()) == (np.ndarray, "i2", True, False)
    assert cupyx.empty_pinned(0).shape == (0,)


def test_elapsed_time():
    start, end, values = cp.cuda.Event(), cp.cuda.Event(), cp.ones(N)
    start.record()
    values += 1
    end.record()
    end.synchronize()
    assert cp.cuda.get_elapsed_time(start, end) > 0


@pytest.mark.refused
def test_event_without_a_time():
    stream = cp.cuda.Stream()
    timed, untimed = stream.record(), stream.record(cp.cuda.Event(disable_timing=True))
    stream.synchronize()
    for event in (untimed, cp.cuda.Event()):
        with pytest.raises(runtime.CUDARuntimeError):
            cp.cuda.get_elapsed_time(timed, event)


def test_benchmark():
    values = cp.zeros(N)

    @time_range()
    def step(amount):
        values[...] += amount

    with time_range("all", sync=True):
        result = benchmark(step, (1,), n_repeat=30, n_warmup=2)
    assert (result.name, result.cpu_times.shape, result.gpu_times.shape) == ("step", (30,), (1, 30))
    assert (result.gpu_times.min() > 0, values[0].item()) == (True, 32)
    assert str(result).startswith("step                :    CPU:")
    assert benchmark(values.sum, name="sum", max_duration=0.002).cpu_times.size < 10000


def test_pool_accounts():
    pool = cp.cuda.MemoryPool()
    with cp.cuda.using_allocator(pool.malloc):
        first = cp.empty(1000, "u1")
        assert (pool.used_bytes(), pool.total_bytes()) == (1024, 1024)
        del first
        assert (pool.used_bytes(), pool.free_bytes(), pool.n_free_blocks()) == (0, 1024, 1)
        second = cp.empty(1, "u1")
        pool.free_all_blocks()
        assert (pool.used_bytes(), pool.total_bytes()) == (512, 1024)
        del second
        pool.free_all_blocks()
        assert pool.total_bytes() == 0
        pool.set_limit(size=2048)
        with pytest.raises(cp.cuda.memory.OutOfMemoryError):
            cp.empty(4096, "u1")


def test_default_pool_and_set_allocator():
    pool, sizes = cp.get_default_memory_pool(), []
    cp.cuda.set_allocator(lambda size: sizes.append(size) or pool.malloc(size))
    try:
        kept = cp.empty(100, "f4")
    finally:
        cp.cuda.set_allocator(pool.malloc)
    assert (sizes, pool.used_bytes() >= kept.nbytes, cp.cuda.get_allocator()) == ([400], True, pool.malloc)


@pytest.mark.refused
def test_more_than_the_device_has():
    with pytest.raises(cp.cuda.memory.OutOfMemoryError):
        cp.empty(1 << 42, "u1")


def test_memory_pointer_copies():
    host, back, stream = np.arange(8, dtype="i4"), np.zeros(8, "i4"), cp.cuda.Stream()
    first, second = cp.cuda.alloc(32), cp.cuda.alloc(32)
    first.copy_from_host(host.ctypes.data_as(ctypes.c_void_p), 32)
    second.memset_async(0, 32, stream)
    (second + 16).copy_from_device_async(first + 4, 16, stream)
    second.copy_to_host(back.ctypes.data, 32)
    assert back.tolist() == [0, 0, 0, 0, 1, 2, 3, 4]
    unowned = cp.cuda.MemoryPointer(cp.cuda.UnownedMemory(first.ptr, 32, first), 8)
    assert cp.ndarray((2,), "i4", unowned).tolist() == [2, 3]


def test_runtime_copies_and_registered_memory():
    host, back, address = np.arange(N), np.zeros(N, int), runtime.malloc(8 * N)
    runtime.hostRegister(host.ctypes.data, host.nbytes, 0)
    runtime.memcpyAsync(address, host.ctypes.data, 8 * N, runtime.memcpyHostToDevice, 0)
    runtime.memcpy(back.ctypes.data, address, 8 * N, runtime.memcpyDeviceToHost)
    runtime.hostUnregister(host.ctypes.data)
    runtime.free(address)
    assert (back == host).all()


def test_device_queries():
    with cp.cuda.Device(0) as device:
        free, total = device.mem_info
    properties = runtime.getDeviceProperties(device.id)
    assert (0 < free <= total, device.attributes["WarpSize"], cp.cuda.is_available()) == (True, 32, True)
    assert "{major}{minor}".format(**properties) == device.compute_capability
    assert (properties["maxThreadsDim"], properties["sharedMemPerBlock"]) == ((1024, 1024, 64), 49152)
    with pytest.raises(runtime.CUDARuntimeError):
        cp.cuda.Device(runtime.getDeviceCount()).use()
