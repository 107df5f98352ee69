// Address spaces, vector accesses and narrow stores.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL rgba_to_grey(const uchar4* pixels, unsigned char* grey, int width, int height) {
  int x = GID, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  uchar4 p = pixels[y * width + x];
  grey[y * width + x] = (77 * p.x + 150 * p.y + 29 * p.z) >> 8;
}
KERNEL vector_widths(const short2* a, const short4* b, const double2* c, char2* d, longlong2* e, int2* f) {
  short2 pair = a[GID];
  short4 quad = b[GID];
  double2 wide = c[GID];
  d[GID] = make_char2(pair.y, -pair.x);
  e[GID] = make_longlong2(wide.x * quad.w, wide.y - quad.x);
  f[GID] = make_int2(quad.y * pair.x, quad.z);
}
KERNEL vector_body_scalar_tail(const int* __restrict__ a, int* __restrict__ out, int n) {
  for (int i = GID; i < n / 4; i += gridDim.x * blockDim.x) {
    int4 v = reinterpret_cast<const int4*>(a)[i];
    reinterpret_cast<int4*>(out)[i] = make_int4(v.x + 1, v.y + 1, v.z + 1, v.w + 1);
  }
  int tail = n / 4 * 4 + GID;
  if (tail < n) out[tail] = a[tail] + 1;
}
KERNEL cache_hints(const float* a, const int2* b, float* out) {
  int2 pair = __ldg(&b[GID]);
  __stcs(&out[GID], __ldcg(&a[GID]) + __ldcs(&a[GID ^ 37]) + pair.x * pair.y);
}
__device__ __noinline__ int sum_four(const int* p, int step) { return p[0] + p[step] + p[2 * step] + p[3 * step]; }
KERNEL generic_shared_or_global(const int* a, int* out) {
  __shared__ int doubled[256];
  doubled[threadIdx.x] = 2 * a[GID];
  __syncthreads();
  const int* source = (threadIdx.x / 32 + blockIdx.x) % 2 ? doubled : a;
  out[GID] = sum_four(source + threadIdx.x % 64, 64) + 1000 * __isShared(source);
}
KERNEL generic_three_spaces(const int* a, int* out, int step) {
  __shared__ int staged[256];
  int own[8];
  for (int k = 0; k < 8; k++) own[k] = a[GID] + k;
  staged[threadIdx.x] = -a[GID];
  __syncthreads();
  int lane_kind = threadIdx.x % 3;
  out[GID] = sum_four(lane_kind == 0 ? own : lane_kind == 1 ? staged + threadIdx.x / 2 : a + threadIdx.x, step);
}
KERNEL median_of_nine(const unsigned char* image, unsigned char* out, int width, int height) {
  int x = GID, y = blockIdx.y * blockDim.y + threadIdx.y, count = 0;
  if (x >= width || y >= height) return;
  unsigned char window[9];
  for (int row = max(y - 1, 0); row <= min(y + 1, height - 1); row++)
    for (int column = max(x - 1, 0); column <= min(x + 1, width - 1); column++) {
      unsigned char v = image[row * width + column];
      int slot = count++;
      for (; slot > 0 && window[slot - 1] > v; slot--) window[slot] = window[slot - 1];
      window[slot] = v;
    }
  out[y * width + x] = window[count / 2];
}
struct Band { short limit; signed char sign; double gain; };
__constant__ Band BANDS[4] = {{10, -1, 0.5}, {100, 1, 1.25}, {500, -1, 2}, {1000, 1, -8}};
__constant__ char DIGITS[] = "0123456789abcdef";
KERNEL constant_structs(const int* a, double* out, char* text) {
  int band = 0;
  while (a[GID] >= BANDS[band].limit) band++;
  out[GID] = BANDS[band].sign * BANDS[band].gain * a[GID];
  text[GID] = DIGITS[a[GID] & 15];
}
__device__ int PRIMES[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ int SQUARES[8] = {0, 1, 4, 9, 16, 25, 36, 49};
__device__ int* TABLES[2] = {PRIMES, SQUARES};
__device__ float scratch[4096];
KERNEL device_variables(const int* a, float* out) {
  scratch[GID] = TABLES[threadIdx.x & 1][a[GID]] + PRIMES[blockIdx.x & 7];
  __syncthreads();
  out[GID] = scratch[GID ^ 255];
}
KERNEL carved_dynamic_shared(const int* a, double* out) {
  extern __shared__ double pool[];
  __shared__ int first;
  double* halves = pool;
  int* squares = (int*)(halves + blockDim.x);
  short* negatives = (short*)(squares + blockDim.x);
  bool* odd = (bool*)(negatives + blockDim.x);
  int t = threadIdx.x, v = a[GID], mirror = blockDim.x - 1 - t;
  halves[t] = v / 2.0, squares[t] = v * v, negatives[t] = -v, odd[t] = v & 1;
  if (t == 0) first = v;
  __syncthreads();
  out[GID] = halves[mirror] + squares[t ^ 1] + (odd[mirror] ? negatives[t ^ 2] : first);
}
struct Order { char urgent; short quantity; float price; double weight; int tags[4]; };
KERNEL struct_copies(const int* a, double* out) {
  __shared__ Order orders[128];
  int v = a[GID];
  orders[threadIdx.x] = Order{char(v & 1), short(v), v * 0.5f, v * 0.25, {v, v + 1, v + 2, v + 3}};
  __syncthreads();
  Order other = orders[127 - threadIdx.x];
  out[GID] = other.urgent + other.quantity * other.price + other.weight + other.tags[v & 3];
}
KERNEL neighbouring_narrow_stores(const int* a, unsigned char* bytes, short* shorts, unsigned* words) {
  __shared__ __align__(4) unsigned char staged[256];
  __shared__ short staged_shorts[256];
  staged[threadIdx.x] = a[GID];
  staged_shorts[threadIdx.x] = -a[GID];
  __syncthreads();
  // Interleaved by block, so that different blocks write the bytes of one word.
  bytes[threadIdx.x * gridDim.x + blockIdx.x] = staged[255 - threadIdx.x];
  shorts[GID] = staged_shorts[threadIdx.x ^ 33];
  words[GID] = reinterpret_cast<unsigned*>(staged)[threadIdx.x / 4];
}
KERNEL unaligned_memcpy(const unsigned char* stream, unsigned* out) {
  unsigned word;
  memcpy(&word, stream + 5 * GID + 1, sizeof word);
  out[GID] = word;
}
KERNEL write_then_read_empty(const float* a, float* workspace, float* out) {
  workspace[GID] = a[GID] + 1;
  __syncthreads();
  out[GID] = workspace[GID ^ 128] * 2;
}
// The next two load shared memory that nobody set, and discard it. Volatile keeps the load in the code.
KERNEL unset_halo_discarded(const float* a, float* out) {
  __shared__ volatile float s[130];
  int t = threadIdx.x;
  s[t + 1] = a[GID];
  __syncthreads();
  float left = s[t], right = s[t + 2];
  out[GID] = (t > 0 ? left : 0.f) + (t < 127 ? right : 0.f);
}
KERNEL unset_partials_discarded(const int* a, int* out) {
  __shared__ volatile int partials[32];
  int v = a[GID], lane = threadIdx.x % 32;
  for (int d = 16; d; d /= 2) v += __shfl_down_sync(0xffffffffu, v, d);
  if (lane == 0) partials[threadIdx.x / 32] = v;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  v = partials[lane];
  for (int d = 4; d; d /= 2) v += __shfl_down_sync(0xffffffffu, v, d);
  if (lane == 0) out[blockIdx.x] = v;
}
KERNEL seven_point_stencil(const float* a, float* out, int n) {
  int x = GID, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  if (min(x, min(y, z)) < 1 || max(x, max(y, z)) > n - 2) return;
  size_t i = ((size_t)z * n + y) * n + x;
  out[i] = a[i - 1] + a[i + 1] + a[i - n] + a[i + n] + a[i - n * n] + a[i + n * n] - 6 * a[i];
}
