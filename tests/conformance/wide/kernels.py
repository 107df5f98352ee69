"""Correct Numba kernels."""

import cmath
import math

import numpy as np
from numba import complex64, cuda, float32, float64, int32, int64, uint8, uint32, uint64
from numba.cuda import random

ALL_LANES = 0xFFFFFFFF
SOBEL = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], np.int32)
kernel = cuda.jit(lineinfo=True)


@kernel
def nb_python_division(a, quotients, rests, ratios):
    i = cuda.grid(1)
    v = a[i] - 500
    divisor = 2 * (i % 9) - 7
    quotients[i] = v // divisor
    rests[i] = v % divisor
    ratios[i] = v / divisor


@kernel
def nb_narrow_types(a, b, wrapped, flags):
    i = cuda.grid(1)
    wrapped[i] = a[i] * 3 - b[i]
    flags[i] = uint8(b[i]) > a[i]


@kernel
def nb_bit_mixing(a, out):
    i = cuda.grid(1)
    h = uint64(a[i]) * uint64(0x9E3779B97F4A7C15)
    h ^= h >> uint64(29)
    low = uint32(h)
    out[i] = h + uint64(cuda.popc(h)) + uint64(cuda.clz(low)) + uint64(cuda.brev(low)) + uint64(cuda.ffs(low))


@kernel
def nb_negative_indexes(a, out):
    i = cuda.grid(1)
    out[i] = a[i - 1] + a[-1 - i]


@kernel
def nb_row_slices(a, out):
    i = cuda.grid(1)
    if i >= len(a):
        return
    total = 0.0
    for place, value in enumerate(a[i, 1::2]):
        total += place * value
    out[i] = total


@kernel
def nb_volume_permute(a, out):
    x, y, z = cuda.grid(3)
    if z < a.shape[0] and y < a.shape[1] and x < a.shape[2]:
        out[x, z, y] = a[z, y, x]


@kernel
def nb_sobel_constant(image, edges):
    weights = cuda.const.array_like(SOBEL)
    x, y = cuda.grid(2)
    if 0 < y < image.shape[0] - 1 and 0 < x < image.shape[1] - 1:
        across = down = 0
        for row in range(3):
            for column in range(3):
                pixel = int32(image[y + row - 1, x + column - 1])
                across += weights[row, column] * pixel
                down += weights[column, row] * pixel
        edges[y, x] = min(abs(across) + abs(down), 255)


@kernel
def nb_local_insertion_sort(a, out):
    i = cuda.grid(1)
    own = cuda.local.array(8, int32)
    for k in range(8):
        v = a[k, i]
        slot = k
        while slot > 0 and own[slot - 1] > v:
            own[slot] = own[slot - 1]
            slot -= 1
        own[slot] = v
    for k in range(8):
        out[k, i] = own[k]


@kernel
def nb_carved_dynamic_shared(a, out):
    t, size = cuda.threadIdx.x, cuda.blockDim.x
    halves = cuda.shared.array(0, float64)[:size]
    squares = cuda.shared.array(0, int32)[2 * size : 3 * size]
    v = a[cuda.grid(1)]
    halves[t] = v / 2
    squares[t] = v * v
    cuda.syncthreads()
    out[cuda.grid(1)] = halves[size - 1 - t] + squares[t ^ 1]


@cuda.jit(device=True)
def gcd_and_steps(a, b):
    steps = 0
    while b:
        a, b = b, a % b
        steps += 1
    return a, steps


@kernel
def nb_tuple_return(a, b, out):
    i = cuda.grid(1)
    out[i, 0], out[i, 1] = gcd_and_steps(int64(a[i]), int64(b[i]))


@cuda.jit("int64(int64)", device=True)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@kernel
def nb_recursion(a, out):
    i = cuda.grid(1)
    out[i] = fibonacci(a[i])


@kernel
def nb_smallest_factor(a, out):
    i = cuda.grid(1)
    n = a[i]
    if n < 2:
        return
    for factor in range(2, n):
        if factor > 2 and factor % 2 == 0:
            continue
        if factor * factor > n:
            break
        if n % factor == 0:
            out[i] = factor
            return
    out[i] = n


@kernel
def nb_mandelbrot(escapes):
    x, y = cuda.grid(2)
    if y < escapes.shape[0] and x < escapes.shape[1]:
        c = complex(x / 32 - 2.01, y / 32 - 1.01)
        z = 0j
        count = 0
        while count < 40 and z.real * z.real + z.imag * z.imag <= 4:
            z = z * z + c
            count += 1
        escapes[y, x] = count


@kernel
def nb_double_maths(a, out):
    i = cuda.grid(1)
    v = a[i]
    out[i, 0] = math.atan2(v, 2) + math.log10(10 + v) + math.erf(v) + math.gamma(1 + v) + v**1.7
    out[i, 1] = 2 + math.sin(v * 1e12) + math.hypot(v, 3) + math.floor(v * 10) + (v * 10) % 3


@kernel
def nb_complex_maths(a, out):
    i = cuda.grid(1)
    z = complex64(complex(a[i], 1 - a[i]))
    out[i] = abs(cmath.exp(z) / (z + 1)) + cmath.sqrt(z).real


@cuda.jit(lineinfo=True, fastmath=True)
def nb_fastmath_gelu(a, out):
    i = cuda.grid(1)
    v = a[i]
    out[i] = v / (float32(1) + math.exp(float32(-1.702) * v)) + math.sqrt(v) + math.cos(v)


