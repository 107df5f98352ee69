// Atomics and fences. No result depends on the order in which threads arrive.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL atomics_32_bit(const int* a, int* signed_cells, unsigned* cells) {
  int v = a[GID] - 500;
  atomicSub(&signed_cells[0], v);
  atomicMin(&signed_cells[1], v);
  atomicMax(&signed_cells[2], v);
  atomicOr(&cells[0], 1u << (v & 15));
  atomicXor(&cells[1], v * 2654435761u);
  atomicAnd(&cells[2], ~(1u << (v & 7)));
  atomicInc(&cells[3], 99);
  atomicDec(&cells[4], 76);
  atomicMax(&cells[5], (unsigned)v);
}
KERNEL atomics_64_bit(const int* a, unsigned long long* cells, long long* extremes, double* sums) {
  long long v = (a[GID] - 500) * 10000000019LL;
  atomicAdd(&cells[0], (unsigned long long)v);
  atomicXor(&cells[1], (unsigned long long)v);
  atomicOr(&cells[2], 1ULL << (a[GID] % 50));
  atomicMin(&extremes[0], v);
  atomicMax(&extremes[1], v);
  atomicAdd(&sums[a[GID] % 16], a[GID] * 0.125);
}
KERNEL atomics_in_shared(const int* a, double* out) {
  __shared__ float single;
  __shared__ double twice;
  __shared__ unsigned long long wide;
  __shared__ int lowest, bits;
  if (threadIdx.x == 0) single = twice = wide = bits = 0, lowest = 1 << 30;
  __syncthreads();
  int v = a[GID];
  atomicAdd(&single, v);
  atomicAdd(&twice, v * 0.5);
  atomicAdd(&wide, (unsigned long long)v << 24);
  atomicMin(&lowest, v);
  atomicXor_block(&bits, v);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = single + twice + wide + lowest + bits;
}
// Whatever the order, each value is handed back once, except the one left in the cell, which is taken last.
KERNEL exchange_conserves_values(const int* a, int* totals) {
  __shared__ int cell;
  if (threadIdx.x == 0) cell = 0;
  __syncthreads();
  atomicAdd_system(&totals[blockIdx.x], atomicExch(&cell, a[GID]));
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&totals[blockIdx.x], cell);
}
KERNEL float_max_by_cas(const float* a, float* top) {
  int* cell = (int*)&top[threadIdx.x % 4];
  int seen = *cell, expected;
  do {
    expected = seen;
    seen = atomicCAS(cell, expected, __float_as_int(fmaxf(a[GID], __int_as_float(expected))));
  } while (seen != expected);
}
KERNEL short_add_by_cas(const int* keys, unsigned short* counts) {
  unsigned short seen = 0, expected;
  do {
    expected = seen;
    seen = atomicCAS(&counts[keys[GID]], expected, (unsigned short)(expected + 3));
  } while (seen != expected);
}
KERNEL test_then_atomic_max(const int* a, int* top) {
  if (a[GID] > *top) atomicMax(top, a[GID]);
}
KERNEL hash_set_count(const int* keys, int* distinct) {
  __shared__ int slots[512];
  slots[threadIdx.x] = slots[threadIdx.x + 256] = -1;
  __syncthreads();
  int key = keys[GID], previous;
  for (unsigned slot = key * 2654435761u >> 23;; slot = (slot + 1) % 512) {
    previous = atomicCAS(&slots[slot], -1, key);
    if (previous == -1 || previous == key) break;
  }
  if (previous == -1) atomicAdd(&distinct[blockIdx.x], 1);
}
KERNEL queue_then_sum(const int* a, int* totals) {
  __shared__ int queue[256], length;
  if (threadIdx.x == 0) length = 0;
  __syncthreads();
  if (a[GID] % 3 == 0) queue[atomicAdd(&length, 1)] = a[GID];
  __syncthreads();
  if (threadIdx.x < length) atomicAdd(&totals[blockIdx.x], queue[threadIdx.x]);
}
KERNEL persistent_blocks(const int* a, int* out, int* next_chunk, int chunks) {
  __shared__ int chunk;
  while (true) {
    if (threadIdx.x == 0) chunk = atomicAdd(next_chunk, 1);
    __syncthreads();
    int mine = chunk;
    __syncthreads();
    if (mine >= chunks) return;
    out[mine * blockDim.x + threadIdx.x] = 3 * a[mine * blockDim.x + threadIdx.x];
  }
}
__device__ unsigned blocks_done = 0;
KERNEL last_block_sums(const int* a, volatile int* partials, int* total) {
  __shared__ int block_sum;
  __shared__ bool is_last;
  if (threadIdx.x == 0) block_sum = 0;
  __syncthreads();
  atomicAdd(&block_sum, a[GID]);
  __syncthreads();
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = block_sum;
    __threadfence();
    // The counter wraps to zero, ready for the next launch.
    is_last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, partials[threadIdx.x]);
}
// Launched with so few blocks that all are resident together.
KERNEL chained_scan(const int* a, int* out, volatile int* carries, volatile int* ready) {
  __shared__ int sums[64], carry;
  int t = threadIdx.x, b = blockIdx.x, v = a[GID];
  for (int d = 1; d < 64; d *= 2) {
    sums[t] = v;
    __syncthreads();
    if (t >= d) v += sums[t - d];
    __syncthreads();
  }
  if (t == 63) {
    while (b > 0 && !ready[b - 1]) {}
    __threadfence();
    carry = b > 0 ? carries[b - 1] : 0;
    carries[b] = carry + v;
    __threadfence();
    ready[b] = 1;
  }
  __syncthreads();
  out[GID] = carry + v;
}
// Lanes of one warp compete, which needs independent thread scheduling (compute capability 7.0 on).
KERNEL spin_lock_every_thread(const int* a, int* lock, volatile int* total) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *total = *total + a[GID];
  __threadfence();
  atomicExch(lock, 0);
}
KERNEL spin_lock_per_block(const int* a, int* lock, int* totals) {
  if (threadIdx.x == 0) {
    while (atomicExch(lock, 1)) __nanosleep(50);
    __threadfence();
  }
  __syncthreads();
  totals[threadIdx.x] += a[GID];
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) atomicExch(lock, 0);
}
KERNEL flag_between_warps(const int* a, int* out) {
  __shared__ volatile int message[32], ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  // The first warp waits for the second, so running warps in order to their end would hang.
  if (threadIdx.x >= 32) {
    message[threadIdx.x - 32] = a[GID];
    __threadfence_block();
    __syncwarp();
    if (threadIdx.x == 32) ready = 1;
  } else {
    while (!ready) {}
    __threadfence_block();
    out[GID] = message[31 - threadIdx.x];
  }
}
