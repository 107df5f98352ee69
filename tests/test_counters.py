"""The counters that the recordings from hardware do not cover, on kernels small enough to count by hand."""

import numpy as np

from offloadlab.profiles import H100
from tests.support import code_at, ints, launch


def counters(device):
    return device.trace.launches[-1].counters


def test_sectors_against_the_ideal(device):
    launch("out[i] = a[8 * i];", a=ints(256), out=ints(32))
    found = counters(device)
    assert (found["global_load_sectors"], found["global_load_ideal_sectors"]) == (32, 4)
    assert (found["global_store_sectors"], found["global_store_ideal_sectors"]) == (4, 4)


def test_atomics_are_counted_apart(device):
    launch(
        "__shared__ int s; if (!t) s = 0; __syncthreads(); atomicAdd(&s, t); if (t < 5) atomicAdd(a, t);",
        3,
        a=ints(1),
    )
    found = counters(device)
    assert (found["shared_atomics"], found["global_atomics"], found["global_atomic_requests"]) == (96, 15, 3)
    assert found["global_load_requests"] == found["global_store_requests"] == 0


def test_operations_by_precision(device):
    body = "a[i] = __fmaf_rn(a[i], a[i], 1); if (t < 8) b[i] = __dmul_rn(b[i], 3); "
    launch(body, a=np.ones(32, np.float32), b=np.ones(32))
    found = counters(device)
    assert (found["float32_operations"], found["float64_operations"], found["float16_operations"]) == (
        64,
        8,
        0,
    )


def test_only_a_branch_that_splits_a_warp_diverges(device):
    launch("if (t < 32) a[i] = 1;", block=64, a=ints(64))
    assert counters(device)["divergent_branches"] == 0
    assert counters(device)["thread_instructions"] == 32 * counters(device)["warp_instructions"]
    launch("if (t < 40) a[i] = 1;", block=64, a=ints(64))
    assert counters(device)["divergent_branches"] == 1


def test_longest_thread_follows_the_longest_loop(device):
    body = '_Pragma("unroll 1") for (int k = 0; k < a[i]; k++) out[i] = out[i] * 3 + 1;'
    longest = []
    for trips in (100, 200, 300):
        launch(body, 2, a=np.where(ints(64) == 37, trips, 1).astype(np.int32), out=ints(64))
        longest.append(counters(device)["longest_thread_instructions"])
    assert longest[2] - longest[1] == longest[1] - longest[0] >= 300


def test_lines_add_up_to_the_launch(device):
    import cupy as cp

    code = r"""
    extern "C" __global__ void k(const int* a, int* out) {
      int strided = a[threadIdx.x * 8];
      out[threadIdx.x] = strided;
    }"""
    cp.RawKernel(code, "k")((1,), (32,), (cp.arange(256, dtype=cp.int32), cp.empty(32, cp.int32)))
    record = device.trace.launches[0]
    lines = {code_at(place): found for place, found in record.lines.items()}
    assert lines["int strided = a[threadIdx.x * 8];"]["global_load_sectors"] == 32
    assert lines["out[threadIdx.x] = strided;"]["global_store_sectors"] == 4
    assert sum(found["warp_instructions"] for found in lines.values()) == record.counters["warp_instructions"]


def test_registers_and_spills_come_from_the_assembler(device):
    import cupy as cp

    code = r"""
    extern "C" __global__ void __launch_bounds__(1024, 2) k(float* a) {
      float v[64];
      for (int j = 0; j < 64; j++) v[j] = ((volatile float*)a)[j * 32 + threadIdx.x];
      for (int j = 0; j < 64; j++) ((volatile float*)a)[j * 32 + threadIdx.x] = v[63 - j];
    }"""
    cp.RawKernel(code, "k")((1,), (32,), (cp.zeros(2048, cp.float32),))
    record = device.trace.launches[0]
    assert (record.registers, record.spill_bytes > 0, record.occupancy) == (32, True, 0.5)


def test_occupancy_is_limited_by_registers_and_by_shared_memory():
    assert H100.occupancy(256, 64, 0) == 0.5
    assert H100.occupancy(256, 32, 48 * 1024) == 0.5
