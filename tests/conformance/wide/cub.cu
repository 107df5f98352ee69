// CUB collectives.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

struct Larger {
  __device__ double operator()(double x, double y) const { return x > y ? x : y; }
};
KERNEL cub_warp_reduce(const float* a, float* sums) {
  using Reduce = cub::WarpReduce<float>;
  __shared__ Reduce::TempStorage storage[4];
  float sum = Reduce(storage[threadIdx.x / 32]).Sum(a[GID]);
  if (threadIdx.x % 32 == 0) sums[GID / 32] = sum;
}
KERNEL cub_warp_scan(const int* a, int* out) {
  using Scan = cub::WarpScan<int, 16>;
  __shared__ Scan::TempStorage storage[8];
  int before, total;
  Scan(storage[threadIdx.x / 16]).ExclusiveSum(a[GID], before, total);
  out[GID] = 1000 * total + before;
}
KERNEL cub_block_reduce(const double* a, double* tops, int valid) {
  using Reduce = cub::BlockReduce<double, 128>;
  __shared__ Reduce::TempStorage storage;
  double top = Reduce(storage).Reduce(a[GID], Larger(), valid);
  if (threadIdx.x == 0) tops[blockIdx.x] = top;
}
KERNEL cub_block_reduce_raking(const int* a, int* sums) {
  using Reduce = cub::BlockReduce<int, 128, cub::BLOCK_REDUCE_RAKING>;
  __shared__ Reduce::TempStorage storage;
  int sum = Reduce(storage).Sum(a[GID]);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
KERNEL cub_load_scan_store(const int* a, int* out) {
  using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, 128>;
  using Store = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union { Load::TempStorage load; Scan::TempStorage scan; Store::TempStorage store; } storage;
  int items[4];
  Load(storage.load).Load(a + blockIdx.x * 512, items);
  __syncthreads();
  Scan(storage.scan).InclusiveSum(items, items);
  __syncthreads();
  Store(storage.store).Store(out + blockIdx.x * 512, items);
}
KERNEL cub_radix_sort_pairs(const float* a, float* sorted, int* origins) {
  using Sort = cub::BlockRadixSort<float, 128, 2, int>;
  __shared__ Sort::TempStorage storage;
  int places[2] = {int(2 * GID), int(2 * GID + 1)};
  float keys[2] = {a[places[0]] - 500, a[places[1]] - 500};
  Sort(storage).Sort(keys, places);
  for (int k = 0; k < 2; k++) sorted[2 * GID + k] = keys[k], origins[2 * GID + k] = places[k];
}
