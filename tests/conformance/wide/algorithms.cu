// Whole small algorithms, as a course would set them.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL bitonic_sort(const int* keys, int* sorted) {
  __shared__ int s[256];
  unsigned t = threadIdx.x;
  s[t] = keys[GID];
  __syncthreads();
  for (unsigned run = 2; run <= 256; run *= 2)
    for (unsigned gap = run / 2; gap; gap /= 2) {
      unsigned partner = t ^ gap;
      if (partner > t) {
        int mine = s[t], theirs = s[partner];
        if ((mine > theirs) == ((t & run) == 0)) s[t] = theirs, s[partner] = mine;
      }
      __syncthreads();
    }
  sorted[GID] = s[t];
}
KERNEL work_efficient_scan(const int* a, int* out) {
  __shared__ int s[256];
  int t = threadIdx.x, base = blockIdx.x * 256;
  s[2 * t] = a[base + 2 * t], s[2 * t + 1] = a[base + 2 * t + 1];
  for (int step = 1; step < 256; step *= 2) {
    __syncthreads();
    int right = (2 * t + 2) * step - 1;
    if (right < 256) s[right] += s[right - step];
  }
  if (t == 0) s[255] = 0;
  for (int step = 128; step; step /= 2) {
    __syncthreads();
    int right = (2 * t + 2) * step - 1;
    if (right < 256) {
      int left = s[right - step];
      s[right - step] = s[right];
      s[right] += left;
    }
  }
  __syncthreads();
  out[base + 2 * t] = s[2 * t], out[base + 2 * t + 1] = s[2 * t + 1];
}
KERNEL n_body_tiles(const float4* bodies, float* pull, int n) {
  __shared__ float4 tile[64];
  float4 me = bodies[GID];
  float3 sum = {0, 0, 0};
  for (int start = 0; start < n; start += 64) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (int k = 0; k < 64; k++) {
      float4 other = tile[k];
      float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f), scale = other.w * inverse * inverse * inverse;
      sum.x += dx * scale, sum.y += dy * scale, sum.z += dz * scale;
    }
    __syncthreads();
  }
  pull[GID] = norm3df(sum.x, sum.y, sum.z);
}
// The rounding is spelt out, because fusing a multiply with an add would move the set's edge.
KERNEL mandelbrot(unsigned char* escapes, int width, int height) {
  int column = GID, row = blockIdx.y * blockDim.y + threadIdx.y, count = 0;
  if (column >= width || row >= height) return;
  float cx = column / 32.f - 2, cy = row / 32.f - 1, x = 0, y = 0;
  for (; count < 100 && __fmaf_rn(x, x, __fmul_rn(y, y)) <= 4; count++) {
    float next = __fmaf_rn(x, x, __fmaf_rn(-y, y, cx));
    y = __fmaf_rn(2 * x, y, cy);
    x = next;
  }
  escapes[row * width + column] = count;
}
KERNEL spmv_thread_per_row(const int* starts, const int* columns, const float* values, const float* x, float* y,
                           int rows) {
  if (GID >= rows) return;
  float sum = 0;
  for (int k = starts[GID]; k < starts[GID + 1]; k++) sum += values[k] * x[columns[k]];
  y[GID] = sum;
}
KERNEL spmv_warp_per_row(const int* starts, const int* columns, const double* values, const double* x, double* y,
                         int rows) {
  int row = GID / 32;
  if (row >= rows) return;
  double sum = 0;
  for (int k = starts[row] + threadIdx.x % 32; k < starts[row + 1]; k += 32) sum += values[k] * x[columns[k]];
  for (int d = 16; d; d /= 2) sum += __shfl_down_sync(0xffffffffu, sum, d);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}
KERNEL life_on_a_torus(const unsigned char* cells, unsigned char* next, int n) {
  __shared__ unsigned char tile[18][18];
  int left = blockIdx.x * 16, top = blockIdx.y * 16, x = threadIdx.x, y = threadIdx.y;
  for (int k = y * 16 + x; k < 18 * 18; k += 256)
    tile[k / 18][k % 18] = cells[(top + k / 18 + n - 1) % n * n + (left + k % 18 + n - 1) % n];
  __syncthreads();
  int alive = 0;
  for (int k = 0; k < 9; k++) alive += tile[y + k / 3][x + k % 3];
  next[(top + y) * n + left + x] = alive == 3 || (alive == 4 && tile[y + 1][x + 1]);
}
KERNEL __launch_bounds__(64) matmul_register_tiles(const float* a, const float* b, float* c, int n) {
  __shared__ float left[8][32], right[8][32];
  int t = threadIdx.x, row = t / 8 * 4, column = t % 8 * 4;
  float sums[4][4] = {};
  for (int start = 0; start < n; start += 8) {
    for (int k = t; k < 256; k += 64) {
      left[k % 8][k / 8] = a[(blockIdx.y * 32 + k / 8) * n + start + k % 8];
      right[k / 32][k % 32] = b[(start + k / 32) * n + blockIdx.x * 32 + k % 32];
    }
    __syncthreads();
    for (int k = 0; k < 8; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sums[i][j] += left[k][row + i] * right[k][column + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) c[(blockIdx.y * 32 + row + i) * n + blockIdx.x * 32 + column + j] = sums[i][j];
}
KERNEL edit_distance_wavefront(const char* first, const char* second, int* distances) {
  __shared__ short table[33][33];
  int row = threadIdx.x + 1;
  table[row][0] = table[0][row] = row;
  if (row == 1) table[0][0] = 0;
  for (int diagonal = 2; diagonal <= 64; diagonal++) {
    __syncthreads();
    int column = diagonal - row;
    if (column < 1 || column > 32) continue;
    int change = table[row - 1][column - 1] + (first[GID] != second[blockIdx.x * 32 + column - 1]);
    table[row][column] = min(change, min(table[row - 1][column], table[row][column - 1]) + 1);
  }
  if (row == 32) distances[blockIdx.x] = table[32][32];
}
KERNEL argmax_1024_threads(const float* a, int* winners) {
  __shared__ float values[1024];
  __shared__ int places[1024];
  int t = threadIdx.x;
  values[t] = a[GID], places[t] = GID;
  for (int d = 512; d; d /= 2) {
    __syncthreads();
    if (t < d && values[t + d] > values[t]) values[t] = values[t + d], places[t] = places[t + d];
  }
  if (t == 0) winners[blockIdx.x] = places[0];
}
