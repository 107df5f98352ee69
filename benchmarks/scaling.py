"""How the virtual GPU's time and memory grow with a launch, and how soon Ctrl-C stops one."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil

from offloadlab import frontends
from offloadlab.vgpu.device import Device

INDEX = "int i = blockIdx.x * 256 + threadIdx.x;"
# The element type, how many arrays there are, and the kernel.
GROWING = {
    "float32, two inputs": ("float", 3, "c[i] = a[i] + b[i];"),
    "float32, in place": ("float", 1, "a[i] *= 2;"),
    "float32, in place, shared reads": ("float", 1, "float v = a[i] + a[i ^ 1]; __syncthreads(); a[i] = v;"),
    "bytes, one input": ("char", 2, "b[i] = ~a[i];"),
    "bytes, in place": ("char", 1, "a[i] = ~a[i];"),
}
ENDLESS = {
    "arithmetic": "for (float x = 0; x < 1e9f; x++) if (x < 0) a[0] = x;",
    "scattered memory": "for (unsigned k = i;; k = k * 5 + 1) atomicAdd(a + k % (1 << 24), 1);",
    "partial __syncwarp": "for (;;) __syncwarp(0xffff << (threadIdx.x & 16));",
}


def kernel(element, arrays, body):
    frontends.install(device := Device())
    import cupy as cp

    parameters = ", ".join(f"{element}* {name}" for name in "abc"[:arrays])
    code = f'extern "C" __global__ void k({parameters}) {{ {INDEX} {body} }}'
    dtype = np.float32 if element == "float" else np.int8
    return device, cp.RawKernel(code, "k"), lambda count: [cp.zeros(count, dtype) for _ in range(arrays)]


def grow(name, threads):
    """Nanoseconds a thread, and the process's growth as a multiple of the kernel's data."""
    device, launch, make = kernel(*GROWING[name])
    launch((1,), (256,), make(256))
    before, arrays = psutil.Process().memory_info().rss, make(threads)
    launch((threads // 256,), (256,), arrays)
    assert not device.trace.faults
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return 1e9 * device.trace.launches[-1].seconds / threads, (peak - before) / sum(
        each.nbytes for each in arrays
    )


def interrupt(body):
    _, launch, make = kernel("float", 1, body)
    arrays, sent = make(1 << 24), []
    launch.compile()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(
        1, lambda: (sent.append(time.perf_counter()), os.kill(os.getpid(), signal.SIGINT))
    ).start()
    try:
        launch((1024,), (256,), arrays)
    except KeyboardInterrupt:
        return time.perf_counter() - sent[0]
    raise AssertionError("the kernel ended")


def main():
    powers = (18, 20, 22, 24)
    print(f"| Kernel | {' | '.join(f'2^{power}' for power in powers)} | Memory at 2^24 |\n|---|{'--:|' * 5}")
    for name in GROWING:
        runs = [
            json.loads(subprocess.check_output([sys.executable, __file__, name, str(1 << power)]))
            for power in powers
        ]
        print(f"| {name} | {' | '.join(f'{each:.0f}' for each, _ in runs)} | {runs[-1][1]:.1f} |", flush=True)
    for name, body in ENDLESS.items():
        print(f"Ctrl-C during {name}: {1000 * interrupt(body):.0f} ms")


if __name__ == "__main__":
    print(json.dumps(grow(sys.argv[1], int(sys.argv[2])))) if sys.argv[1:] else main()
