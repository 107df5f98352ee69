"""Managed memory. On a real GPU these run only with `--real-managed-memory`."""

import ctypes

import cupy as cp
import numpy as np
import pytest
from cupy.cuda import runtime
from numba import cuda

pytestmark = pytest.mark.managed
N = 1 << 15
SET_READ_MOSTLY, SET_PREFERRED_LOCATION, UNSET_PREFERRED_LOCATION, CPU = 1, 3, 4, -1


def test_host_and_device_share_an_array_from_a_managed_pool():
    with cp.cuda.using_allocator(cp.cuda.MemoryPool(cp.cuda.malloc_managed).malloc):
        values = cp.empty(N, "f4")
    host = np.ctypeslib.as_array((ctypes.c_float * N).from_address(values.data.ptr))
    host[:] = 2
    stream = cp.cuda.get_current_stream()
    runtime.memAdvise(values.data.ptr, values.nbytes, SET_PREFERRED_LOCATION, 0)
    runtime.memPrefetchAsync(values.data.ptr, values.nbytes, 0, stream.ptr)
    values *= 3
    runtime.memAdvise(values.data.ptr, values.nbytes, UNSET_PREFERRED_LOCATION, 0)
    runtime.memPrefetchAsync(values.data.ptr, values.nbytes, CPU, stream.ptr)
    stream.synchronize()
    assert (host == 6).all()


def test_managed_memory_object():
    values = cp.ndarray(N, "i4", cp.cuda.malloc_managed(4 * N))
    values.set(np.ones(N, "i4"))
    values.data.mem.advise(SET_READ_MOSTLY, cp.cuda.Device())
    values.data.mem.prefetch(cp.cuda.get_current_stream())
    assert values.sum() == N


def test_numba_managed_array_in_cupy():
    managed = cuda.managed_array(N, np.int32)
    managed[:] = 1
    cp.asarray(managed)[...] += 1
    cuda.synchronize()
    assert (managed == 2).all()
