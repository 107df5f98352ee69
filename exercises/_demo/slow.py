import cupy as cp

CODE = r"""
extern "C" __global__ void mirror(const float* image, float* out, int rows) {
  int y = blockIdx.x * blockDim.x + threadIdx.x;
  if (y >= rows) return;
  for (int x = 0; x < 64; x++)
    out[y * 64 + x] = image[y * 64 + 63 - x];
}
"""
mirror = cp.RawKernel(CODE, "mirror")


def solve(image, out):
    rows = len(image)
    mirror(((rows + 31) // 32,), (32,), (image, out, cp.int32(rows)))
