// Calls and divergent control flow.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

struct Interval { double low; float high; short hits; char open; };
__device__ __noinline__ Interval widen(Interval range, float3 point) {
  return {fmin(range.low, (double)point.x), fmaxf(range.high, point.y + point.z), short(range.hits + 1),
          char(!range.open)};
}
KERNEL struct_arguments(const float3* points, double* out) {
  Interval range = {100, -100, 0, 0};
  for (int k = 0; k <= threadIdx.x % 4; k++) range = widen(range, points[GID + k]);
  out[GID] = range.low + 10 * range.high + 1000 * range.hits + 10000 * range.open;
}
__device__ __noinline__ void divide(int top, int bottom, int& quotient, int* rest) {
  quotient = top / bottom;
  *rest = top % bottom;
}
KERNEL output_parameters(const int* a, int* quotients, int* rests) {
  int quotient;
  divide(a[GID] - 300, threadIdx.x + 1, quotient, &rests[GID]);
  quotients[GID] = quotient;
}
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
KERNEL recursive_fibonacci(const int* a, int* out) { out[GID] = fibonacci(a[GID]); }

__device__ __noinline__ int sum_tree(const int* values, int count, int* deepest, int depth) {
  *deepest = max(*deepest, depth);
  if (count == 1) return values[0];
  int sides[2] = {0, 0};
  int left = sum_tree(values, count / 2, &sides[0], depth + 1);
  int right = sum_tree(values + count / 2, count - count / 2, &sides[1], depth + 1);
  *deepest = max(sides[0], sides[1]);
  return left + right;
}
KERNEL recursion_with_locals(const int* a, int* out, int count) {
  int deepest = 0;
  out[GID] = sum_tree(a + GID, count, &deepest, 0) * 10 + deepest;
}
__device__ int add(int x, int y) { return x + y; }
__device__ int multiply(int x, int y) { return x * y; }
__device__ int distance(int x, int y) { return abs(x - y); }
__device__ int (*OPERATIONS[3])(int, int) = {add, multiply, distance};
KERNEL function_pointers(const int* a, int* out) { out[GID] = OPERATIONS[a[GID] % 3](a[GID], threadIdx.x); }

struct Shape {
  __device__ virtual float area() const { return 0; }
  __device__ virtual int corners() const { return 0; }
};
struct Rectangle : Shape {
  float width, height;
  __device__ Rectangle(float w, float h) : width(w), height(h) {}
  __device__ float area() const override { return width * height; }
  __device__ int corners() const override { return 4; }
};
struct Circle : Shape {
  float radius;
  __device__ Circle(float r) : radius(r) {}
  __device__ float area() const override { return 3.125f * radius * radius; }
};
__device__ __noinline__ float describe(const Shape* shape) { return shape->area() + 1000 * shape->corners(); }
KERNEL virtual_calls(const int* a, float* out) {
  Rectangle rectangle(a[GID], 3);
  Circle circle(a[GID]);
  out[GID] = describe(a[GID] & 1 ? (const Shape*)&rectangle : &circle);
}
KERNEL switch_interpreter(const unsigned char* programs, unsigned* out, int length) {
  unsigned x = GID, y = 1;
  for (int step = 0; step < length; step++) {
    switch (programs[step * gridDim.x * blockDim.x + GID]) {
      case 0: x += y; break;
      case 1: x *= 3; break;
      case 2: y ^= x; break;
      case 3: x = __brev(x); break;
      case 4: y += 17;  // falls through
      case 5: x -= y >> 1; break;
      case 6: x /= y | 1; break;
      case 7: y = __popc(x); break;
      case 8: continue;
      case 9: x = min(x, y * 1000); break;
      case 10: x = ~x; break;
      case 11: y = x % 97; break;
      default: y++;
    }
    x++;
  }
  out[GID] = x ^ y;
}
// The compiler turns the switch above into comparisons, so the indexed branch is written out here.
KERNEL jump_table(const unsigned* a, unsigned* out) {
  unsigned v = a[GID];
  asm("{\n"
      "targets: .branchtargets DOUBLE, FLIP, BUMP, END;\n"
      "brx.idx %1, targets;\n"
      "DOUBLE: shl.b32 %0, %0, 1;\n"
      "bra END;\n"
      "FLIP: not.b32 %0, %0;\n"
      "BUMP: add.u32 %0, %0, 7;\n"
      "END:\n"
      "}"
      : "+r"(v) : "r"(v % 4));
  out[GID] = v;
}
KERNEL break_continue_return(const int* a, int* out, int width) {
  int total = 0;
  for (int k = 0; k < width; k++) {
    int v = a[k * gridDim.x * blockDim.x + GID];
    if (v % 4 == 0) continue;
    if (v == 13) break;
    if (v == 27) return;
    total += v;
  }
  out[GID] = total;
}
KERNEL goto_out_of_nest(const int* a, int* out) {
  int i, j = 0;
  for (i = 1; i < 12; i++)
    for (j = i; j < 12; j++)
      if (i * j == a[GID]) goto found;
  i = j = -1;
found:
  out[GID] = 100 * i + j;
}
KERNEL binary_search(const int* sorted, const int* wanted, int* positions, int n) {
  int low = 0, high = n, target = wanted[GID];
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < target) low = middle + 1;
    else high = middle;
  }
  positions[GID] = low;
}
__device__ __noinline__ int block_total(int v, int* cells) {
  cells[threadIdx.x] = v;
  for (int d = blockDim.x / 2; d; d /= 2) {
    __syncthreads();
    if (threadIdx.x < d) cells[threadIdx.x] += cells[threadIdx.x + d];
  }
  __syncthreads();
  int total = cells[0];
  __syncthreads();
  return total;
}
KERNEL barrier_inside_call(const int* a, int* out) {
  __shared__ int cells[256];
  int total = block_total(a[GID], cells);
  out[GID] = blockIdx.x % 2 ? block_total(a[GID] * 256 > total, cells) : total;
}
KERNEL printf_and_assert(const int* a, int* out, int n) {
  assert(GID < n && a[GID] >= 0);
  if (GID == 5) printf("thread %d of %s read %03d, half is %.2f, wide %lld\n", GID, "block 0", a[GID], a[GID] / 2.0, 1LL << 40);
  out[GID] = a[GID] + 1;
}
