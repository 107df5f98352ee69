"""A pytest plugin that gives each test a fresh trace and budget on the virtual GPU."""

import faulthandler
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from offloadlab.frontends import context
from offloadlab.vgpu.launching import Budget

WARP_INSTRUCTIONS = 2_000_000_000
# The budget stops kernels. This ends a worker that is stuck anywhere else.
SECONDS = 1200


@pytest.fixture(autouse=True)
def fresh_trace(request: pytest.FixtureRequest) -> Iterator[None]:
    """The device itself stays, since the suite keeps compiled kernels and arrays from test to test."""
    device = context.driver().plain
    device.start_trace()
    device.budget = Budget(WARP_INSTRUCTIONS)
    faulthandler.dump_traceback_later(SECONDS, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()
    for fault in device.trace.faults:
        place = f"{Path(fault.place.file).name}:{fault.place.line}" if fault.place else "no line"
        request.node.user_properties.append(("fault", f"{fault.kind} at {place}: {fault.message}"))
