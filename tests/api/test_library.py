"""CuPy's functions give NumPy's values, shapes and types, and refuse what NumPy would convert."""

import copy
import pickle

import cupy as cp
import numpy as np
import pytest

LIKE_NUMPY = """
    a + 1; a * 2.5; a / n; n / 2; n // 3; n % 5; u + 200; u * 0.5; -a; a ** 2; 2 - a; a + v; a + np.float64(1)
    n << 1; ~n; (a > 0) & (n < 5); a == a; abs(a); divmod(n, 3); a.T + 1; a[::-1, ::2] * 2
    xp.sqrt(n); xp.sqrt(u); xp.exp(a); xp.tanh(a); xp.maximum(a, 0); xp.arctan2(a, v); xp.isnan(a); xp.modf(a)
    xp.add(n, n, dtype='f4'); xp.add.reduce(a); xp.add.accumulate(n); xp.multiply.outer(v, v); np.sin(a)
    a.sum(); u.sum(); n.sum(axis=0); (a > 0).sum(); a.sum(1, keepdims=True); xp.sum(a, dtype='f8'); np.sum(a)
    a.mean(); n.mean(0); a.std(); a.var(ddof=1); a.max(); xp.min(a, axis=1); a.argmax(); xp.argmin(a, 0)
    v.prod(); (a > 0).any(); xp.all(n >= 0, axis=0); xp.cumsum(u); a.cumsum(1); xp.count_nonzero(n)
    xp.median(a); xp.percentile(a.astype('f8'), 30); xp.nansum(a); xp.average(a, 0); xp.ptp(a)
    a @ a.T; a @ v; xp.dot(v, v); n @ n.T; xp.matmul(c, c.transpose(0, 2, 1)); xp.outer(v, v); xp.vdot(a, a)
    xp.einsum('ij,kj->ik', a, a); xp.tensordot(c, c, ((1, 2), (1, 2))); xp.trace(a)
    xp.linalg.solve(a @ a.T + 1, v[:4]); xp.linalg.inv(xp.eye(3) * 2)
    xp.sort(a); xp.argsort(v); xp.unique(n % 3); xp.searchsorted(xp.sort(v), a); xp.bincount(u.ravel() % 7)
    xp.histogram(a, 4, (-3, 3))[0]; xp.nonzero(n % 2); xp.where(n > 3); xp.where(a > 0, a, 0)
    xp.clip(a, -1, 1); a.clip(0); xp.round(a, 1); xp.diff(n); xp.isclose(a, a); xp.allclose(a, a); xp.tril(a)
    xp.array_equal(n, n); xp.diag(v); xp.meshgrid(v, v[:2]); (a + 1j).conj(); (a + 2j).imag; a.real
    xp.arange(5); xp.arange(1, 2, 0.25, dtype='f4'); xp.linspace(0, 1, 5); xp.eye(3, k=1); xp.zeros((2, 0))
    xp.ones(3, 'i2'); xp.full((2, 2), 7); xp.full_like(a, 2); xp.zeros_like(n); xp.array([[1, 2.5]])
    xp.array([v, v]); xp.array([a.sum(), a.max()]); xp.array(v, ndmin=2); a.astype('i4'); n.astype(bool)
    a.reshape(-1, 3); a.T.reshape(-1); a.T.ravel(); a.flatten('F'); xp.moveaxis(c, 0, 2); xp.expand_dims(v, 1)
    xp.broadcast_to(v, (2, 6)); xp.flip(a, 0); a.diagonal(); a.view('i4'); xp.split(a, 2); xp.atleast_2d(v)
    xp.concatenate([a, n]); xp.concatenate([a, a], axis=-1); xp.stack([v, v], 1); xp.hstack([v, v])
    xp.vstack([a, v]); xp.column_stack([v, v]); xp.append(v, v); xp.roll(a, 2); xp.roll(a, (1, -1), (0, 1))
    xp.tile(v, (2, 2)); xp.repeat(a, 2, 0); v.repeat(2); xp.pad(a, 1); xp.pad(a, ((1, 2), (0, 3)), 'edge')
    xp.pad(a, 2, 'reflect'); xp.pad(v, 8, 'wrap'); xp.take(a, k, 1); a.take(k)
    a[1]; a[1, 2]; a[..., None]; a[-1, 1:5:2]; a[k]; a[:, k]; a[k, k]; a[[0, 2]]; a[np.array([1, 1])]
    a[a > 99]; a[:, v > 0]; a[1, k]; c[k % 2, :, k]; c[:, k % 3, k]; c[0, :, k]; c[..., k]; a[k[:, None], k]
    v[v.argmax()]; v[-k]; c[c[:, :, 0] > 0]; a.T[k, 1:]; v[k[:0]]; a[None, k]
    v[:k[0]]; v[:0][v[:0] > 0]; np.float32(0) < a; a == None; xp.allclose(v, np.ones(6)); xp.diag([1, 2])
    xp.hstack([v, np.ones(2)]); xp.histogram(a, bins=np.arange(3.0))[0]; xp.gradient(a); xp.tile([1, 2], 2)
    xp.linalg.norm(a); xp.convolve(v, v[:3], 'same'); xp.argwhere(n > 20); xp.array(3); a[a > 0]
"""
REFUSED = {
    TypeError: """
        np.asarray(a); np.array([a, a]); a + host; host + a; a * [1]; cp.sin(host); cp.sin([1.0]); a @ host.T
        cp.dot(host, a.T); cp.concatenate([a, host]); cp.where(a > 0, a, host); cp.add(a, a, out=host)
        n.__iadd__(0.5); len(a[0, 0]); a.set(host.astype('f8')); a.get(out=host.astype('f8')); cp.zeros(2.5)
        cp.copyto(n, a); cp.add(a, a, where=True); float(a); cp.ascontiguousarray(host)
        a + np.array(2.0); range(k[0]); cp.zeros(k[0]); cp.dot(a, 2); a.sum(initial=1); cp.argmax(host)
    """,
    ValueError: """
        a + v[:2]; a.reshape(5); bool(a); a.__setitem__(..., host); a.set(host[:2]); a @ a; cp.zeros(-1)
        cp.concatenate([a, a.T]); cp.array(['x']); a[:0].max(); a.__setitem__(0, v[:2]); cp.copyto(a, host)
        v.__setitem__(..., [1] * 6); a[k, k[:2]]; a.get(order='K')
    """,
    IndexError: "a[4]; a[0, 0, 0]; a[v]; a[v > 0]; a[9, k]; a.sum(axis=2)",
    OverflowError: "u + 300; u.fill(300); cp.full(2, -1, 'u1')",
    RuntimeError: "a[:, ::2].set(host[:, ::2]); a[:, :3].get(out=host[:, ::2])",
    AttributeError: "cp.zeroes; a.cpu; cp.sum([1, 2])",
}


