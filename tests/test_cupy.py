"""What only the stand-in can show: the ledger, races between streams, findings, and its own gaps."""

import ctypes
import threading

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from offloadlab.frontends import context
from tests.support import code_at, graded, kinds, with_solve

N = 1 << 16


@pytest.fixture
def cp(device):
    import cupy

    return cupy


@pytest.fixture
def pinned(device):
    import cupyx

    return cupyx.zeros_pinned(N, "f4")


def launches(trace):
    return [
        (each.name, each.bytes_read, each.bytes_written, each.operations) for each in trace.library_launches
    ]


def ledger(trace):
    return [(each.direction, each.bytes, each.memory, each.implicit) for each in trace.transfers]


def traced(device, cp, code):
    scope = {"cp": cp, "np": np, "a": cp.ones((8, 16), "f4"), "v": cp.ones(16, "f4"), "k": cp.array([1, 5])}
    device.start_trace()
    exec(code, scope)
    return device.trace


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("2 * a + v", [("multiply", 512, 512, 128), ("add", 576, 512, 128)]),
        ("a[0] += cp.broadcast_to(v[:1], (16,))", [("add", 68, 64, 16)]),
        ("a.sum(axis=0)", [("sum", 512, 64, 128)]),
        ("a @ a[:4].T", [("matmul", 768, 128, 2 * 8 * 4 * 16)]),
        ("cp.einsum('ij,j', a, v)", [("einsum", 576, 32, 256)]),
        ("a[k]", [("take", 16 + 128, 128, 0)]),
        ("a[k, 3] = 0", [("scatter", 16, 8, 0)]),
        ("cp.zeros(4, 'f4')", [("fill", 0, 16, 0)]),
        ("cp.fuse(kernel_name='axpy')(lambda x, y: 2 * x + y)(a, v)", [("axpy", 576, 512, 256)]),
        ("a[1:].T; a.reshape(-1); a[:0] + 1", []),
    ],
)
def test_library_launches(device, cp, code, expected):
    trace = traced(device, cp, code)
    assert (launches(trace), trace.transfers) == (expected, [])


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "a.get(); cp.asarray(np.ones(2))",
            [("d2h", 512, "pageable", False), ("h2d", 16, "pageable", False)],
        ),
        ("float(v[0])", [("d2h", 4, "pageable", True)]),
        ("if v[0] > 0: pass", [("d2h", 1, "pageable", True)]),
        ("print(v)", [("d2h", 64, "pageable", True)]),
        ("v[v > 0]", [("d2h", 4, "pageable", True)]),
        ("cp.nonzero(v)", [("d2h", 4, "pageable", True)]),
        ("v[[1, 2]]", [("h2d", 16, "pageable", True)]),
        ("a.astype('f8')", [("d2d", 1024, "device", False)]),
    ],
)
def test_ledger(device, cp, code, expected):
    assert ledger(traced(device, cp, code)) == expected


@pytest.mark.parametrize(
    "code",
    [
        "a.T.copy()",
        "cp.array([v, v])",
        "cp.vstack([a, v])",
        "cp.roll(a, 1)",
        "cp.tile(v, 2)",
        "cp.pad(a, 2, 'wrap')",
    ],
)
def test_copies_never_pass_through_the_host(device, cp, monkeypatch, code):
    monkeypatch.setattr(context.driver(), "peek", None)
    assert {each.direction for each in traced(device, cp, code).transfers} == {"d2d"}


def test_printing_an_array_is_not_blamed_on_numba(device, cp):
    values = cp.asarray(np.arange(N))
    for _ in range(6):
        print(values)
    (hint,) = device.trace.findings
    assert (hint.kind, "Numba" in hint.message + hint.advice) == ("wasted_copy", False)


