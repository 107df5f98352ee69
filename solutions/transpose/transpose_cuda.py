# exercise: transpose
import cupy as cp

TILE = 32
CODE = r"""
constexpr int TILE = 32;

extern "C" __global__ void transpose(const float* a, float* out, int rows, int columns) {
  // BEGIN SOLUTION: move one tile, by way of a __shared__ array.
  // The extra column puts each element of a tile's column in a different bank.
  __shared__ float tile[TILE][TILE + 1];
  constexpr int STEP = 8;
  int x = threadIdx.x, top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  for (int pass = 0, y = threadIdx.y; pass < TILE / STEP; pass++, y += STEP)
    if (top + y < rows && left + x < columns) tile[y][x] = a[(size_t)(top + y) * columns + left + x];
  __syncthreads();
  for (int pass = 0, y = threadIdx.y; pass < TILE / STEP; pass++, y += STEP)
    if (left + y < columns && top + x < rows) out[(size_t)(left + y) * rows + top + x] = tile[x][y];
  // END SOLUTION
}
"""
transpose = cp.RawKernel(CODE, "transpose")


def solve(a, out):
    # BEGIN SOLUTION: launch a block for each tile. The grid's x comes first, and a's rows come first.
    rows, columns = a.shape
    grid = (columns + TILE - 1) // TILE, (rows + TILE - 1) // TILE
    transpose(grid, (TILE, 8), (a, out, cp.int32(rows), cp.int32(columns)))
    # END SOLUTION