def expressions(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(";")]


def names(xp):
    rng = np.random.default_rng(0)
    arrays = {
        "a": rng.standard_normal((4, 6), np.float32),
        "c": rng.standard_normal((2, 3, 4), np.float32),
        "v": rng.standard_normal(6, np.float32),
        "n": np.arange(1, 25, dtype=np.int32).reshape(4, 6),
        "u": np.arange(24, dtype=np.uint8).reshape(4, 6) * 10,
        "k": np.array([3, 0, 1]),
    }
    return {name: xp.asarray(array) for name, array in arrays.items()} | {"xp": xp, "np": np}


def as_sequence(result):
    return result if isinstance(result, tuple | list) else [result]


@pytest.mark.parametrize("expression", expressions(LIKE_NUMPY))
def test_result_is_numpys(expression):
    results, expected = (as_sequence(eval(expression, names(xp))) for xp in (cp, np))
    for result, wanted in zip(results, map(np.asarray, expected), strict=True):
        assert (type(result), result.shape, result.dtype) == (cp.ndarray, wanted.shape, wanted.dtype)
        np.testing.assert_allclose(
            result.get(), wanted, rtol=1e-3 if wanted.itemsize == 2 else 1e-4, atol=1e-5
        )


@pytest.mark.parametrize(
    "statement",
    expressions("""
        a[1] = 5; a[:, 1:3] = v[:2]; a[...] = n; a[1:] += 1; a *= v; a[1:] = a[:-1].copy(); a.fill(2)
        a[a > 0] = 0; a[a > 0] *= 2; a[k] = v; a[:, k] = a[:, :3] + 1; a[k, k] = [1, 2, 3]
        xp.add.at(v, k // 2, 1); xp.maximum.at(n, k, 12); xp.add(a, 1, a); xp.negative(v, out=a[0])
        a.sum(axis=0, out=v); xp.dot(a[:, :4].copy(), a.copy(), a); xp.copyto(a, v)
        a.reshape(-1)[3] = 0; a.T[0] = 1; a[k][0] = 99; a[0, 0] = np.float64(3); n[0] = 2.7
        a.sort(); c[k[1:], :, k[1:]] = 9; a.shape = 6, 4; xp.copyto(a, 0, where=a > 0)
    """),
)
def test_statement_changes_what_numpys_does(statement):
    ours, expected = names(cp), names(np)
    exec(statement, ours)
    exec(statement, expected)
    for name in "acvn":
        np.testing.assert_allclose(ours[name].get(), expected[name], rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    ("error", "expression"), [(error, each) for error, text in REFUSED.items() for each in expressions(text)]
)
def test_refusal(error, expression):
    scope = names(cp) | {"cp": cp, "host": np.ones((4, 6), np.float32)}
    with pytest.raises(error):
        eval(expression, scope)


