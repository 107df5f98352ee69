# exercise: histogram
from numba import cuda, uint32

BINS = 256
THREADS = 256


@cuda.jit
def count(a, bins):
    # BEGIN SOLUTION: count this block's share of a, in uint32, and add the counts to bins.
    own = cuda.shared.array(BINS, uint32)
    t = cuda.threadIdx.x
    own[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        cuda.atomic.add(own, a[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(bins, t, own[t])
    # END SOLUTION


def solve(a, bins):
    # BEGIN SOLUTION: launch the kernel. A thread may take more than one element.
    blocks = min((a.size + THREADS - 1) // THREADS, 1024)
    count[blocks, THREADS](a, bins)
    # END SOLUTION
