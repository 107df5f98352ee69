"""The kernels of kernels.h again, for Numba's simulator."""

from numba import cuda, float32, int32


@cuda.jit
def gather(a, source, out):
    i = cuda.grid(1)
    out[i] = a[source[i]]


@cuda.jit
def saxpy(x, y):
    i = cuda.grid(1)
    y[i] = 2 * x[i] + y[i]


@cuda.jit
def stencil(a, out, n):
    x, y = cuda.grid(2)
    i = y * n + x
    if 0 < x < n - 1 and 0 < y < n - 1:
        out[i] = 0.25 * (a[i - 1] + a[i + 1] + a[i - n] + a[i + n])


@cuda.jit
def transpose(a, out, n):
    tile = cuda.shared.array((16, 17), float32)
    tx, ty, left, top = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.x * 16, cuda.blockIdx.y * 16
    tile[ty, tx] = a[(top + ty) * n + left + tx]
    cuda.syncthreads()
    out[(left + ty) * n + top + tx] = tile[tx, ty]


@cuda.jit
def reduction(a, out):
    s = cuda.shared.array(256, float32)
    t, step = cuda.threadIdx.x, 128
    s[t] = a[cuda.grid(1)]
    while step > 0:
        cuda.syncthreads()
        if t < step:
            s[t] += s[t + step]
        step //= 2
    if t == 0:
        out[cuda.blockIdx.x] = s[0]


@cuda.jit
def matmul(a, b, out, n):
    tile_a = cuda.shared.array((16, 16), float32)
    tile_b = cuda.shared.array((16, 16), float32)
    x, y = cuda.grid(2)
    tx, ty, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
    for start in range(0, n, 16):
        tile_a[ty, tx] = a[y * n + start + tx]
        tile_b[ty, tx] = b[(start + ty) * n + x]
        cuda.syncthreads()
        for k in range(16):
            total += tile_a[ty, k] * tile_b[k, tx]
        cuda.syncthreads()
    out[y * n + x] = total


@cuda.jit
def histogram(a, bins):
    own = cuda.shared.array(256, int32)
    t = cuda.threadIdx.x
    own[t] = 0
    cuda.syncthreads()
    for k in range(4):
        cuda.atomic.add(own, a[(cuda.blockIdx.x * 4 + k) * 256 + t] & 255, 1)
    cuda.syncthreads()
    cuda.atomic.add(bins, t, own[t])


@cuda.jit
def collatz(a, out):
    i = cuda.grid(1)
    v, steps = a[i] % 1000, 0
    while v > 1:
        v, steps = 3 * v + 1 if v & 1 else v // 2, steps + 1
    out[i] = steps


@cuda.jit
def polynomial(a, out, degree):
    i = cuda.grid(1)
    x, total = 1.0 if a[i] > 3 else -1.0, 0.0
    for k in range(degree):
        total = total * x + k
    out[i] = total
