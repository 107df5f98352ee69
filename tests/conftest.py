import os

import pytest

from offloadlab import frontends
from offloadlab.vgpu.device import Device

os.environ["NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS"] = "0"


def pytest_addoption(parser):
    parser.addoption("--real-gpu", action="store_true", help="run tests/api on real CuPy, Numba and a GPU")
    parser.addoption(
        "--real-managed-memory",
        action="store_true",
        help="with --real-gpu, also run the tests of managed memory, which can hang a shared GPU",
    )


@pytest.fixture
def device(request):
    """A fresh virtual GPU, which CuPy and Numba code in this process then uses."""
    if request.config.getoption("--real-gpu"):
        pytest.skip("one process cannot have both real CuPy and the stand-in")
    fresh = Device()
    fresh.budget.warp_instructions = 200_000_000
    frontends.install(fresh)
    return fresh
