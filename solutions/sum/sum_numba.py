# exercise: sum
from numba import cuda, float32

THREADS = 256


@cuda.jit
def add_up(a, out):
    # BEGIN SOLUTION: add up this block's share of a, in float32, and add that to out[0].
    partial = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    total = float32(0)
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        total += a[i]
    partial[t] = total
    half = THREADS // 2
    while half > 0:
        cuda.syncthreads()
        if t < half:
            partial[t] += partial[t + half]
        half //= 2
    if t == 0:
        cuda.atomic.add(out, 0, partial[0])
    # END SOLUTION


def solve(a, out):
    # BEGIN SOLUTION: launch the kernel. A thread may take more than one element.
    blocks = min((a.size + THREADS - 1) // THREADS, 1024)
    add_up[blocks, THREADS](a, out)
    # END SOLUTION
