# exercise: histogram
import cupy as cp

THREADS = 256
CODE = r"""
constexpr int BINS = 256;

extern "C" __global__ void count(const unsigned char* a, unsigned* bins, int n) {
  // BEGIN SOLUTION: count this block's share of a, and add the counts to bins.
  __shared__ unsigned own[BINS];
  int t = threadIdx.x;
  own[t] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[a[i]], 1);
  __syncthreads();
  atomicAdd(&bins[t], own[t]);
  // END SOLUTION
}
"""
count = cp.RawKernel(CODE, "count")


def solve(a, bins):
    # BEGIN SOLUTION: launch the kernel. A thread may take more than one element.
    blocks = min((a.size + THREADS - 1) // THREADS, 1024)
    count((blocks,), (THREADS,), (a, bins, cp.int32(a.size)))
    # END SOLUTION
