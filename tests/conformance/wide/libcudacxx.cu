// libcu++ atomics and value types.
#include <cuda/atomic>
#include <cuda/std/array>
#include <cuda/std/complex>
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)
template <class T> using DeviceAtomic = cuda::atomic_ref<T, cuda::thread_scope_device>;

KERNEL atomic_ref_operations(const int* a, int* cells, float* sum, unsigned long long* bits) {
  int v = a[GID];
  DeviceAtomic<int>(cells[v % 8]).fetch_add(v, cuda::memory_order_relaxed);
  DeviceAtomic<int>(cells[8]).fetch_max(v);
  DeviceAtomic<float>(*sum).fetch_add(v % 4, cuda::memory_order_relaxed);
  cuda::atomic_ref<unsigned long long>(*bits).fetch_or(1ULL << v % 45);
}
KERNEL atomic_ref_in_shared(const int* a, unsigned* products) {
  __shared__ unsigned product;
  if (threadIdx.x == 0) product = 1;
  __syncthreads();
  cuda::atomic_ref<unsigned, cuda::thread_scope_block> cell(product);
  unsigned seen = cell.load(cuda::memory_order_relaxed), factor = 2 * a[GID] + 1;
  while (!cell.compare_exchange_weak(seen, seen * factor)) {}
  __syncthreads();
  if (threadIdx.x == 0) products[blockIdx.x] = product;
}
// Turns come from a ticket, so a block only ever waits for one that has started.
KERNEL release_acquire_chain(const int* a, int* running, int* ticket, int* turn) {
  __shared__ int place;
  if (threadIdx.x == 0) {
    place = DeviceAtomic<int>(*ticket).fetch_add(1, cuda::memory_order_relaxed);
    while (DeviceAtomic<int>(*turn).load(cuda::memory_order_acquire) != place) {}
  }
  __syncthreads();
  int i = place * blockDim.x + threadIdx.x;
  running[i] = a[i] + (place ? running[i - blockDim.x] : 0);
  __syncthreads();
  if (threadIdx.x == 0) DeviceAtomic<int>(*turn).store(place + 1, cuda::memory_order_release);
}
KERNEL complex_polynomial(const cuda::std::complex<float>* points, cuda::std::complex<float>* out) {
  cuda::std::array<float, 4> coefficients = {2, -3, 1, 5};
  cuda::std::complex<float> value = 0;
  for (float coefficient : coefficients) value = value * points[GID] + coefficient;
  out[GID] = value;
}