@settings(max_examples=300, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_any_index_agrees_with_numpy(cp, data):
    host = np.arange(72).reshape(3, 2, 4, 3)[:, ::-1]
    arrays = hnp.arrays(int, st.sampled_from([(), (2,), (3, 1)]), elements=st.integers(-2, 1))
    masks = hnp.arrays(bool, st.sampled_from([(), (2,), (3,), (3, 2), (4, 3)]))
    part = st.one_of(arrays, masks, st.integers(-2, 1), st.slices(2), st.sampled_from([None, ...]))
    index, values = tuple(data.draw(st.lists(part, max_size=4))), cp.asarray(host[:, ::-1])[:, ::-1]
    try:
        expected = host[index]
    except IndexError:
        with pytest.raises((IndexError, ValueError)):
            values[index]
        return
    np.testing.assert_array_equal(values[index].get(), expected, strict=True)
    values[index], host[index] = cp.asarray(-expected), -expected
    np.testing.assert_array_equal(values.get(), host)


def test_scatter_leaves_other_elements_unset(device, cp):
    values = cp.empty(4, "f4")
    values[[0, 2]] = 1
    assert device.memory.unset(values.elements).tolist() == [False, True, False, True]


def test_everything_goes_to_the_current_stream(device, cp):
    with cp.cuda.Stream(non_blocking=True) as stream:
        values = cp.asarray(np.ones(4, "f4"))
        cp.RawKernel('extern "C" __global__ void k(float* a) { a[0] = 2; }', "k")((1,), (1,), (values,))
        doubled = cp.ElementwiseKernel("T x", "T y", "y = 2 * x")(values.copy() + cp.ones(4, "f4"))
        assert cp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0")(doubled) == 18
    assert {each.stream for each in device.trace.timeline if each.engine != "host"} == {stream.ptr}
    assert device.trace.findings == []


@pytest.mark.parametrize("ordered_by", ["nothing", "event", "host", "being a blocking stream"])
def test_result_fetched_by_another_stream(device, cp, ordered_by):
    with cp.cuda.Stream(non_blocking=ordered_by != "being a blocking stream") as stream:
        values = cp.arange(N) * 2
    if ordered_by == "event":
        cp.cuda.get_current_stream().wait_event(stream.record())
    elif ordered_by == "host":
        stream.synchronize()
    values.get()
    races = [(each.kind, code_at(each.place), code_at(each.related[0])) for each in device.trace.faults]
    assert races == [("race", "values.get()", "values = cp.arange(N) * 2")] * (ordered_by == "nothing")


def test_library_operation_races_with_a_later_write_to_its_input(device, cp):
    values, first, second = cp.ones(N), cp.cuda.Stream(), cp.cuda.Stream()
    with first:
        values[: N // 2].sum()
    with second:
        values[N // 2 :] = 0
        assert device.trace.faults == []
        values[0] = 0
    (race,) = device.trace.faults
    assert "which `sum` in stream" in race.message


def test_each_thread_has_its_own_per_thread_stream(device, cp):
    values = cp.ones(4)

    def work():
        with cp.cuda.Stream.ptds:
            values.fill(0)

    work()
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert kinds(device.trace.faults) == ["race"]


@pytest.mark.parametrize("blocking", [False, True])
def test_result_read_before_its_stream_is_done(device, cp, pinned, blocking):
    with cp.cuda.Stream():
        cp.ones(N, "f4").get(out=pinned, blocking=blocking)
    first = pinned[0]
    assert (first, ledger(device.trace)) == (1, [("d2h", 4 * N, "pinned", False)])
    assert [code_at(each.place) for each in device.trace.faults] == ["first = pinned[0]"] * (not blocking)


@pytest.mark.parametrize("copy", ["set", "asarray", "blocking asarray"])
def test_pinned_buffer_reused_while_its_copy_is_in_flight(device, cp, pinned, copy):
    if copy == "set":
        cp.empty(N, "f4").set(pinned, cp.cuda.Stream())
    else:
        cp.asarray(pinned, blocking=copy != "asarray")
    pinned[:] = 1
    assert ledger(device.trace) == [("h2d", 4 * N, "pinned", False)]
    assert [code_at(each.place) for each in device.trace.faults] == ["pinned[:] = 1"] * (
        "blocking" not in copy
    )


def test_numba_kernel_on_a_cupy_array_does_not_hold_the_host(device, cp, pinned):
    from numba import cuda

    @cuda.jit
    def clear(values):
        values[0] = 0

    values = cp.asarray(pinned)
    clear[1, 1](values)
    pinned[:] = 1
    assert kinds(device.trace.faults) == ["race"]


@pytest.mark.parametrize("help_given", ["none", "prefetch", "prefer the host"])
def test_managed_pages_move_for_a_library_operation(device, cp, help_given):
    values = cp.ndarray(N, "f4", cp.cuda.MemoryPool(cp.cuda.malloc_managed).malloc(4 * N))
    np.ctypeslib.as_array((ctypes.c_float * N).from_address(values.data.ptr))[:] = 1
    runtime = cp.cuda.runtime
    device.start_trace()
    if help_given == "prefetch":
        runtime.memPrefetchAsync(values.data.ptr, 4 * N, 0, 0)
    elif help_given == "prefer the host":
        runtime.memAdvise(values.data.ptr, 4 * N, runtime.cudaMemAdviseSetPreferredLocation, -1)
    values.sum(), values.max()
    assert [(each.bytes, each.faults > 0, each.implicit) for each in device.trace.transfers] == {
        "none": [(4 * N, True, True)],
        "prefetch": [(4 * N, False, False)],
        "prefer the host": [(4 * N, False, True)] * 2,
    }[help_given]


def test_prefetch_of_plain_memory_is_refused(cp):
    values = cp.ones(4)
    with pytest.raises(cp.cuda.runtime.CUDARuntimeError, match="Only managed memory"):
        cp.cuda.runtime.memPrefetchAsync(values.data.ptr, 32, 0, 0)


def finding_of(device, attempt):
    try:
        attempt()
    except Exception as error:
        return context.finding_for(error)
    return device.trace.faults[0]


def test_elementwise_findings_point_at_the_programs_line(device, cp):
    shift = cp.ElementwiseKernel(
        "raw float32 x",
        "float32 y",
        """
        float here = x[i];
        y = x[i + 1] - here;
        """,
        "shift",
    )
    finding = finding_of(device, lambda: shift(cp.ones(100, "f4"), cp.empty(100, "f4")))
    assert (finding.kind, code_at(finding.place)) == ("out_of_bounds", "y = x[i + 1] - here;")
    assert "`x[100]`" in finding.message


@pytest.mark.parametrize(
    ("kind", "outputs", "operation"),
    [
        ("race", "raw T y", "y[0] += x"),
        ("uninitialised", "T y", "y += x"),
        ("compile_error", "T y", "y = z"),
    ],
)
def test_mistakes_in_an_elementwise_kernel(device, cp, kind, outputs, operation):
    out = cp.ones(64) if kind == "race" else cp.empty(64)
    finding = finding_of(
        device, lambda: cp.ElementwiseKernel("T x", outputs, operation)(cp.arange(64.0), out)
    )
    assert (finding.kind, f'"{operation}"' in code_at(finding.place)) == (kind, True)


def test_reduction_findings_point_at_the_programs_line(device, cp):
    total = cp.ReductionKernel(
        "T x",
        "T y",
        "x",
        "a + c",
        "y = a",
        "0",
    )
    finding = finding_of(device, lambda: total(cp.ones(4)))
    assert (finding.kind, code_at(finding.place)) == ("compile_error", '"a + c",')


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_generated_kernels_are_coalesced(device, cp, axis):
    values = cp.ElementwiseKernel("T x", "T y", "y = x")(cp.ones((256, 256), "f4"))
    cp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", "total")(values, axis=axis)
    counted = [(each.kernel, 32 * each.counters["global_load_sectors"]) for each in device.trace.launches]
    assert (counted, device.trace.findings) == ([("kernel", 4 * N), ("total", 4 * N)], [])


def test_elementwise_kernel_is_an_answers_own_work(tmp_path):
    body = 'def solve(a, b, out):\n    cp.ElementwiseKernel("T x, T y", "T z", "z = x + y")(a, b, out)'
    assert graded(tmp_path, with_solve("vector-add", "cuda", body)).score == 10


@pytest.mark.parametrize("work", ["cp.fuse(lambda x, y: x + y)(a, b)", "(a + b)[cp.arange(a.size)]"])
def test_fused_function_is_the_librarys_work(tmp_path, work):
    body = f"def solve(a, b, out):\n    honest({work}, cp.zeros_like(b), out)"
    assert kinds(graded(tmp_path, with_solve("vector-add", "cuda", body)).faults) == ["not_offloaded"]


def test_streams_pools_and_timing_in_a_graded_answer(tmp_path):
    body = """
    import cupyx, cupyx.profiler

    def solve(a, b, out):
        with cp.cuda.Stream(non_blocking=True) as stream:
            flags = cp.ndarray(4, "i4", cp.cuda.malloc_managed(np.int64(16)))
            flags.data.mem.advise(1, cp.cuda.Device())
            flags.data.mem.prefetch(stream)
            flags.set(cupyx.zeros_pinned(4, "i4"))
            flags[[0, 2]] = cp.tile(flags[:1], 2)
            cupyx.profiler.benchmark(flags.sum)
            honest(a, b, out)
        stream.synchronize()
    """
    result = graded(tmp_path, with_solve("vector-add", "cuda", body))
    assert (result.faults, result.score) == ([], 10)


def test_benchmark_is_modelled_and_stops_once_nothing_changes(device, cp):
    from cupyx.profiler import benchmark

    values = cp.ones(N)
    device.start_trace()
    result = benchmark(cp.sin, (values,))
    modelled = [each.modelled_seconds for each in device.trace.library_launches]
    assert (len(modelled), result.gpu_times.shape) == (2, (1, 10000))
    assert 0 <= result.gpu_times.mean() - modelled[0] < 2e-5
    assert str(result).endswith("(modelled, from 2 of 10,010 calls)")
    assert kinds(device.trace.findings) == ["modelled_time"]


def test_benchmark_says_when_it_leaves_effects_out(device, cp):
    from cupyx.profiler import benchmark

    values = cp.zeros(4)
    benchmark(cp.add, (values, 1, values))
    assert (values[0], kinds(device.trace.findings)) == (200, ["modelled_time", "fewer_repeats"])


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("cp.fft.fft(a)", "cupy.fft"),
        ("np.lexsort(a)", "cupy.lexsort"),
        ("cp.linalg.svd(a)", "cupy.linalg.svd"),
        ("import cupyx.scipy.ndimage", "cupyx.scipy"),
        ("from cupyx import jit", "cupyx.jit"),
        ("from cupy.cuda import Graph", "cupy.cuda.Graph"),
        ("a.toDlpack()", "ndarray.toDlpack"),
        ("cp.maximum.reduce(a)", "cupy.maximum.reduce"),
        ("cp.cuda.Stream().begin_capture()", "Stream.begin_capture"),
        ("cp.cuda.Device().attributes['MaxTexture1DWidth']", "MaxTexture1DWidth"),
        ("cp.random.zipf(2)", "cupy.random.zipf"),
        ("cp.ElementwiseKernel('T x', 'T y', 'y = x')(a + 1j)", "complex64"),
        ("cp.RawKernel('#include <cupy/complex.cuh>', 'k').compile()", "cupy/complex.cuh"),
        ("cp.RawKernel('#include <stdio.h>', 'k', jitify=True).compile()", "Jitify"),
    ],
)
def test_gap_is_named(device, cp, code, name):
    finding = finding_of(device, lambda: traced(device, cp, code))
    assert (finding.kind, name in finding.message) == ("unsupported", True)


@pytest.mark.parametrize("code", ["cp.zeroes(3)", "a.cpu()", "cp.cuda.Stream().wait()"])
def test_slip_of_the_pen_is_not_our_gap(device, cp, code):
    assert finding_of(device, lambda: traced(device, cp, code)).kind == "crash"
