// Shared-memory probes, one warp each. A probe fills the array, makes the loads and then the stores under
// test, and copies the array out. Filling and copying cost 32 wavefronts each, with no conflict.
#define KERNEL extern "C" __global__ void
typedef unsigned long long Lanes;
const int WORDS = 1024, IDLE = 255;

__device__ __forceinline__ void fill(volatile unsigned* words) {
  for (int k = 0; k < WORDS / 32; k++) words[32 * k + threadIdx.x] = (32 * k + threadIdx.x) * 0x01030507u;
  __syncthreads();
}
__device__ __forceinline__ void copy_out(volatile unsigned* words, unsigned* out) {
  __syncthreads();
  for (int k = 0; k < WORDS / 32; k++) out[32 * k + threadIdx.x] = words[32 * k + threadIdx.x];
}

__device__ uint4 flipped(uint4 v) { return make_uint4(~v.x, ~v.y, ~v.z, ~v.w); }
template <class T> __device__ T flipped(T v) { return ~v; }

// Byte k of the four Lanes words names lane k's element. Lanes that share one store the same value.
template <class T> __device__ void one_access(unsigned* out, Lanes a, Lanes b, Lanes c, Lanes d, int scale) {
  __shared__ __align__(16) unsigned words[WORDS];
  int lane = threadIdx.x, element = (lane < 8 ? a : lane < 16 ? b : lane < 24 ? c : d) >> lane % 8 * 8 & 255;
  T* cell = reinterpret_cast<T*>(words) + element * scale;
  T v = {};
  fill(words);
  if (element != IDLE) v = *cell;
  __syncthreads();
  if (element != IDLE) *cell = flipped(v);
  copy_out(words, out);
}
#define ONE_ACCESS(name, T) \
  KERNEL name(unsigned* out, Lanes a, Lanes b, Lanes c, Lanes d, int scale) { one_access<T>(out, a, b, c, d, scale); }
ONE_ACCESS(access_1, unsigned char)
ONE_ACCESS(access_2, unsigned short)
ONE_ACCESS(access_8, unsigned long long)
ONE_ACCESS(access_16, uint4)

// Scalar accesses at neighbouring offsets, which the compiler may merge into wide ones.
template <class T, int... OFFSETS> __device__ __forceinline__ void scalars(T* s, int base, unsigned* out) {
  fill((unsigned*)s);
  unsigned sum = 0;
  ((sum = 3 * sum + s[base + OFFSETS]), ...);
  __syncthreads();
  ((s[base + OFFSETS] = sum + OFFSETS), ..., void());
  copy_out((unsigned*)s, out);
}
#define SCALARS(name, T, base, ...)                                                 \
  KERNEL name(unsigned* out, int zero) {                                            \
    __shared__ __align__(sizeof(T) < 4 ? 4 : sizeof(T)) T s[4 * WORDS / sizeof(T)]; \
    int t = threadIdx.x;                                                            \
    scalars<T, __VA_ARGS__>(s, base, out);                                          \
  }
SCALARS(merge_2t_0to1, unsigned, 2 * t, 0, 1)
SCALARS(merge_2t_1to2, unsigned, 2 * t, 1, 2)
SCALARS(merge_3t_0to2, unsigned, 3 * t, 0, 1, 2)
SCALARS(merge_4t_0to1, unsigned, 4 * t, 0, 1)
SCALARS(merge_4t_0to2, unsigned, 4 * t, 0, 1, 2)
SCALARS(merge_4t_0to3, unsigned, 4 * t, 0, 1, 2, 3)
SCALARS(merge_4t_1to2, unsigned, 4 * t, 1, 2)
SCALARS(merge_4t_1to3, unsigned, 4 * t, 1, 2, 3)
SCALARS(merge_4t_0_and_2, unsigned, 4 * t, 0, 2)
SCALARS(merge_4t_0_and_3, unsigned, 4 * t, 0, 3)
SCALARS(merge_4t_0_1_3, unsigned, 4 * t, 0, 1, 3)
SCALARS(merge_4t_1to4, unsigned, 4 * t, 1, 2, 3, 4)
SCALARS(merge_4t_shuffled, unsigned, 4 * t, 2, 0, 3, 1)
SCALARS(merge_6t_0to5, unsigned, 6 * t, 0, 1, 2, 3, 4, 5)
SCALARS(merge_8t_0to7, unsigned, 8 * t, 0, 1, 2, 3, 4, 5, 6, 7)
SCALARS(merge_unknown_offset, unsigned, 4 * t + zero, 0, 1, 2, 3)
SCALARS(merge_unknown_multiple, unsigned, 4 * (t + zero), 0, 1, 2, 3)
SCALARS(merge_volatile, volatile unsigned, 4 * t, 0, 1, 2, 3)
SCALARS(merge_longs_2t, unsigned long long, 2 * t, 0, 1)
SCALARS(merge_shorts_4t, unsigned short, 4 * t, 0, 1, 2, 3)
SCALARS(merge_bytes_8t, unsigned char, 8 * t, 0, 1, 2, 3, 4, 5, 6, 7)

KERNEL merge_dynamic(unsigned* out, int zero) {
  extern __shared__ unsigned pool[];
  scalars<unsigned, 0, 1, 2, 3>(pool, 4 * threadIdx.x, out);
}
// The array follows a single word, so its own alignment is only what the layout gives it.
KERNEL merge_after_one_word(unsigned* out, int zero) {
  __shared__ volatile unsigned word;
  __shared__ unsigned s[WORDS];
  if (zero) word = 1;
  scalars<unsigned, 0, 1, 2, 3>(s, 4 * threadIdx.x, out);
}