@kernel
def nb_random_darts(hits):
    state = cuda.local.array(1, random.xoroshiro128p_type)
    i = cuda.grid(1)
    random.init_xoroshiro128p_state(state, 0, i)
    inside = 0
    for _ in range(16):
        x = float64(random.xoroshiro128p_uniform_float32(state, 0))
        y = float64(random.xoroshiro128p_uniform_float32(state, 0))
        inside += x * x + y * y <= 1
    hits[i] = inside


@kernel
def nb_random_normals(seeds, out):
    states = cuda.shared.array(64, random.xoroshiro128p_type)
    i, t = cuda.grid(1), cuda.threadIdx.x
    random.init_xoroshiro128p_state(states, t, seeds[i])
    random.xoroshiro128p_jump(states, t)
    single = random.xoroshiro128p_normal_float32(states, t)
    out[i] = 20 + single + random.xoroshiro128p_normal_float64(states, t)


@kernel
def nb_float_extremes(a, single, twice):
    i = cuda.grid(1)
    cuda.atomic.max(single, i % 4, a[i])
    cuda.atomic.min(twice, 0, -float64(a[i]))
    cuda.atomic.nanmax(twice, 1, float64(a[i]))


@kernel
def nb_integer_atomics(a, cells, wide):
    v = a[cuda.grid(1)]
    cuda.atomic.sub(cells, 0, v)
    cuda.atomic.xor(cells, 1, v)
    cuda.atomic.or_(cells, 2, v & 0x155)
    cuda.atomic.max(cells, 3, v)
    cuda.atomic.add(wide, (v % 3, v % 5), v << 24)


@kernel
def nb_product_by_cas(a, products):
    i = cuda.grid(1)
    slot = i % 16
    seen = products[slot]
    while True:
        expected = seen
        seen = cuda.atomic.cas(products, slot, expected, (expected + 1) * (a[i] + 1) % 10007 - 1)
        if seen == expected:
            break


@kernel
def nb_weighted_histogram(keys, weights, totals):
    private = cuda.shared.array(32, float64)
    t = cuda.threadIdx.x
    if t < 32:
        private[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
        cuda.atomic.add(private, keys[i], weights[i])
    cuda.syncthreads()
    if t < 32:
        cuda.atomic.add(totals, t, private[t])


@kernel
def nb_warp_primitives(a, out):
    i = cuda.grid(1)
    v = a[i]
    out[0, i] = cuda.popc(uint32(cuda.ballot_sync(ALL_LANES, v > 3)) & cuda.lanemask_lt())
    out[1, i] = cuda.match_any_sync(ALL_LANES, v)
    out[2, i] = cuda.shfl_xor_sync(ALL_LANES, float64(v), 5) + cuda.shfl_up_sync(ALL_LANES, int64(v), 2)
    out[3, i] = cuda.any_sync(ALL_LANES, v == i % 64) + 2 * cuda.all_sync(ALL_LANES, v + i % 64 > 0)


@kernel
def nb_counting_barriers(a, out):
    i = cuda.grid(1)
    above = cuda.syncthreads_count(int32(a[i] > 100))
    all_positive = cuda.syncthreads_and(int32(a[i] > 0))
    out[i] = above + 1000 * all_positive + 2000 * cuda.syncthreads_or(int32(a[i] == 77))


@kernel
def nb_last_block_sums(a, partials, done, total):
    cells = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    cells[t] = a[cuda.grid(1)]
    step = 64
    while step:
        cuda.syncthreads()
        if t < step:
            cells[t] += cells[t + step]
        step //= 2
    if t == 0:
        partials[cuda.blockIdx.x] = cells[0]
        cuda.threadfence()
        if cuda.atomic.add(done, 0, 1) == cuda.gridDim.x - 1:
            cuda.threadfence()
            whole = 0
            for partial in partials:
                whole += partial
            total[0] = whole


@kernel
def nb_spin_lock(a, lock, total):
    if cuda.threadIdx.x % 32 == 0:
        while cuda.atomic.compare_and_swap(lock, 0, 1) != 0:
            pass
        cuda.threadfence()
        total[0] += a[cuda.grid(1)]
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)


@kernel
def nb_heat_ping_pong(a, out, steps):
    rods = cuda.shared.array((2, 128), float32)
    t = cuda.threadIdx.x
    rods[0, t] = a[cuda.grid(1)]
    for step in range(steps):
        cuda.syncthreads()
        old = rods[step % 2]
        rods[1 - step % 2, t] = float32(0.25) * (old[t - 1] + old[t] + old[t] + old[(t + 1) % 128])
    out[cuda.grid(1)] = rods[steps % 2, t]


@kernel
def nb_nearest_centre(points, centres, labels):
    i = cuda.grid(1)
    if i >= points.shape[0]:
        return
    best, shortest = -1, math.inf
    for centre in range(centres.shape[0]):
        distance = float32(0)
        for axis in range(points.shape[1]):
            distance += (points[i, axis] - centres[centre, axis]) ** 2
        if distance < shortest:
            best, shortest = centre, distance
    labels[i] = best


@kernel
def nb_spmv(starts, columns, values, x, y):
    row = cuda.grid(1)
    if row < y.size:
        total = float32(0)
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        y[row] = total


@kernel
def nb_print(a, out):
    i = cuda.grid(1)
    if i == 3:
        print("thread", i, "read", a[i])
    out[i] = round(a[i] * 2.5) + int(a[i] / 3)
