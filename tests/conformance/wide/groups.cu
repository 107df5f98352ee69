// Cooperative groups within one block.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)
namespace cg = cooperative_groups;

KERNEL cg_small_tiles(const int* a, int* out) {
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  int v = a[GID];
  for (int d = tile.size() / 2; d; d /= 2) v += tile.shfl_xor(v, d);
  out[GID] = v + 1000 * tile.ballot(a[GID] & 1) + 1000000 * tile.meta_group_rank();
}
KERNEL cg_reduce_and_scan(const int* a, int* tops, float* sums, int* prefixes) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  tops[GID] = cg::reduce(warp, a[GID], cg::greater<int>());
  sums[GID] = cg::reduce(cg::tiled_partition<16>(warp), (float)a[GID], cg::plus<float>());
  prefixes[GID] = cg::inclusive_scan(warp, a[GID]);
}
__device__ int group_sum(cg::thread_group group, int* cells, int v) {
  int rank = group.thread_rank();
  for (int d = group.size() / 2; d; d /= 2) {
    cells[rank] = v;
    group.sync();
    if (rank < d) v += cells[rank + d];
    group.sync();
  }
  return v;
}
KERNEL cg_generic_group(const int* a, int* tile_sums, int* block_sums) {
  __shared__ int cells[128];
  cg::thread_block block = cg::this_thread_block();
  int whole = group_sum(block, cells, a[GID]);
  int part = group_sum(cg::tiled_partition(block, 16), cells + threadIdx.x / 16 * 16, a[GID]);
  if (threadIdx.x % 16 == 0) tile_sums[GID / 16] = part;
  if (threadIdx.x == 0) block_sums[blockIdx.x] = whole;
}
KERNEL cg_coalesced_total(const int* a, int* total) {
  if (a[GID] % 3 == 0) {
    auto active = cg::coalesced_threads();
    int sum = cg::reduce(active, a[GID], cg::plus<int>());
    if (active.thread_rank() == 0) atomicAdd(total, sum);
  }
}
KERNEL cg_labeled_partition(const int* a, int* out) {
  auto same = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), a[GID] % 4);
  out[GID] = same.thread_rank() + 100 * same.size() + 10000 * same.shfl(a[GID], 0);
}
