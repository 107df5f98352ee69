# exercise: vector-add
from numba import cuda

THREADS = 256


@cuda.jit
def add(a, b, out):
    # BEGIN SOLUTION: find this thread's index with cuda.grid(1), and add that element if it exists.
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]
    # END SOLUTION


def solve(a, b, out):
    # BEGIN SOLUTION: launch add[blocks, THREADS](a, b, out), with blocks enough to cover the array.
    blocks = (out.size + THREADS - 1) // THREADS
    add[blocks, THREADS](a, b, out)
    # END SOLUTION
