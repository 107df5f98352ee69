"""Turn the core's per-instruction tallies into named counters, per launch and per source line."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offloadlab.findings import Place
from offloadlab.ptx.syntax import Instruction
from offloadlab.vgpu.isa.operation import INTEGER_TYPES
from offloadlab.vgpu.lowering.program import Program

_FLOPS = {"add": 1, "sub": 1, "mul": 1, "fma": 2, "mad": 2}
_SPECIAL_FUNCTIONS = ("div", "rcp", "sqrt", "rsqrt", "sin", "cos", "tanh", "ex2", "lg2")
_INTEGER_ARITHMETIC = {*_FLOPS, "div", "rem", "min", "max", "abs", "neg", "shl", "shr", "and", "or", "xor"}


class Definition(NamedTuple):
    """A counter is the sum of one tally over the instructions, each with a weight."""

    tally: str
    weight: Callable[[Instruction], int]


def _only(*opcodes: str) -> Callable[[Instruction], int]:
    return lambda instruction: instruction.opcode in opcodes


def _flops(*types: str) -> Callable[[Instruction], int]:
    def weight(instruction: Instruction) -> int:
        name = instruction.types[-1] if instruction.types else ""
        return _FLOPS.get(instruction.opcode, 0) * (1 + name.endswith("x2")) * (name in types)

    return weight


def _is_integer(instruction: Instruction) -> bool:
    return bool(instruction.types) and instruction.types[-1] in INTEGER_TYPES


_ACCESSES = {"load": _only("ld"), "store": _only("st"), "atomic": _only("atom")}
_ACCESS_TALLIES = {
    "global_{}_requests": "requests",
    "global_{}_sectors": "sectors",
    "global_{}_ideal_sectors": "ideal_sectors",
    "global_{}s": "global_lanes",
    "shared_{}_requests": "shared_requests",
    "shared_{}_wavefronts": "wavefronts",
    "shared_{}_conflicts": "conflicts",
    "shared_{}s": "shared_lanes",
}
COUNTERS = {
    **{
        pattern.format(access): Definition(tally, weight)
        for access, weight in _ACCESSES.items()
        for pattern, tally in _ACCESS_TALLIES.items()
    },
    "warp_instructions": Definition("executed", lambda _: 1),
    "thread_instructions": Definition("active_lanes", lambda _: 1),
    "branches": Definition("executed", lambda each: each.opcode in ("bra", "exit") and bool(each.guard)),
    "divergent_branches": Definition("diverged", lambda _: 1),
    "barriers": Definition("executed", _only("bar")),
    "float16_operations": Definition("guarded_lanes", _flops("f16", "f16x2", "bf16", "bf16x2")),
    "float32_operations": Definition("guarded_lanes", _flops("f32")),
    "float64_operations": Definition("guarded_lanes", _flops("f64")),
    "special_operations": Definition(
        "guarded_lanes", lambda each: each.opcode in _SPECIAL_FUNCTIONS and not _is_integer(each)
    ),
    "integer_operations": Definition(
        "guarded_lanes", lambda each: each.opcode in _INTEGER_ARITHMETIC and _is_integer(each)
    ),
    "promotions_to_float64": Definition("guarded_lanes", lambda each: each.types == ("f64", "f32")),
}
_PER_RUN = ("executed", "active_lanes", "guarded_lanes")


class CounterPlan:
    def __init__(self, program: Program, places: list[Place | None]) -> None:
        rows: dict[tuple[str, bool, bool], list[int]] = {}
        for each in program.instructions:
            key = (each.name, bool(each.guard), each.synthetic)
            if key not in rows:
                rows[key] = [counter.weight(each) * (not each.synthetic) for counter in COUNTERS.values()]
        self.weights = np.array([rows[e.name, bool(e.guard), e.synthetic] for e in program.instructions]).T
        # The core counts a run of arithmetic once, on its first instruction.
        self.run_starts = np.arange(len(places))
        for pc in np.flatnonzero(program.ops["run"] > 1):
            self.run_starts[pc + 1] = self.run_starts[pc]
        numbers = {place: number for number, place in enumerate(dict.fromkeys(places))}
        self.places = list(numbers)
        line_of = np.array([numbers[place] for place in places])
        self.order = np.argsort(line_of, kind="stable")
        self.line_starts = np.searchsorted(line_of[self.order], np.arange(len(numbers)))

    def count(self, ops: NDArray[np.void]) -> tuple[dict[str, int], dict[Place, dict[str, int]]]:
        """The launch's counters, and each source line's nonzero ones."""
        tallies = {name: ops[name][self.run_starts] for name in _PER_RUN}
        tallies["conflicts"] = ops["wavefronts"] - ops["ideal_wavefronts"]
        rows = [
            tallies[each.tally] if each.tally in tallies else ops[each.tally] for each in COUNTERS.values()
        ]
        per_line = np.add.reduceat((np.array(rows) * self.weights)[:, self.order], self.line_starts, axis=1)
        lines = {
            place: {name: value for name, value in zip(COUNTERS, values, strict=True) if value}
            for place, values in zip(self.places, per_line.T.tolist(), strict=True)
            if place and any(values)
        }
        return dict(zip(COUNTERS, per_line.sum(axis=1).tolist(), strict=True)), lines
