// Integer and floating-point widths, conversions and bit tricks.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL narrow_integers(const unsigned char* a, const short* b, signed char* bytes, unsigned short* shorts) {
  signed char small = a[GID];
  short wide = b[GID] - 15000;
  bytes[GID] = small / 3 + (small >> 2) - small % 5;
  shorts[GID] = (unsigned short)(wide * small) ^ (wide >> 3) ^ max(wide, (short)small);
}
KERNEL wide_integers(const long long* a, long long* quotients, unsigned long long* mixed) {
  long long v = (a[GID] - 500000) * 1000000007LL, divisor = (long long)threadIdx.x * 7919 - 1000001;
  unsigned long long u = v * 0x9e3779b97f4a7c15ULL;
  quotients[GID] = v / divisor + v % divisor + (v >> (threadIdx.x & 63)) + __mul64hi(v, u) + llabs(v);
  mixed[GID] = u / (threadIdx.x + 3) + u % 1000003 + __umul64hi(u, u) + __brevll(u) + __popcll(u) +
               __clzll(u >> (threadIdx.x & 63)) + __ffsll(u);
}
KERNEL modular_power(const unsigned* bases, unsigned* out, unsigned modulus) {
  unsigned long long result = 1, base = bases[GID];
  for (unsigned exponent = GID; exponent; exponent >>= 1) {
    if (exponent & 1) result = result * base % modulus;
    base = base * base % modulus;
  }
  out[GID] = result;
}
KERNEL carry_chain(const unsigned* a, uint2* sums, uint2* products) {
  unsigned x = a[GID] * 2654435761u, y = ~x * 40503u, low, high;
  asm("add.cc.u32 %0, %2, %3;\n\taddc.u32 %1, %3, 7;" : "=&r"(low), "=r"(high) : "r"(x), "r"(y));
  sums[GID] = make_uint2(low, high);
  asm("mad.lo.cc.u32 %0, %2, %3, %2;\n\tmadc.hi.u32 %1, %2, %3, 0;" : "=&r"(low), "=r"(high) : "r"(x), "r"(y));
  products[GID] = make_uint2(low, high);
}
KERNEL bit_intrinsics(const unsigned* a, uint4* out) {
  unsigned x = a[GID] * 2654435761u, y = x ^ (x << 13), t = threadIdx.x;
  out[GID] = make_uint4(__byte_perm(x, y, (t * 0x1235) & 0x7777) + __byte_perm(x, 0, 0x0123),
                        __funnelshift_l(x, y, t) ^ __funnelshift_rc(x, y, t % 40) ^ (x << 7 | x >> 25),
                        __umul24(x, y) + __mul24(x, y) + __usad(x, y, t) + __sad(x, y, t) + __mulhi(x, y),
                        __hadd((int)x, (int)y) + __urhadd(x, y) + ((x & y) | (~x & t)) + ((x >> 5) & 0x3ff));
}
KERNEL packed_bytes(const unsigned* a, const unsigned* b, uint4* out) {
  unsigned x = a[GID] * 2654435761u, y = b[GID] * 2246822519u;
  out[GID] = make_uint4(__dp4a((int)x, (int)y, 5), __dp4a(x, y, 9u), __vabsdiffu4(x, y) ^ __vadd4(x, y),
                        __vmaxs2(x, y) + __vsadu4(x, y));
}
struct Packed { unsigned kind : 3; int offset : 11; unsigned length : 18; };
KERNEL bit_fields(const int* a, Packed* records, int* out) {
  Packed record = {unsigned(a[GID] & 7), a[GID] % 2000 - 1000, unsigned(a[GID] >> 2)};
  records[GID] = record;
  __syncthreads();
  Packed other = records[GID ^ 1];
  out[GID] = other.offset * (int)other.kind + other.length;
}
KERNEL float_to_integer(const float* a, int4* rounded, unsigned* clamped, long long* wide) {
  float v = (a[GID] - 500) * 0.25f;
  rounded[GID] = make_int4(__float2int_rn(v), __float2int_rz(v), __float2int_ru(v), __float2int_rd(v));
  clamped[GID] = __float2uint_rz(v * 67108864.f) ^ __float2int_rn(v * 67108864.f);
  wide[GID] = llroundf(v) + __double2ll_rd(v * 1099511627776.0) + (long long)rintf(v) + (long long)ceilf(v);
}
KERNEL directed_rounding(const float* a, const float* b, float4* single, double2* twice) {
  float x = a[GID], y = b[GID];
  double p = __ddiv_rn(x, 3), q = __dsqrt_rn(y);
  single[2 * GID] = make_float4(__fadd_rd(x, y), __fmul_ru(x, y), __fmaf_rz(x, y, x), __fdiv_rd(x, y));
  single[2 * GID + 1] = make_float4(__fsqrt_ru(x), __frcp_rn(y), __double2float_rd(p), __int2float_rz(GID * 262147));
  twice[2 * GID] = make_double2(__dadd_ru(p, q), __dmul_rd(p, q));
  twice[2 * GID + 1] = make_double2(__fma_rn(p, q, -p), __drcp_rn(q));
}
KERNEL special_values(const int* a, const float* seeds, int* classes, float* ordinary) {
  float zero = seeds[0], choices[] = {zero, -zero, 1 / zero, -1 / zero, zero / zero, 1.5f, -2.5f, 3e38f};
  float x = choices[a[GID]], y = choices[threadIdx.x & 7];
  classes[GID] = isnan(x + y) | isinf(x * y) << 1 | (x < y) << 2 | !(x >= y) << 3 | (x != y) << 4 |
                 (x == y) << 5 | isfinite(x) << 6 | (!isnan(x) && signbit(x)) << 7;
  ordinary[GID] = fminf(fmaxf(x, -4.f), 4.f) + __saturatef(y) + (isnan(y) ? 0.f : copysignf(8.f, y));
}
// CuPy compiles with -ftz=true: the float products vanish and the double ones do not.
KERNEL subnormal_products(const float* a, float* single, double* twice) {
  single[GID] = __fmul_rn(__fmul_rn(a[GID], 1e-30f), 3e-8f);
  twice[GID] = __dmul_rn(__dmul_rn(a[GID], 1e-300), 3e-10);
}
KERNEL kahan_rows(const float* a, float* sums, int width) {
  float sum = 0, lost = 0;
  for (int k = 0; k < width; k++) {
    float term = a[GID * width + k] - lost, next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  sums[GID] = sum;
}
KERNEL scalar_parameters(double* out, signed char c, unsigned short s, bool negate, long long big, double d,
                         float2 pair) {
  double v = c * (int)threadIdx.x + s + big + d + pair.x - pair.y;
  out[GID] = negate ? -v : v;
}
