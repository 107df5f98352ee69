// The two functions of NVIDIA's device runtime that Numba's grid.sync() calls.
// A cooperative launch leaves the address of zeroed scratch memory in two environment registers.
extern "C" __device__ unsigned long long cudaCGGetIntrinsicHandle(cudaCGScope scope) {
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
  return (unsigned long long)high << 32 | low;
}

extern "C" __device__ cudaError_t cudaCGSynchronize(unsigned long long handle, unsigned flags) {
  unsigned long long* arrivals = (unsigned long long*)handle;
  asm volatile("barrier.sync 0;" ::: "memory");
  if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) {
    unsigned long long blocks = (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
    __threadfence();
    unsigned long long everyone = (atomicAdd(arrivals, 1) / blocks + 1) * blocks;
    while (atomicAdd(arrivals, 0) < everyone) {}
  }
  asm volatile("barrier.sync 0;" ::: "memory");
  return cudaSuccess;
}
