// Plain float arithmetic on inexact values: the last bit depends on which products the assembler fuses.
#define GID (blockIdx.x * blockDim.x + threadIdx.x)
#define KERNEL(name, T, body)                                        \
  extern "C" __global__ void name(const T* in, T* out) {             \
    const T* own = in + 5 * GID;                                     \
    T a = own[0], b = own[1], c = own[2], d = own[3], e = own[4];    \
    T &first = out[2 * GID], &second = out[2 * GID + 1];             \
    body                                                             \
  }

KERNEL(product_less_value, float, first = a * b - c; second = c - d * e;)
KERNEL(determinant, float, first = a * b - c * d;)
KERNEL(determinant_double, double, first = a * b - c * d; second = e - a * c;)
KERNEL(product_also_stored, float, float p = a * b; first = p - c; second = p;)
KERNEL(product_subtracted_twice, float, float p = a * b; first = p - c; second = d - p;)
KERNEL(butterfly, float, float p = a * b; float q = c * d; first = p - q; second = q + p;)
KERNEL(one_product_needed, float, float p = a * b; float q = c * d; first = p - q; second = p * e;)
KERNEL(negated_product, float, first = -(a * b) - c; second = fabsf(d * e) - a;)
KERNEL(complex_product, float, first = a * c - b * d; second = a * d + b * c;)
KERNEL(variance, float, float mean = (a + b + c) / 3; first = (a * a + b * b + c * c) / 3 - mean * mean;)
KERNEL(interpolation, float, first = a * (1 - e) + b * e; second = c + (d - c) * e;)
KERNEL(laplacian, float, first = a + 0.1f * (b + c + d + e - 4 * a); second = 3 * a - 2.5f * b;)
KERNEL(newton, float, float x = a; for (int k = 0; k < 5 + (int)(4 * e); k++) x = x * (1.5f - 0.5f * b * x * x); first = x;)
KERNEL(julia, float, for (int k = 0; k < 30 && a * a + b * b < 4; k++) {
  float next = a * a - b * b - c;
  b = 2 * a * b + 0.1f * d;
  a = next;
} first = a; second = b;)
KERNEL(across_a_branch, float, float p = a * b; second = p - e; if (c > 0.5f) first = p - d;)
KERNEL(division_and_root, float, first = sqrtf(a * a + b * b) / c - d; second = 1 / (e * e - 2);)
