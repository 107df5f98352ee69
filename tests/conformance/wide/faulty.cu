// Each kernel has one planted fault. A line that takes part in it is marked FAULT. Never run these on a GPU.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)
#define ALL 0xffffffffu

KERNEL guard_off_by_one(const float* a, float* out, int n) {
  if (GID <= n) out[GID] = a[GID];  // FAULT
}
KERNEL negative_global_index(const float* a, float* out) {
  int i = GID;
  out[i] = a[i] - a[i - 1];  // FAULT
}
KERNEL negative_shared_index(const float* a, float* out) {
  __shared__ float before[64], s[64];
  int t = threadIdx.x;
  before[t] = s[t] = a[GID];
  __syncthreads();
  out[GID] = before[63 - t] + s[t - 1];  // FAULT
}
KERNEL dynamic_shared_too_small(const double* a, double* out) {
  extern __shared__ double pool[];
  pool[threadIdx.x] = a[GID];  // FAULT
  __syncthreads();
  out[GID] = pool[threadIdx.x ^ 1];  // FAULT
}
KERNEL local_overrun(const int* a, int* out) {
  int counts[8] = {};
  for (int k = 0; k < 4; k++) counts[a[4 * GID + k]]++;  // FAULT
  out[GID] = counts[threadIdx.x % 8];
}
__constant__ float WEIGHTS[5] = {1, 2, 3, 2, 1};
KERNEL constant_overrun(const int* a, float* out) {
  out[GID] = WEIGHTS[a[GID]];  // FAULT
}
__device__ int tallies[16];
KERNEL device_array_overrun(const int* a) {
  atomicAdd(&tallies[a[GID]], 1);  // FAULT
}
KERNEL vector_straddles_end(const float4* a, float* out, int n) {
  if (4 * GID >= n) return;
  float4 v = a[GID];  // FAULT
  out[GID] = v.x + v.y + v.z + v.w;
}
KERNEL signed_byte_as_index(const signed char* text, int* bins) {
  atomicAdd(&bins[text[GID]], 1);  // FAULT
}
__device__ __noinline__ int element(const int* p, int i) {
  return p[i];  // FAULT
}
KERNEL generic_pointer_overrun(const int* a, int* out) {
  __shared__ int s[64];
  s[threadIdx.x] = a[GID];
  __syncthreads();
  out[GID] = element(blockIdx.x ? s : a, threadIdx.x + 1);  // FAULT
}

KERNEL last_block_without_fence(const int* a, int* partials, unsigned* done, int* total) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = a[GID];  // FAULT
    is_last = atomicAdd(done, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, partials[threadIdx.x]);  // FAULT
}
KERNEL block_barrier_across_blocks(const int* a, int* staged, int* out) {
  staged[GID] = a[GID] + 1;  // FAULT
  __syncthreads();
  out[GID] = staged[gridDim.x * blockDim.x - 1 - GID];  // FAULT
}
KERNEL no_barrier_after_atomics(const int* a, int* bins) {
  __shared__ int s[64];
  s[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&s[a[GID]], 1);  // FAULT
  atomicAdd(&bins[threadIdx.x], s[threadIdx.x]);  // FAULT
}
KERNEL no_syncwarp_between_steps(const int* a, int* out) {
  __shared__ int s[32];
  int t = threadIdx.x;
  s[t] = a[GID];
  __syncwarp();
  int neighbour = s[t ^ 1];  // FAULT
  s[t] = neighbour + t;  // FAULT
  __syncwarp();
  out[GID] = s[31 - t];
}
KERNEL syncwarp_across_warps(const int* a, int* out) {
  __shared__ int s[64];
  s[threadIdx.x] = a[GID];  // FAULT
  __syncwarp();
  out[GID] = s[threadIdx.x ^ 32];  // FAULT
}
KERNEL syncwarp_covers_half(const int* a, int* out) {
  __shared__ int s[32];
  s[threadIdx.x] = a[GID];  // FAULT
  __syncwarp(threadIdx.x < 16 ? 0x0000ffffu : 0xffff0000u);
  out[GID] = s[threadIdx.x ^ 16];  // FAULT
}
KERNEL two_threads_one_byte(unsigned char* out) {
  out[GID / 2] = threadIdx.x;  // FAULT
}
KERNEL byte_store_under_word_load(const int* a, unsigned* out) {
  __shared__ unsigned words[16];
  if (threadIdx.x < 16) words[threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x < 32) ((unsigned char*)words)[2 * threadIdx.x + 1] = a[GID] + 1;  // FAULT
  else out[GID] = words[threadIdx.x % 16];  // FAULT
}
KERNEL bitmap_without_atomics(const int* a, unsigned* bitmap) {
  if (a[GID] & 1) bitmap[GID / 32] |= 1u << GID % 32;  // FAULT
}
KERNEL reset_races_with_atomics(const int* a, int* total) {
  if (GID == 0) *total = 0;  // FAULT
  __syncthreads();
  atomicAdd(total, a[GID]);  // FAULT
}
KERNEL lock_without_fences(const int* a, int* lock, int* total) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1)) {}
  *total += a[GID] + 1;  // FAULT
  atomicExch(lock, 0);
}

