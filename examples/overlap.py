"""Hide copies behind each other and behind a kernel, with pinned memory and a stream for each piece.

offloadlab run examples/overlap.py
"""

import numpy as np
from numba import cuda

PIECES, PIECE = 4, 1 << 19


@cuda.jit
def square(values):
    values[cuda.grid(1)] **= 2


host = cuda.pinned_array((PIECES, PIECE), np.float32)
host[:] = np.random.default_rng(0).random(host.shape)
device = cuda.device_array_like(host)
for piece in range(PIECES):
    stream = cuda.stream()
    device[piece].copy_to_device(host[piece], stream)
    square[PIECE // 256, 256, stream](device[piece])
    device[piece].copy_to_host(host[piece], stream)
cuda.synchronize()
print(f"mean square {host.mean():.3f}")
