# exercise: matmul-tiled
import cupy as cp

TILE = 16
CODE = r"""
constexpr int TILE = 16;

extern "C" __global__ void matmul(const float* a, const float* b, float* out, int m, int k, int n) {
  // BEGIN SOLUTION: compute one element of out, walking along k a tile at a time.
  __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
  float total = 0.0f;
  for (int start = 0; start < k; start += TILE) {
    tile_a[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
    tile_b[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0.0f;
    __syncthreads();
    for (int i = 0; i < TILE; i++) total += tile_a[y][i] * tile_b[i][x];
    __syncthreads();
  }
  if (row < m && column < n) out[row * n + column] = total;
  // END SOLUTION
}
"""
matmul = cp.RawKernel(CODE, "matmul")


def solve(a, b, out):
    # BEGIN SOLUTION: launch a block of TILE x TILE threads for each tile of out.
    (m, k), n = a.shape, b.shape[1]
    grid = (n + TILE - 1) // TILE, (m + TILE - 1) // TILE
    matmul(grid, (TILE, TILE), (a, b, out, cp.int32(m), cp.int32(k), cp.int32(n)))
    # END SOLUTION
