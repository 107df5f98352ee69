"""RawKernel, RawModule, ElementwiseKernel and ReductionKernel."""

import cupy as cp
import numpy as np
import pytest

SCALE = """
extern "C" __global__ void scale(float* values, float factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] *= factor;
}
"""
squared_difference = cp.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "squared_difference")
norm = cp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "l2_norm")


def ramp(*shape, dtype="f4"):
    return cp.arange(np.prod(shape), dtype=dtype).reshape(shape)


def test_raw_kernel():
    values, scale = ramp(100), cp.RawKernel(SCALE, "scale")
    scale((4,), (32,), (values, cp.float32(2), 100))
    assert values.tolist() == list(range(0, 200, 2))
    assert (scale.name, scale.max_threads_per_block, scale.attributes["shared_size_bytes"]) == (
        "scale",
        1024,
        0,
    )


def test_raw_module_with_templates_constants_and_dynamic_shared_memory():
    code = """
    __constant__ int offset[1];
    template <class T> __global__ void reverse(T* values) {
      extern __shared__ double staged[];
      staged[threadIdx.x] = values[threadIdx.x];
      __syncthreads();
      values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] + offset[0];
    }"""
    module, values = cp.RawModule(code=code, name_expressions=["reverse<int>"]), ramp(64, dtype="i4")
    cp.ndarray((1,), cp.int32, module.get_global("offset"))[...] = 100
    module.get_function("reverse<int>")((1,), (64,), (values,), shared_mem=64 * 8)
    assert values.tolist() == list(range(163, 99, -1))


@pytest.mark.refused
@pytest.mark.parametrize(
    ("error", "attempt"),
    [
        (cp.cuda.compiler.CompileException, lambda: cp.RawKernel("not C++", "k").compile()),
        (cp.cuda.driver.CUDADriverError, lambda: cp.RawKernel(SCALE, "other").compile()),
        (
            cp.cuda.driver.CUDADriverError,
            lambda: cp.RawKernel(SCALE, "scale")((1,), (2048,), (ramp(1), cp.float32(1), 1)),
        ),
        (TypeError, lambda: cp.RawKernel(SCALE, "scale")(1, 1, (ramp(1), cp.float32(1), 1))),
        (TypeError, lambda: cp.RawKernel(SCALE, "scale")((1,), (1,), (np.ones(4, "f4"), cp.float32(1), 0))),
        (cp.cuda.compiler.CompileException, lambda: cp.ElementwiseKernel("T x", "T y", "x = y")(ramp(2))),
        (TypeError, lambda: squared_difference(ramp(2), ramp(2, dtype="f8"))),
        (TypeError, lambda: squared_difference(ramp(2), np.ones(2, "f4"))),
        (TypeError, lambda: squared_difference(ramp(2))),
        (ValueError, lambda: squared_difference(ramp(2), ramp(3))),
        (ValueError, lambda: squared_difference(ramp(2), ramp(2), size=2)),
        (ValueError, lambda: squared_difference(ramp(2, 2), ramp(2), ramp(2))),
        (ValueError, lambda: cp.ElementwiseKernel("raw T x", "raw T y", "y[i] = x[i]")(ramp(2), ramp(2))),
        (ValueError, lambda: cp.ElementwiseKernel("T i", "T y", "y = i")),
        (KeyError, lambda: cp.ElementwiseKernel("X x", "Y y", "y = x")(ramp(2))),
        (IndexError, lambda: norm(ramp(2), axis=1)),
    ],
)
def test_refusal(error, attempt):
    with pytest.raises(error):
        attempt()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i4", "u8"])
def test_elementwise_placeholder_and_broadcasting(dtype):
    x, y = ramp(2, 5, dtype=dtype), ramp(5, dtype=dtype)
    result = squared_difference(x, y)
    assert (result.dtype, result.tolist()) == (dtype, [[0] * 5, [25] * 5])
    assert squared_difference(y, 2).tolist() == [4, 1, 0, 1, 4]


