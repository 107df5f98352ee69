import cupy as cp

CODE = r"""
extern "C" __global__ void mirror(const float* image, float* out) {
  __shared__ float row[64];
  int x = threadIdx.x, start = blockIdx.x * 64;
  row[x] = image[start + x];
  out[start + x] = row[63 - x];
}
"""
mirror = cp.RawKernel(CODE, "mirror")


def solve(image, out):
    mirror((len(image),), (64,), (image, out))
