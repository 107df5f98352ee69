import os

import pytest

from offloadlab import frontends
from offloadlab.vgpu.device import Device

os.environ["NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS"] = "0"


@pytest.fixture
def device():
    """A fresh virtual GPU, which CuPy and Numba code in this process then uses."""
    fresh = Device()
    fresh.budget.warp_instructions = 200_000_000
    frontends.install(fresh)
    return fresh