def test_elementwise_on_views_and_into_a_given_output():
    x, out = ramp(30, 20), cp.zeros((20, 60), "f4")
    target = out[:, ::2]
    assert squared_difference(x.T[::-1], x[0, 1], target) is target
    cp.testing.assert_array_equal(target, (x.T[::-1] - 1) ** 2)
    assert (out[:, 1::2].any().item(), squared_difference(x[:0], 1).shape) == (False, (0, 20))
    assert squared_difference(x[0, 3], 1).item() == 4


def test_elementwise_raw_index_and_size():
    add_reversed = cp.ElementwiseKernel("T x, raw T y", "T z", "z = x + y[_ind.size() - i - 1]")
    assert add_reversed(ramp(300), ramp(300)).tolist() == [299] * 300
    assert add_reversed(cp.zeros(6, "f4"), ramp(2, 3).T).tolist() == [5, 2, 4, 1, 3, 0]
    squares = cp.ElementwiseKernel("", "raw int64 out", "out[i] = i * i")
    assert squares(size=4).tolist() == [0, 1, 4, 9]
    count = cp.ElementwiseKernel("int32 x", "raw int64 bins", "atomicAdd(&bins[x % bins.size()], 1LL)")
    assert count(ramp(1000, dtype="i4"), cp.zeros(3, "i8"), block_size=64).tolist() == [334, 333, 333]


def test_elementwise_positions():
    transpose = cp.ElementwiseKernel(
        "raw T x",
        "T y",
        "ptrdiff_t at[] = {_ind.get()[1], _ind.get()[0]}; y = x[at] + x.shape()[1]",
        reduce_dims=False,
    )
    cp.testing.assert_array_equal(transpose(ramp(2, 3), cp.empty((3, 2), "f4")), ramp(2, 3).T + 3)


def test_elementwise_preamble_and_several_outputs():
    kernel = cp.ElementwiseKernel(
        "float64 x, int32 limit",
        "float64 y, bool is_large",
        """
        is_large = x > limit;  // a comment
        y = 0;
        if (is_large) continue;
        y = twice(x) * unit;
        """,
        "limited",
        preamble="template <class N> __device__ N twice(N x) { return x + x; }",
        loop_prep="double unit = cos(2 * M_PI)",
    )
    y, is_large = kernel(ramp(4, dtype="f8"), 2)
    assert (y.tolist(), is_large.tolist()) == ([0, 2, 4, 0], [False, False, False, True])


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 2)])
def test_reduction_axes(axis, keepdims):
    x = ramp(3, 37, 50, dtype="f8")[:, ::-1]
    expected = np.sqrt((x.get() ** 2).sum(axis, keepdims=keepdims))
    np.testing.assert_allclose(norm(x, axis=axis, keepdims=keepdims).get(), expected, strict=True)


def test_reduction_of_two_inputs_into_a_given_output():
    dot = cp.ReductionKernel(
        "T a, T b, T k", "float64 out", "a * b * k", "a + b", "out = a", "0", "scaled_dot"
    )
    out = cp.empty(2, "f8")
    assert dot(ramp(2, 3), ramp(3), 2, axis=1, out=out) is out
    assert (out.tolist(), norm(ramp(0)).item()) == ([10, 28], 0)


def test_reduction_sizes_and_own_type():
    mean = cp.ReductionKernel(
        "T x", "float64 m", "x", "a + b", "m = a / (_in_ind.size() / _out_ind.size())", "0", "mean"
    )
    assert mean(ramp(2, 4, dtype="i4"), axis=1).tolist() == [1.5, 5.5]
    spread = cp.ReductionKernel(
        "float32 x",
        "float32 y",
        "Range(x, x)",
        "Range(min(a.low, b.low), max(a.high, b.high))",
        "y = a.high - a.low",
        "1e30f, -1e30f",
        "spread",
        reduce_type="Range",
        preamble="""struct Range {
          float low, high;
          __device__ Range() {}
          __device__ Range(float l, float h) : low(l), high(h) {}
        };""",
    )
    assert spread(ramp(3, 1000) + 5, axis=0).tolist() == [2000] * 1000
