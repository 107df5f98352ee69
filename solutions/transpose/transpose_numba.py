# exercise: transpose
from numba import cuda, float32

TILE = 32
# Numba needs a shared array's shape to be made of constants, so work any sums out up here.
# BEGIN SOLUTION: choose the tile's shape.
# The extra column puts each element of a tile's column in a different bank.
SHAPE = (TILE, TILE + 1)
# END SOLUTION


@cuda.jit
def transpose(a, out):
    # BEGIN SOLUTION: move one tile, by way of cuda.shared.array(SHAPE, float32).
    tile = cuda.shared.array(SHAPE, float32)
    x = cuda.threadIdx.x
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE
    for y in range(cuda.threadIdx.y, TILE, cuda.blockDim.y):
        if top + y < a.shape[0] and left + x < a.shape[1]:
            tile[y, x] = a[top + y, left + x]
    cuda.syncthreads()
    for y in range(cuda.threadIdx.y, TILE, cuda.blockDim.y):
        if left + y < out.shape[0] and top + x < out.shape[1]:
            out[left + y, top + x] = tile[x, y]
    # END SOLUTION


def solve(a, out):
    # BEGIN SOLUTION: launch a block for each tile. The grid's x comes first, and a's rows come first.
    rows, columns = a.shape
    grid = (columns + TILE - 1) // TILE, (rows + TILE - 1) // TILE
    transpose[grid, (TILE, 8)](a, out)
    # END SOLUTION
