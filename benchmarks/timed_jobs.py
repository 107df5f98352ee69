"""Time copies and streaming kernels with CUDA events, as an ordinary CuPy and Numba program.

python benchmarks/timed_jobs.py OUT.json 25            on a GPU: the median of 25
offloadlab run benchmarks/timed_jobs.py OUT.json 1     on the virtual GPU: the model's times
"""

import json
import math
import statistics
import sys
from pathlib import Path

import cupy as cp
import numpy as np
from numba import cuda

# The model's constants were fitted to other runs, which shared only the first and last of these sizes.
MEBIBYTES = (1, 5, 8, 14, 28, 56, 90, 128, 256)
MODULE = cp.RawModule(
    code=r"""
#define KERNEL extern "C" __global__ void
#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return
KERNEL copy(const float* a, float* b, float* c, int n) { INDEX; b[i] = a[i]; }
KERNEL add(const float* a, const float* b, float* c, int n) { INDEX; c[i] = a[i] + b[i]; }
KERNEL wide_copy(const float4* a, float4* b, float* c, int n) { INDEX; b[i] = a[i]; }
KERNEL saxpy(const float* a, float* b, float* c, int n) { INDEX; b[i] += 2 * a[i]; }
KERNEL fill(float* a, float* b, float* c, int n) { INDEX; a[i] = i; }
KERNEL smooth(const float* a, float* b, float* c, int n) {
  INDEX; b[i] = a[max(i - 1, 0)] + a[i] + a[min(i + 1, n - 1)];
}
KERNEL stride_add(const float* a, const float* b, float* c, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) c[i] = a[i] + b[i];
}
"""
)
KERNELS = ("copy", "add", "wide_copy", "saxpy", "fill", "smooth", "stride_add")


@cuda.jit
def numba_add(a, b, c):
    i = cuda.grid(1)
    if i < c.size:
        c[i] = a[i] + b[i]


def jobs(count):
    pageable = np.random.default_rng(0).random(count, np.float32)
    pinned = np.frombuffer(cp.cuda.alloc_pinned_memory(4 * count), np.float32, count)
    pinned[:] = pageable
    a, b, c = (cp.asarray(pageable) for _ in range(3))
    yield "to the device, pinned", lambda: a.set(pinned)
    yield "to the host, pinned", lambda: a.get(out=pinned)
    yield "to the device, pageable", lambda: a.set(pageable)
    yield "to the host, pageable", lambda: a.get(out=pageable)
    yield "within the device", lambda: cp.copyto(b, a)
    for name in KERNELS:
        threads = count // 4 if name == "wide_copy" else count
        blocks = 1024 if name == "stride_add" else math.ceil(threads / 256)
        call = MODULE.get_function(name), (blocks,), (256,), (a, b, c, np.int32(threads))
        yield name, lambda call=call: call[0](*call[1:])
    views = [cuda.as_cuda_array(each) for each in (a, b, c)]
    yield "add in Numba", lambda: numba_add[math.ceil(count / 256), 256](*views)


def microseconds(job, repeats):
    start, end, times = cp.cuda.Event(), cp.cuda.Event(), []
    for _ in range(repeats):
        cp.cuda.Device().synchronize()
        start.record()
        job()
        end.record()
        end.synchronize()
        times.append(1000 * cp.cuda.get_elapsed_time(start, end))
    return round(statistics.median(times), 1)


def main(out, repeats):
    results = {}
    for size in MEBIBYTES:
        for name, job in jobs(size << 18):
            results.setdefault(name, {})[size] = microseconds(job, int(repeats))
    rows = ",\n".join(f" {json.dumps(name)}: {json.dumps(times)}" for name, times in results.items())
    Path(out).write_text(f"{{\n{rows}\n}}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
