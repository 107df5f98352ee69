"""Corners of Numba's API that its own test suite found, kept here because that suite is slow."""

import enum
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cuda.core._utils.cuda_utils import CUDAError
from numba import cuda

from offloadlab.frontends import context

pytestmark = pytest.mark.filterwarnings("ignore:.*Host array used in CUDA kernel")

CACHED_PROGRAM = """
from numba import cuda, float32

@cuda.jit(cache=True)
def overrun(out, column):
    tile = cuda.shared.array((2, 4), float32)
    tile[1, column] = out[0]
    cuda.syncthreads()
    out[0] = tile[1, cuda.threadIdx.x + 3]
"""


class Planet(enum.Enum):
    MARS = (6.4e23, 3.4e6)
    VENUS = (4.9e24, 6.1e6)


def test_grid_sync_orders_blocks(device):
    @cuda.jit
    def reverse(scratch, out):
        i = cuda.grid(1)
        scratch[i] = i
        cuda.cg.this_grid().sync()
        out[i] = scratch[out.size - 1 - i]

    out = np.zeros(128, np.int64)
    reverse[4, 32](cuda.device_array_like(out), out)
    assert out.tolist() == list(range(127, -1, -1))
    assert not device.trace.faults


def test_a_kernel_calls_linked_cuda_source(device):
    source = 'extern "C" __device__ int triple(int* out, int x) { *out = 3 * x; return 0; }'
    triple = cuda.declare_device("triple", "int32(int32)", link=cuda.CUSource(source))

    @cuda.jit
    def apply(values):
        values[0] = triple(values[0])

    values = np.array([14], np.int32)
    apply[1, 1](values)
    assert values[0] == 42


def test_half_precision_runs_and_can_be_inspected_after_linking(device):
    @cuda.jit("void(float16[:])", lto=True)
    def square(values):
        values[0] *= values[0]

    values = np.array([1.5], np.float16)
    square[1, 1](values)
    assert values[0] == 2.25
    assert "mul.f16" in square.inspect_lto_ptx(square.signatures[0])


def test_machine_code_is_there_for_the_disassembler(device):
    @cuda.jit("void()")
    def kernel():
        pass

    assert kernel.overloads[()].library.get_cubin().code.startswith(b"\x7fELF")


def test_an_array_keeps_its_name_after_odd_arguments(device):
    @cuda.jit
    def overrun(planet, nothing, out):
        out[len(nothing)] = planet == Planet.MARS

    overrun[1, 1](Planet.MARS, ((), ()), np.zeros(2))
    assert [fault.kind for fault in device.trace.faults] == ["out_of_bounds"]
    assert "`out[2]`" in device.trace.faults[0].message


def test_a_refused_launch_raises_what_a_gpu_raises(device):
    @cuda.jit(launch_bounds=128)
    def bounded():
        pass

    with pytest.raises(CUDAError, match="CUDA_ERROR_INVALID_VALUE") as raised:
        bounded[1, 256]()
    assert context.finding_for(raised.value).kind == "bad_launch"


def test_a_cached_kernel_gets_the_same_findings(device, tmp_path, monkeypatch):
    path = tmp_path / "cached.py"
    path.write_text(CACHED_PROGRAM)
    runs = []
    for _ in range(2):
        spec = importlib.util.spec_from_file_location("cached", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "cached", module)
        spec.loader.exec_module(module)
        device.trace.findings.clear()
        module.overrun[1, 1](np.zeros(1, np.float32), 4)
        runs.append(device.trace.faults)
    assert sum(module.overrun.stats.cache_hits.values()) == 1
    assert runs[0] == runs[1]
    assert any("`tile[" in fault.message and fault.place.line == 7 for fault in runs[1])


def test_detect_finds_a_supported_device(device, capsys):
    assert cuda.detect()
    assert "H100" in capsys.readouterr().out


def test_what_is_not_modelled_says_so_by_name(device):
    with pytest.raises(NotImplementedError, match="get_ipc_handle") as raised:
        cuda.device_array(1).get_ipc_handle()
    assert context.finding_for(raised.value).kind == "unsupported"


def test_the_upstream_job_forbids_managed_memory_on_a_real_gpu():
    program = "import managed_guard as g; assert g.is_installed(); g.cuda.managed_array(1)"
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).with_name("upstream")), *sys.path]),
        "UPSTREAM_TARGET": "gpu",
        "CUDA_VISIBLE_DEVICES": "",
    }
    child = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert "ManagedMemoryForbidden" in child.stderr
