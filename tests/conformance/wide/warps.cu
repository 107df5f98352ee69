// Warp-level primitives and barriers.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)
#define ALL 0xffffffffu
#define LANE (threadIdx.x % 32)

KERNEL shuffle_widths(const int* a, int4* out) {
  int v = a[GID];
  out[GID] = make_int4(__shfl_sync(ALL, v, 11, 8), __shfl_up_sync(ALL, v, 3, 16), __shfl_down_sync(ALL, v, 2, 4),
                       __shfl_xor_sync(ALL, v, 9, 8) + 1000 * __shfl_sync(ALL, v, v));
}
KERNEL shuffle_64_bit_scan(const double* a, double* sums, long long* rotated) {
  double v = a[GID];
  for (int d = 1; d < 32; d *= 2) {
    double below = __shfl_up_sync(ALL, v, d);
    if (LANE >= d) v += below;
  }
  sums[GID] = v;
  rotated[GID] = __shfl_sync(ALL, (long long)v << 30 | LANE, LANE + 1);
}
KERNEL shuffle_under_ballot(const int* a, int* out, int n) {
  unsigned members = __ballot_sync(ALL, GID < n && a[GID] % 3 != 0);
  if (members >> LANE & 1) out[GID] = __shfl_sync(members, a[GID], __ffs(members) - 1) + __popc(members);
}
KERNEL shuffle_in_both_arms(const int* a, int* odd, int* even) {
  int v = a[GID];
  if (LANE % 2) odd[GID] = __shfl_xor_sync(ALL, 3 * v, 1);
  else even[GID / 2] = __shfl_xor_sync(ALL, v + 7, 1) / (v + 1);
}
KERNEL votes_by_half_warp(const int* a, unsigned* out) {
  unsigned half = LANE < 16 ? 0x0000ffffu : 0xffff0000u;
  int v = a[GID];
  out[GID] = (__ballot_sync(half, v > 20) & half) ^
             (__all_sync(half, v > 0) + 2 * __any_sync(half, v == 5) + 4 * __uni_sync(half, v < 31));
}
KERNEL match_aggregated_histogram(const int* keys, int* bins, unsigned* peers_seen) {
  int key = keys[GID], all_same;
  unsigned peers = __match_any_sync(ALL, key);
  if (LANE == __ffs(peers) - 1) atomicAdd(&bins[key], __popc(peers));
  __match_all_sync(ALL, (long long)(GID / 48) << 33, &all_same);
  peers_seen[GID] = (peers ^ __match_any_sync(ALL, (long long)(key % 3) << 40)) + all_same;
}
KERNEL active_mask_counter(const int* a, int* count) {
  if (a[GID] > 4) {
    unsigned together = __activemask();
    if (LANE == __ffs(together) - 1) atomicAdd(count, __popc(together));
  }
}
KERNEL redux_operations(const int* a, int4* out) {
  int v = a[GID] - 500;
  unsigned quarter = 0xffu << (LANE & 24), u = v;
  out[GID] = make_int4(__reduce_add_sync(ALL, v), __reduce_min_sync(ALL, v) + __reduce_max_sync(ALL, u),
                       __reduce_and_sync(quarter, u) ^ __reduce_or_sync(quarter, u), __reduce_xor_sync(ALL, u));
}
KERNEL counting_barriers(const int* a, int* out) {
  int v = a[GID];
  int above = __syncthreads_count(v > 100), all_positive = __syncthreads_and(v > 0);
  out[GID] = above + 1000 * !!all_positive + 2000 * !!__syncthreads_or(v == 77);
}
KERNEL sort_until_settled(const int* a, int* out) {
  __shared__ int s[96];
  int t = threadIdx.x;
  bool moved;
  s[t] = a[GID];
  do {
    moved = false;
    for (int phase = 0; phase < 2; phase++) {
      __syncthreads();
      if (t % 2 == phase && t < 95 && s[t] > s[t + 1]) {
        int larger = s[t];
        s[t] = s[t + 1], s[t + 1] = larger, moved = true;
      }
    }
  } while (__syncthreads_or(moved));
  out[GID] = s[t];
}
KERNEL named_barrier_per_team(const int* a, int* out) {
  __shared__ int s[128];
  int t = threadIdx.x, v = a[GID];
  if (t < 64) {
    s[t] = v;
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[GID] = s[63 - t];
  } else {
    for (int round = 0; round < 3; round++) {
      s[t] = v;
      asm volatile("bar.sync 2, 64;" ::: "memory");
      v += s[64 + (t + 33) % 64];
      asm volatile("bar.sync 2, 64;" ::: "memory");
    }
    out[GID] = v;
  }
}
KERNEL producer_and_consumer(const int* a, int* out, int rounds) {
  __shared__ int buffer[32];
  int total = 0;
  for (int round = 0; round < rounds; round++) {
    if (threadIdx.x < 32) {
      if (round > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      buffer[LANE] = a[(blockIdx.x * rounds + round) * 32 + LANE];
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      total = 2 * total + buffer[31 - LANE];
      if (round < rounds - 1) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  out[GID] = total;
}
KERNEL syncwarp_partial_masks(const int* a, int* out) {
  __shared__ int s[128];
  int t = threadIdx.x;
  if (LANE < 12) {
    s[t] = a[GID];
    __syncwarp(0x00000fffu);
    out[GID] = s[t - LANE + 11 - LANE];
  } else if (LANE >= 16) {
    s[t] = -a[GID];
    __syncwarp(0xffff0000u);
    out[GID] = 3 * s[t ^ 5];
  }
}
KERNEL syncwarp_in_both_arms(const int* a, int* out) {
  __shared__ int s[128];
  int t = threadIdx.x;
  if (t % 2) {
    s[t] = a[GID];
    __syncwarp();
    out[GID] = s[t - 1] + 1;
  } else {
    s[t] = t * t;
    __syncwarp();
    atomicAdd(&out[GID], s[t + 1]);
  }
}
KERNEL ragged_block_lanes(const int* a, int* out) {
  int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  int size = blockDim.x * blockDim.y * blockDim.z, i = blockIdx.x * size + t;
  unsigned lane, below, members = size - t / 32 * 32 >= 32 ? ALL : (1u << size % 32) - 1;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
  out[i] = 100 * lane + __popc(__ballot_sync(members, a[i] & 1) & below) + 10000 * warpSize;
}
