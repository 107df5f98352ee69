from numba import cuda, float32


@cuda.jit
def mirror(image, out):
    row = cuda.shared.array(64, float32)
    x, y = cuda.threadIdx.x, cuda.blockIdx.x
    row[x] = image[y, x]
    cuda.syncthreads()
    out[y, x] = row[63 - x]


def solve(image, out):
    mirror[len(image), 64](image, out)
