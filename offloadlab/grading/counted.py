"""Run an answer's cases on the virtual GPU."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from offloadlab.calls import View
from offloadlab.findings import Finding, FindingError
from offloadlab.grading.cases import Case
from offloadlab.grading.channel import Argument, Command, Load, Solve
from offloadlab.grading.exercise import Exercise, Output
from offloadlab.grading.gate import Gate
from offloadlab.grading.limits import Limits
from offloadlab.grading.process import KEPT_OUTPUT_BYTES, Worker
from offloadlab.trace import Trace
from offloadlab.vgpu.device import Device
from offloadlab.vgpu.launching import Budget

_DEPENDS_ON_ORDER = (
    "It is right in one order of blocks and warps, and wrong in another, and a GPU may choose any. Each"
    " atomic is one step, but other threads can come between two of them."
)
_SHORTEST_ROW_BYTES = 64
_KERNELS_DO_THE_WORK = (
    "In this exercise your own kernels must do the work, with the data staying on the device."
)


class CountedRun:
    """`trace` is that of the last case, which is the counted one if there is no fault."""

    def __init__(self, exercise: Exercise, worker: Worker, limits: Limits, rng: np.random.Generator) -> None:
        self.exercise, self.worker, self.limits, self.rng = exercise, worker, limits, rng
        self.device = Device(memory_bytes=limits.device_bytes, output=self._print)
        self.gate = Gate(self.device, limits)
        self.printed = ""
        self.trace = Trace()
        self.failed_case = ""
        self.too_slow = False

    def _print(self, text: str) -> bool:
        self.printed += text
        return len(self.printed) < KEPT_OUTPUT_BYTES

    def run(self, path: Path) -> list[Finding]:
        """The first failing case's faults, or else the hints."""
        # What the file launches while it is imported is the student's own testing.
        if error := self._ask(Load(str(path)), self.limits.large_case_instructions):
            return [error]
        exercise, hints = self.exercise, Trace()
        small = list(exercise.sizes(self.rng))
        large = [*exercise.large_sizes, exercise.counted_size]
        for size, is_large in [(size, False) for size in small] + [(size, True) for size in large]:
            faults = self._faults(size, is_large)
            if is_large and self._only_ran_out(faults):
                self.failed_case, self.too_slow = "", True
                message = (
                    "The kernels are right at every small size, and too slow to finish a large one."
                    f" {faults[0].message}"
                )
                advice = "No target can be counted. Look for work that every thread repeats."
                return [Finding("missed_target", message, faults[0].place, advice, "target")]
            if faults:
                return faults
            for hint in self.trace.findings:
                hints.add(hint)
        return self._faults_in_another_order(small[-1]) or hints.findings

    def _faults(self, size: Any, is_large: bool) -> list[Finding]:
        case = Case.draw(self.exercise, self.rng, size)
        error, wrong = self._attempt(case, is_large, blind=False)
        self.trace = self.device.trace
        if error:
            self.trace.add(error)
        faults = self.trace.faults or wrong or list(self._borrowed_work(size, is_large))
        self.failed_case = case.description if faults else ""
        return faults

    def _only_ran_out(self, faults: list[Finding]) -> bool:
        return [fault.kind for fault in faults] == ["timeout"] and self.device.budget.warp_instructions < 0

    def _faults_in_another_order(self, small_size: Any) -> list[Finding]:
        """The race check covers every order of plain accesses, but not of atomics."""
        counted, self.device.contrary = self.trace, True
        uses_atomics = counted.total("global_atomics") + counted.total("shared_atomics")
        cases = [(small_size, False), (self.exercise.counted_size, True)] if uses_atomics else []
        for size, is_large in cases:
            faults = self._faults(size, is_large)
            # Interleaving multiplies a sound retry loop's passes, so running out proves nothing.
            if self._only_ran_out(faults):
                break
            for fault in faults:
                fault.advice = _DEPENDS_ON_ORDER if fault.kind == "wrong_result" else fault.advice
            if faults:
                return faults
        self.trace, self.failed_case = counted, ""
        return []

    def _ask(self, command: Command, instructions: int) -> Finding | None:
        self.device.synchronize(None, None)
        self.device.start_trace()
        self.device.budget = Budget(instructions, self.worker.deadline)
        try:
            error = self.worker.ask(command, self.gate).finding
        except FindingError as stopped:
            error = stopped.finding
        if error:
            error.severity = "fault"
        return error

    def _attempt(self, case: Case, is_large: bool, blind: bool) -> tuple[Finding | None, list[Finding]]:
        """What stopped `solve`, and what is wrong with the arrays."""
        arguments = {name: self._place(name, value) for name, value in case.arguments.items()}
        inputs = {arguments[name].view.address: array.tobytes() for name, array in case.inputs.items()}
        # The library may combine partial results, as long as the kernels have done most of the work.
        allowance = sum(map(len, inputs.values())) / 2 - 1 if is_large else math.inf
        shortest_run = (_SHORTEST_ROW_BYTES if is_large else 1) * self.exercise.only_rearranges
        self.gate.watch(inputs, allowance, shortest_run, blind)
        budget = (
            self.limits.large_case_instructions
            if is_large and not self.device.contrary
            else self.limits.small_case_instructions
        )
        error = self._ask(Solve(list(arguments.values())), budget)
        memory = self.device.memory
        now = {
            n: np.frombuffer(memory.read(a.view), a.dtype).reshape(a.view.shape) for n, a in arguments.items()
        }
        checks = [case.check_input(name, now[name]) for name in case.inputs]
        checks += [
            case.check_output(name, now[name], memory.unset(arguments[name].view)) for name in case.outputs
        ]
        for argument in arguments.values():
            self.device.free(argument.view.address)
        wrong = [finding for finding in checks if finding][:1]
        if wrong and not self.device.trace.launches:
            wrong = [Finding("not_offloaded", "`solve` launches no kernel.", advice=_KERNELS_DO_THE_WORK)]
        return error, wrong

    def _place(self, name: str, value: Any) -> Argument:
        dtype, memory = np.dtype(value.dtype), self.device.memory
        address = memory.allocate(math.prod(value.shape) * dtype.itemsize).address
        view = View.dense(address, value.shape, dtype.itemsize)
        if not isinstance(value, Output):
            memory.write(view, value.tobytes())
        elif value.zeroed:
            memory.write(view, bytes(dtype.itemsize))
        return Argument(name, dtype.str, view)

    def _borrowed_work(self, size: Any, is_large: bool) -> Iterator[Finding]:
        """Printing an input is harmless and computing from it is not, so try again with it hidden."""
        if self.gate.looked:
            _, wrong = self._attempt(Case.draw(self.exercise, self.rng, size), is_large, blind=True)
            if wrong:
                message = "The result is right, but NumPy or CuPy's library computes it."
                yield Finding("not_offloaded", message, advice=_KERNELS_DO_THE_WORK)
