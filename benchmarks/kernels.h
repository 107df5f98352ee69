// One text for CUDA and OpenCL, so that both checkers run the same kernels.
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel void
#define GLOBAL __global
#define SHARED __local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
#define THREAD(axis, number) ((int)get_local_id(number))
#define BLOCK(axis, number) ((int)get_group_id(number))
#else
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define BARRIER() __syncthreads()
#define ATOMIC_ADD atomicAdd
#define THREAD(axis, number) ((int)threadIdx.axis)
#define BLOCK(axis, number) ((int)blockIdx.axis)
#endif
#define TX THREAD(x, 0)
#define TY THREAD(y, 1)
#define BX BLOCK(x, 0)
#define BY BLOCK(y, 1)
#define INDEX (BX * 256 + TX)

KERNEL gather(GLOBAL const float* a, GLOBAL const int* from, GLOBAL float* out) {
  out[INDEX] = a[from[INDEX]];
}

KERNEL saxpy(GLOBAL const float* x, GLOBAL float* y) {
  y[INDEX] = 2.0f * x[INDEX] + y[INDEX];
}

KERNEL stencil(GLOBAL const float* a, GLOBAL float* out, int n) {
  int x = BX * 16 + TX, y = BY * 16 + TY, i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = 0.25f * (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
}

KERNEL transpose(GLOBAL const float* a, GLOBAL float* out, int n) {
  SHARED float tile[16][17];
  tile[TY][TX] = a[(BY * 16 + TY) * n + BX * 16 + TX];
  BARRIER();
  out[(BX * 16 + TY) * n + BY * 16 + TX] = tile[TX][TY];
}

KERNEL reduction(GLOBAL const float* a, GLOBAL float* out) {
  SHARED float s[256];
  s[TX] = a[INDEX];
  for (int step = 128; step > 0; step /= 2) {
    BARRIER();
    if (TX < step) s[TX] += s[TX + step];
  }
  if (TX == 0) out[BX] = s[0];
}

KERNEL matmul(GLOBAL const float* a, GLOBAL const float* b, GLOBAL float* out, int n) {
  SHARED float as[16][16], bs[16][16];
  int x = BX * 16 + TX, y = BY * 16 + TY;
  float total = 0.0f;
  for (int start = 0; start < n; start += 16) {
    as[TY][TX] = a[y * n + start + TX];
    bs[TY][TX] = b[(start + TY) * n + x];
    BARRIER();
    for (int k = 0; k < 16; k++) total += as[TY][k] * bs[k][TX];
    BARRIER();
  }
  out[y * n + x] = total;
}

KERNEL histogram(GLOBAL const int* a, GLOBAL int* bins) {
  SHARED int own[256];
  own[TX] = 0;
  BARRIER();
  for (int k = 0; k < 4; k++) ATOMIC_ADD(&own[a[(BX * 4 + k) * 256 + TX] & 255], 1);
  BARRIER();
  ATOMIC_ADD(&bins[TX], own[TX]);
}

KERNEL collatz(GLOBAL const int* a, GLOBAL int* out) {
  int steps = 0;
  for (int v = a[INDEX] % 1000; v > 1; steps++) v = v & 1 ? 3 * v + 1 : v / 2;
  out[INDEX] = steps;
}

KERNEL polynomial(GLOBAL const float* a, GLOBAL float* out, int degree) {
  float x = a[INDEX] - 3.0f, total = 0.0f;
  x = x > 0.0f ? 1.0f : -1.0f;
  for (int k = 0; k < degree; k++) total = total * x + k;
  out[INDEX] = total;
}
