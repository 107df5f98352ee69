"""The virtual GPU, as the few calls that a front end makes."""

import ctypes
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from offloadlab.calls import Code, KernelInfo, Launch, Purpose, View
from offloadlab.findings import Finding, FindingError, stop, unsupported
from offloadlab.profiles import H100, Profile
from offloadlab.ptx.syntax import PtxError
from offloadlab.trace import LaunchRecord, Trace, Transfer
from offloadlab.vgpu import rules
from offloadlab.vgpu.core.layout import MAX_CLOCK
from offloadlab.vgpu.core.load import advance
from offloadlab.vgpu.diagnosis import diagnose
from offloadlab.vgpu.execution import Execution
from offloadlab.vgpu.memory import Memory
from offloadlab.vgpu.modules import LoadedModule
from offloadlab.vgpu.samples import MOST_SAMPLES, collect_samples
from offloadlab.vgpu.services import Services


def _print(text: str) -> bool:
    sys.stdout.write(text)
    return True


@dataclass
class Budget:
    """What kernels may still spend. Instructions are counted, so every machine stops at the same point."""

    warp_instructions: float = math.inf
    deadline: float = math.inf


class Device:
    def __init__(
        self, profile: Profile = H100, memory_bytes: int = 16 << 30, output: Callable[[str], bool] = _print
    ) -> None:
        self.profile, self.memory = profile, Memory(memory_bytes)
        self.trace, self.budget = Trace(), Budget()
        self.services = Services(output)
        self.modules: list[LoadedModule] = []
        self._clock = 0
        self._lock = threading.RLock()

    @contextmanager
    def _call(self) -> Iterator[None]:
        """One call at a time. Whatever stops it stays in the trace, even if the program catches it."""
        with self._lock:
            try:
                try:
                    yield
                except PtxError as error:
                    raise unsupported(f"this PTX ({error})") from error
            except FindingError as error:
                self.trace.add(error.finding)
                raise

    def note(self, finding: Finding) -> None:
        self.trace.add(finding)

    def allocate(self, nbytes: int) -> int:
        with self._call():
            return self.memory.allocate(nbytes).address

    def map_host(self, host_address: int, nbytes: int) -> int:
        with self._call():
            return self.memory.adopt(
                np.ctypeslib.as_array((ctypes.c_uint8 * nbytes).from_address(host_address))
            ).address

    def free(self, address: int) -> None:
        with self._call():
            self.memory.free(address)

    def memory_info(self) -> tuple[int, int]:
        return self.memory.capacity - self.memory.used, self.memory.capacity

    def read(self, view: View, purpose: Purpose) -> bytes:
        with self._call():
            self.trace.transfers += [Transfer("d2h", view.nbytes)] * (purpose == "copy")
            return self.memory.read(view)

    def write(self, view: View, purpose: Purpose, data: bytes) -> None:
        with self._call():
            self.trace.transfers += [Transfer("h2d", view.nbytes)] * (purpose == "copy")
            self.memory.write(view, data)

    def copy(self, destination: int, source: int, nbytes: int) -> None:
        self.assign(View.of_bytes(destination, nbytes), "u1", View.of_bytes(source, nbytes), "u1")

    def assign(self, destination: View, destination_type: str, source: View, source_type: str) -> None:
        with self._call():
            self.trace.transfers.append(Transfer("d2d", max(source.nbytes, destination.nbytes)))
            self.memory.assign(destination, destination_type, source, source_type)

    def load(self, code: Code) -> int:
        with self._call():
            self.modules.append(LoadedModule(code, self.memory, self.profile))
            return len(self.modules) - 1

    def describe(self, module: int, kernel: str) -> KernelInfo | None:
        with self._call():
            found = self.modules[module].kernel(kernel)
            return found.info if found else None

    def variable(self, module: int, name: str) -> View | None:
        with self._call():
            found = self.modules[module].variable(name)
            return View.of_bytes(found.address, found.data.size) if found else None

    def launch(self, launch: Launch, data: bytes) -> None:
        with self._call():
            kernel = self.modules[launch.module].kernel(launch.kernel)
            if kernel is None or len(data) != kernel.parameter_bytes:
                raise stop("bad_argument", f"The arguments do not fit `{launch.title}`.", place=launch.place)
            rules.check_launch(kernel, launch)
            if self._clock > MAX_CLOCK // 2:
                self._clock = 0
                self.memory.forget_accesses()
            advance()
            started = time.perf_counter()
            execution = Execution(kernel, launch, data, self.memory, self._clock)
            if not any(each.kernel == launch.title for each in self.trace.launches):
                execution.keep_samples(MOST_SAMPLES)
            execution.machine.serves_printf = self.services.wants_output
            try:
                finished = execution.run(self.services, self._check_budget)
            finally:
                findings = self._conclude(execution, started)
            if not finished:
                raise FindingError(findings[-1])

    def _check_budget(self, execution: Execution) -> None:
        if execution.machine.steps > self.budget.warp_instructions or time.monotonic() > self.budget.deadline:
            raise stop(
                "timeout",
                f"`{execution.launch.title}` is still running after {execution.machine.steps:,} instructions,"
                " which is past the limit.",
                "Look for a loop that never ends, or a grid far larger than the data.",
                execution.place,
            )

    def _conclude(self, execution: Execution, started: float) -> list[Finding]:
        kernel, launch, machine = execution.kernel, execution.launch, execution.machine
        self._clock = machine.clock
        self.budget.warp_instructions -= machine.steps
        counters, lines = kernel.counter_plan.count(execution.ops)
        counters["longest_thread_instructions"] = machine.longest_thread
        counters["longest_block_instructions"] = machine.longest_block
        shared_bytes = kernel.info.shared_bytes + launch.shared_bytes
        record = LaunchRecord(
            kernel=launch.title,
            grid=launch.grid,
            block=launch.block,
            place=launch.place,
            seconds=time.perf_counter() - started,
            samples=list(collect_samples(execution)),
            counters=counters,
            lines=lines,
            registers=kernel.resources.registers,
            barriers=kernel.resources.barriers,
            spill_bytes=kernel.resources.spill_bytes,
            shared_bytes=shared_bytes,
            occupancy=self.profile.occupancy(
                execution.plan.threads, kernel.resources.registers, shared_bytes, kernel.resources.barriers
            ),
        )
        self.trace.launches.append(record)
        findings = diagnose(execution)
        for finding in findings + rules.hints(record):
            self.trace.add(finding)
        self.memory.shadows.give_back()
        for address in execution.temporary:
            self.memory.free(address)
        return findings