def test_some_functions_leave_a_numpy_array_on_the_host():
    host = np.arange(4.0)
    assert [type(each(host)) for each in (cp.sum, cp.sort, cp.transpose)] == [np.float64, *[np.ndarray] * 2]


def test_singular_matrix_raises_nothing():
    assert not cp.isfinite(cp.linalg.inv(cp.zeros((2, 2)))).any()


def test_float_index_is_rounded_down():
    assert (cp.arange(4)[1.5].item(), cp.arange(4)[4 / 2 :].tolist()) == (1, [2, 3])


def test_index_arrays_wrap_round():
    values = cp.arange(3)
    assert values[cp.array([1, 3, -4])].tolist() == [1, 0, 2]


@pytest.mark.parametrize("count", [10, 5000, 100_000])
def test_scattered_indexes_into_a_large_array(count):
    host = np.arange(1 << 18).reshape(-1, 2)
    values, picks = cp.asarray(host), np.random.default_rng(0).permutation(len(host) - 9)[:count] + 5
    cp.testing.assert_array_equal(values[picks], host[picks])
    values[picks, 1], host[picks, 1] = -1, -1
    cp.testing.assert_array_equal(values, host)


def test_conversions_to_python():
    values = cp.array([1.5, 2.5])
    assert (float(values[0]), int(values[1]), bool(values[0] > 1), values[1].item()) == (1.5, 2, True, 2.5)
    assert (str(values), repr(values), f"{values.sum():.1f}") == ("[1.5 2.5]", "array([1.5, 2.5])", "4.0")
    assert [type(each) for each in values] == [cp.ndarray] * 2
    assert (cp.get_array_module(values), cp.get_array_module(values.get())) == (cp, np)


def test_layouts():
    a = cp.zeros((4, 6), "f4")
    assert (a.strides, a.T.strides, a[1:, ::2].strides, a.nbytes, a.device.id) == (
        (24, 4),
        (4, 24),
        (24, 8),
        96,
        0,
    )
    assert (a[1].base is a, a[1].data.ptr - a.data.ptr, a.flags.owndata, a[1].flags.owndata) == (
        True,
        24,
        True,
        False,
    )
    assert [each.flags.c_contiguous for each in (a.T.copy(), cp.copy(a.T), a.T.astype("f8"))] == [
        True,
        False,
        False,
    ]
    assert cp.asarray(np.zeros((4, 6), order="F")).flags["F_CONTIGUOUS"]
    assert (a.T.get().flags.c_contiguous, a.T.get(order="A").flags.f_contiguous) == (True, True)
    assert (cp.asarray(a) is a, cp.array(a) is a, a.astype("f4", copy=False) is a) == (True, False, True)
    assert (a.T + 1).flags.c_contiguous


def test_copies_are_independent():
    values = cp.arange(3)
    twins = copy.copy(values), copy.deepcopy(values), pickle.loads(pickle.dumps(values))
    values += 1
    assert [(type(twin), twin.tolist()) for twin in twins] == [(cp.ndarray, [0, 1, 2])] * 3


def test_random_numbers():
    first, second = (cp.random.default_rng(7).random(4000, dtype=cp.float32) for _ in range(2))
    assert (first.dtype, bool((first == second).all()), 0.45 < first.mean() < 0.55) == (
        np.float32,
        True,
        True,
    )
    rng = cp.random.default_rng(1)
    assert set(rng.integers(2, 5, size=200).tolist()) == {2, 3, 4}
    assert 0.9 < rng.standard_normal((50, 80)).std() < 1.1
    draws = []
    for _ in range(2):
        cp.random.seed(3)
        draws.append(cp.random.rand(2, 3, dtype=cp.float32).tolist())
    assert draws[0] == draws[1]
    made = (
        cp.random.randn(2),
        cp.random.randint(0, 9, 2),
        cp.random.uniform(0, 1, 2, cp.float32),
        cp.random.random(2),
    )
    assert [each.dtype.name for each in made] == ["float64", "int64", "float32", "float64"]
    assert sorted(cp.random.permutation(5).tolist()) == [0, 1, 2, 3, 4]


def test_fuse():
    @cp.fuse()
    def squared_distance(x, y):
        return cp.sum((x - y) * (x - y))

    @cp.fuse(kernel_name="update")
    def update(x, y):
        y += cp.where(x > 1, cp.sqrt(x * x), 0) * 2

    @cp.fuse()
    def scaled(factor, x):
        return factor * x + 1.5

    x, y = cp.arange(4, dtype=cp.float32), cp.ones(4, cp.float32)
    assert (squared_distance(x, y).item(), squared_distance(x, y).dtype) == (6, np.float32)
    assert (update(x, y), y.tolist()) == (None, [1, 1, 5, 7])
    assert (scaled(2.0, x).dtype, scaled(2, x).tolist()) == (np.float32, [1.5, 3.5, 5.5, 7.5])
    assert squared_distance(np.ones(2), np.zeros(2)) == 2