KERNEL unset_upper_half(const float* a, float* out, int n) {
  __shared__ float s[64];
  int t = threadIdx.x;
  if (t < n) s[t] = a[t];
  for (int d = 32; d; d /= 2) {
    __syncthreads();
    if (t < d) s[t] += s[t + d];  // FAULT
  }
  if (t == 0) *out = s[0];  // FAULT
}
KERNEL unset_local_element(const int* a, int* out, int filled) {
  int own[16];
  for (int k = 0; k < filled; k++) own[k] = a[GID] + k;
  out[GID] = own[threadIdx.x % 16];  // FAULT
}
KERNEL unset_atomic_total(const int* a, int* total) {
  atomicAdd(total, a[GID]);  // FAULT
}
KERNEL unset_decides_branch(const int* flags, int* out) {
  if (flags[GID] > 0) out[GID] = 1;  // FAULT
}

KERNEL misaligned_vector(const float* a, float* out) {
  float4 v = *(const float4*)(a + 4 * GID + 1);  // FAULT
  out[GID] = v.x + v.y + v.z + v.w;
}
KERNEL misaligned_carving(const int* a, double* out, int counters) {
  extern __shared__ int words[];
  double* sums = (double*)(words + counters);
  sums[threadIdx.x] = a[GID];  // FAULT
  __syncthreads();
  out[GID] = sums[threadIdx.x ^ 1];  // FAULT
}
KERNEL misaligned_word_store(unsigned char* stream) {
  *(unsigned*)(stream + 6 * GID) = GID;  // FAULT
}

KERNEL barrier_in_branch(const int* a, int* out) {
  __shared__ int s[64];
  int t = threadIdx.x, v = a[GID];
  if (t < 40) {
    s[t] = v;
    __syncthreads();  // FAULT
    v += s[39 - t];
  }
  out[GID] = v;
}
KERNEL different_barrier_per_arm(const int* a, int* out) {
  __shared__ int s[64];
  int t = threadIdx.x;
  if (t < 32) {
    s[t] = a[GID];
    __syncthreads();  // FAULT
    out[GID] = s[t + 32];
  } else {
    s[t] = t;
    __syncthreads();  // FAULT
    atomicAdd(&out[GID], s[t - 32]);
  }
}
KERNEL barrier_in_uneven_loop(const int* a, int* out, int n) {
  __shared__ int s[64];
  int total = 0;
  for (int i = threadIdx.x; i < n; i += 64) {
    s[threadIdx.x] = a[i];
    __syncthreads();  // FAULT
    total += s[0];
    __syncthreads();  // FAULT
  }
  out[threadIdx.x] = total;
}

KERNEL mask_omits_caller(const int* a, int* out) {
  out[GID] = __shfl_sync(0x0000ffffu, a[GID], 0);  // FAULT
}
KERNEL ballot_mask_omits_caller(const int* a, unsigned* out) {
  out[GID] = __ballot_sync(0xfffffffeu, a[GID] > 3);  // FAULT
}
KERNEL syncwarp_mask_omits_caller(const int* a, int* out) {
  int v = a[GID];
  __syncwarp(0x7fffffffu);  // FAULT
  out[GID] = v;
}

KERNEL flag_never_set(volatile int* flag, int* out) {
  while (*flag == 0) {}  // FAULT
  out[GID] = 1;
}
KERNEL lock_never_released(int* lock, int* out) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1)) {}  // FAULT
  out[blockIdx.x] = 1;
}
KERNEL crossed_named_barriers(int* out) {
  if (threadIdx.x < 32) asm volatile("bar.sync 1, 64;" ::: "memory");  // FAULT
  else asm volatile("bar.sync 2, 64;" ::: "memory");  // FAULT
  out[GID] = 1;
}

KERNEL failing_assert(const int* a, int* out) {
  assert(a[GID] < 7);  // FAULT
  out[GID] = a[GID];
}
