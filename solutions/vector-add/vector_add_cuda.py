# exercise: vector-add
import cupy as cp

THREADS = 256
CODE = r"""
extern "C" __global__ void add(const float* a, const float* b, float* out, int n) {
  // BEGIN SOLUTION: find this thread's index from blockIdx, blockDim and threadIdx, and add that element.
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] + b[i];
  // END SOLUTION
}
"""
add = cp.RawKernel(CODE, "add")


def solve(a, b, out):
    # BEGIN SOLUTION: launch add((blocks,), (THREADS,), (a, b, out, cp.int32(n))), with blocks enough for n.
    blocks = (out.size + THREADS - 1) // THREADS
    add((blocks,), (THREADS,), (a, b, out, cp.int32(out.size)))
    # END SOLUTION
