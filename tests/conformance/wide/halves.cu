// 16-bit floating point.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL half_scalar(const __half* a, const __half* b, __half* out, int* order) {
  __half x = a[GID], y = b[GID];
  out[GID] = __hfma(__hsub(x, y), __habs(__hneg(y)), __hmax(x, y));
  order[GID] = __hlt(x, y) + 2 * __hge(x, __float2half(0.5f)) + 4 * __half2int_rn(__hmul(x, __int2half_rn(100)));
}
KERNEL half_pairs(const __half2* a, const __half2* b, __half2* out, float* dots) {
  __half2 x = a[GID], y = __lowhigh2highlow(b[GID]);
  out[GID] = __hmin2(__hfma2_relu(x, y, __hneg2(__hmul2_rn(x, x))), __hadd2_sat(x, y));
  float2 wide = __half22float2(__hgt2(x, y));
  dots[GID] = __fmaf_rn(__low2float(x), __high2float(y), wide.x + 2 * wide.y);
}
KERNEL half_conversions(const float* a, __half* nearest, __half* toward_zero, __half2* pairs) {
  float v = a[GID];
  nearest[GID] = __float2half_rn(v * 1e-4f);
  toward_zero[GID] = __float2half_rz(v * 1e5f);
  pairs[GID] = __floats2half2_rn(v, -v * 1000);
}
KERNEL bfloat_scalar(const float* a, const float* b, __nv_bfloat16* out, float* widened) {
  __nv_bfloat16 x = __float2bfloat16(a[GID]), y = __float2bfloat16_rz(b[GID]);
  out[GID] = __hfma(x, y, __hneg(__hmin(x, y)));
  widened[GID] = __bfloat162float(__hadd(x, y)) + (x > y ? 4.f : 0.f);
}
KERNEL bfloat_pairs(const float2* a, __nv_bfloat162* out, float2* widened) {
  __nv_bfloat162 x = __float22bfloat162_rn(a[GID]), y = __shfl_xor_sync(0xffffffffu, x, 1);
  out[GID] = __hfma2(x, y, __habs2(__hsub2(x, y)));
  widened[GID] = __bfloat1622float2(__hmax2(x, __hmul2(y, y)));
}
// Every total stays a small whole number, so 16-bit sums are exact in any order.
KERNEL half_atomics(const int* keys, __half* counts, __half2* pairs, __nv_bfloat16* coarse) {
  atomicAdd(&counts[keys[GID]], __float2half(1.f));
  atomicAdd(&pairs[keys[GID]], __floats2half2_rn(1.f, 2.f));
  atomicAdd(&coarse[keys[GID]], __float2bfloat16(1.f));
}
