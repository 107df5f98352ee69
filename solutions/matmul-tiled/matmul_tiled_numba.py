# exercise: matmul-tiled
from numba import cuda, float32

TILE = 16


@cuda.jit
def matmul(a, b, out):
    # BEGIN SOLUTION: compute one element of out, walking along k a tile at a time, in float32.
    tile_a = cuda.shared.array((TILE, TILE), float32)
    tile_b = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    (m, k), n = a.shape, b.shape[1]
    total = float32(0)
    for start in range(0, k, TILE):
        tile_a[y, x] = a[row, start + x] if row < m and start + x < k else float32(0)
        tile_b[y, x] = b[start + y, column] if start + y < k and column < n else float32(0)
        cuda.syncthreads()
        for i in range(TILE):
            total += tile_a[y, i] * tile_b[i, x]
        cuda.syncthreads()
    if row < m and column < n:
        out[row, column] = total
    # END SOLUTION


def solve(a, b, out):
    # BEGIN SOLUTION: launch a block of TILE x TILE threads for each tile of out.
    m, n = out.shape
    grid = (n + TILE - 1) // TILE, (m + TILE - 1) // TILE
    matmul[grid, (TILE, TILE)](a, b, out)
    # END SOLUTION
