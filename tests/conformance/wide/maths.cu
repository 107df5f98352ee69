// The maths library. Sums keep one sign, so that a relative tolerance means something.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL float_trigonometry(const float* a, float4* out) {
  float v = a[GID], sine, cosine;
  sincosf(v, &sine, &cosine);
  out[GID] = make_float4(sine + cosine + tanf(v), asinf(v) + acosf(v / 2) + atan2f(v, 0.3f),
                         sinhf(v) + coshf(v) + asinhf(v), sinpif(v) + cospif(v / 2));
}
KERNEL float_special_functions(const float* a, float4* out) {
  float v = a[GID];
  out[GID] = make_float4(erff(v) + erfcf(2 * v) + erfinvf(v / 2), tgammaf(1 + v) + lgammaf(3 + v),
                         cbrtf(v) + hypotf(v, 2) + normcdff(v), log1pf(v) + expm1f(v) + exp10f(v) + log2f(8 + v));
}
KERNEL fast_intrinsics(const float* a, float* out) {
  float v = a[GID];
  out[GID] = __expf(v) + __logf(2 + v) + __sinf(v) + __cosf(v) + __fdividef(1, v) + __powf(v, 2.5f) + __frsqrt_rn(v);
}
KERNEL double_maths(const double* a, double2* out) {
  double v = a[GID];
  out[GID] = make_double2(exp(v) + log(2 + v) + pow(v, 2.3) + sqrt(v) + rsqrt(v) + 1 / v,
                          sin(v) + cos(v) + atan(v) + tanh(v) + erf(v) + cbrt(v));
}
// Arguments this large take the slow range reduction, with its table and its local array.
KERNEL huge_angles_float(const float* a, float* out) {
  float angle = ldexpf(a[GID], threadIdx.x % 100);
  out[GID] = 3 + sinf(angle) + cosf(-angle);
}
KERNEL huge_angles_double(const double* a, double* out) {
  double angle = ldexp(a[GID], 3 * threadIdx.x);
  out[GID] = 3 + sin(angle) + cos(angle);
}
KERNEL exact_library_calls(const float* a, float4* parts, int* exponents, double* remainders) {
  float v = a[GID] * 1024, whole, fraction = modff(v, &whole);
  parts[GID] = make_float4(fmodf(v, 7.25f), frexpf(v, &exponents[GID]), fraction - whole, nextafterf(v, 0));
  remainders[GID] = remainder((double)v, 3.5) + fmod((double)v, 0.375) + round((double)v);
}
KERNEL black_scholes(const float* spots, const float* strikes, const float* years, float* calls, float rate) {
  const float volatility = 0.3f;
  float spot = 50 + 20 * spots[GID], strike = 40 + 20 * strikes[GID], spread = volatility * sqrtf(years[GID]);
  float d = (logf(spot / strike) + rate * years[GID]) / spread + spread / 2;
  calls[GID] = spot * normcdff(d) - strike * expf(-rate * years[GID]) * normcdff(d - spread);
}
KERNEL softmax_warp_per_row(const float* a, float* out, int width) {
  int row = GID / 32 * width, lane = threadIdx.x % 32;
  float top = -1e30f, total = 0;
  for (int k = lane; k < width; k += 32) top = fmaxf(top, a[row + k]);
  for (int d = 16; d; d /= 2) top = fmaxf(top, __shfl_xor_sync(0xffffffffu, top, d));
  for (int k = lane; k < width; k += 32) total += expf(a[row + k] - top);
  for (int d = 16; d; d /= 2) total += __shfl_xor_sync(0xffffffffu, total, d);
  for (int k = lane; k < width; k += 32) out[row + k] = expf(a[row + k] - top) / total;
}
