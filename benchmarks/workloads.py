"""The launches that the benchmarks time, and how each checker runs one."""

import math
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

SOURCE = (Path(__file__).parent / "kernels.h").read_text()
# Threads per launch, chosen so that Oclgrind takes seconds.
THREADS = {
    "gather": 1 << 18,
    "saxpy": 1 << 18,
    "stencil": 1 << 18,
    "transpose": 1 << 18,
    "reduction": 1 << 17,
    "matmul": 1 << 14,
    "histogram": 1 << 16,
    "collatz": 1 << 15,
    "polynomial": 1 << 15,
}


@dataclass
class Workload:
    """Values are small whole numbers, so that every checker must give the same bits."""

    name: str
    grid: tuple
    block: tuple
    arguments: list
    work: int


def workload(name, threads):
    rng, side = np.random.default_rng(0), math.isqrt(threads)
    values, out = rng.integers(8, size=threads).astype(np.float32), np.zeros(threads, np.float32)

    def indexes(count):
        return rng.integers(threads, size=count, dtype=np.int32)

    arguments = {
        "gather": lambda: [values, indexes(threads), out],
        "saxpy": lambda: [values, out],
        "stencil": lambda: [values, out, np.int32(side)],
        "transpose": lambda: [values, out, np.int32(side)],
        "reduction": lambda: [values, out[: threads // 256]],
        "matmul": lambda: [values, values[::-1].copy(), out, np.int32(side)],
        "histogram": lambda: [indexes(4 * threads), np.zeros(256, np.int32)],
        "collatz": lambda: [indexes(threads), out.view(np.int32)],
        "polynomial": lambda: [values, out, np.int32(64)],
    }[name]()
    is_square = name in ("stencil", "transpose", "matmul")
    grid, block = ((side // 16,) * 2, (16, 16)) if is_square else ((threads // 256,), (256,))
    return Workload(name, grid, block, arguments, threads * (side if name == "matmul" else 1))


def _timed(launch):
    start = time.perf_counter()
    launch()
    return time.perf_counter() - start


def _last_array(arguments):
    return [each for each in arguments if not np.isscalar(each)][-1]


@cache
def _virtual_gpu():
    from offloadlab import frontends
    from offloadlab.vgpu.device import Device

    frontends.install(device := Device())
    return device


def on_offloadlab(job):
    """Seconds for the whole launch call on new arrays, and the output. Compiling is left out for all."""
    device = _virtual_gpu()
    import cupy as cp

    kernel = cp.RawKernel(SOURCE, job.name)
    kernel.compile()
    arguments = [each if np.isscalar(each) else cp.asarray(each) for each in job.arguments]
    seconds = _timed(lambda: kernel(job.grid, job.block, arguments))
    assert not device.trace.faults
    return seconds, _last_array(arguments).get()


def on_oclgrind(job):
    import pyopencl as cl

    context = cl.create_some_context(interactive=False)
    assert "Oclgrind" in context.devices[0].name
    queue, kernel = cl.CommandQueue(context), cl.Kernel(cl.Program(context, SOURCE).build(), job.name)
    arguments = [
        each if np.isscalar(each) else cl.Buffer(context, cl.mem_flags.READ_WRITE, each.nbytes)
        for each in job.arguments
    ]
    for buffer, values in zip(arguments, job.arguments, strict=True):
        if buffer is not values:
            cl.enqueue_copy(queue, buffer, values)
    size = tuple(blocks * threads for blocks, threads in zip(job.grid, job.block, strict=True))
    seconds = _timed(lambda: kernel(queue, size, job.block, *arguments).wait())
    output = np.empty_like(_last_array(job.arguments))
    cl.enqueue_copy(queue, output, _last_array(arguments))
    return seconds, output


def on_simulator(job):
    import numba_kernels
    from numba import cuda

    arguments = [each if np.isscalar(each) else cuda.to_device(each.copy()) for each in job.arguments]
    seconds = _timed(lambda: getattr(numba_kernels, job.name)[job.grid, job.block](*arguments))
    return seconds, _last_array(arguments).copy_to_host()
