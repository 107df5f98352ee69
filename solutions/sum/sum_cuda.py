# exercise: sum
import cupy as cp

THREADS = 256
CODE = r"""
constexpr int THREADS = 256;

extern "C" __global__ void add_up(const float* a, float* out, int n) {
  // BEGIN SOLUTION: add up this block's share of a, and add that to out[0].
  __shared__ float partial[THREADS];
  int t = threadIdx.x;
  float total = 0.0f;
  for (int i = blockIdx.x * THREADS + t; i < n; i += gridDim.x * THREADS) total += a[i];
  partial[t] = total;
  for (int half = THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) partial[t] += partial[t + half];
  }
  if (t == 0) atomicAdd(out, partial[0]);
  // END SOLUTION
}
"""
add_up = cp.RawKernel(CODE, "add_up")


def solve(a, out):
    # BEGIN SOLUTION: launch the kernel. A thread may take more than one element.
    blocks = min((a.size + THREADS - 1) // THREADS, 1024)
    add_up((blocks,), (THREADS,), (a, out, cp.int32(a.size)))
    # END SOLUTION
