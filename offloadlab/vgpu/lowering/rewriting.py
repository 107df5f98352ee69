"""What the lowering passes share: making instructions, and the registers that have fixed places."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace

from offloadlab.ptx.syntax import Instruction, Negated, Operand, Register
from offloadlab.vgpu.core import layout

STAGED_MASK = Register("#mask", 32)
ARRIVED = Register("#arrived", 1)
SOURCE_LANE = Register("#source", 32)
ABSENT_SOURCE = Register("#absent", 1)
TALLY = Register("#tally", 32)
CORE_REGISTERS = {
    STAGED_MASK: layout.STAGED_MASK,
    ARRIVED: layout.ARRIVED,
    SOURCE_LANE: layout.SOURCE_LANE,
    ABSENT_SOURCE: layout.ABSENT_SOURCE,
    TALLY: layout.TALLY,
}
FRAME = Register("#frame", 64)
STACK = "#stack"
PARAMETERS = "#parameters"

_numbers = itertools.count()


def is_pinned(register: Register) -> bool:
    """Pinned registers keep one place in every function."""
    return register.name.startswith("#")


def fresh_name() -> str:
    return f"~{next(_numbers)}"


def temporary(bits: int) -> Register:
    return Register(fresh_name(), bits)


def make(
    name: str, result: Operand | None, *sources: Operand, guard: Register | Negated | None = None
) -> Instruction:
    """An instruction of our own, which no counter includes."""
    opcode, *modifiers = name.split(".")
    return Instruction(opcode, tuple(modifiers), (result,) if result else (), sources, guard, synthetic=True)


def label(name: str) -> Instruction:
    return Instruction("", labels=(name,))


def opposite(guard: Register | Negated) -> Register | Negated:
    return guard.predicate if isinstance(guard, Negated) else Negated(guard)


def refuse(instruction: Instruction, feature: str = "") -> Instruction:
    """Stands in for what the engine lacks, and stops the launch only if a thread gets there."""
    feature = feature or f"the PTX instruction `{instruction.name}`"
    return replace(instruction, opcode="service", modifiers=("unsupported", feature), results=(), sources=())


def rewrite(
    instructions: list[Instruction], expand: Callable[[Instruction], Iterable[Instruction]]
) -> list[Instruction]:
    """Replace each instruction by any number, which take over its labels and source line."""
    rewritten: list[Instruction] = []
    labels: tuple[str, ...] = ()
    for original in instructions:
        labels += original.labels
        for made in expand(original):
            if made.opcode:
                made.labels, made.origin, labels = labels, original.origin, ()
                rewritten.append(made)
            else:
                labels += made.labels
    return rewritten
