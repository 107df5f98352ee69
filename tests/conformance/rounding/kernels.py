"""The same in Numba, whose literals and integer mixing bring in float64."""

from numba import cuda, float32


@cuda.jit
def nb_cross_product(values, out):
    i = cuda.grid(1)
    a, b, c, d, e = values[i]
    out[i, 0] = a * b - c * d
    out[i, 1] = e - a * c


@cuda.jit
def nb_promoted(values, out):
    i = cuda.grid(1)
    a, b, c, d, e = values[i]
    out[i, 0] = 0.3 * a - b * c + d / 3
    out[i, 1] = (a - 2 * e) ** 2 - d * 0.7


@cuda.jit
def nb_logistic_map(values, out):
    i = cuda.grid(1)
    x = values[i, 0]
    for _ in range(20):
        x = float32(3.7) * (x - x * x)
    out[i, 0] = x
