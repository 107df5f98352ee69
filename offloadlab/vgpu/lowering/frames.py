"""Calls. Each thread has a stack in local memory, and `FRAME` points at the running function's part.

A frame holds the function's parameters and results. If the function can recur, it also holds its
local arrays and the registers to keep across a call. What it passes on lies just past its end.
"""

from collections.abc import Iterator
from dataclasses import replace

from offloadlab.ptx.flow import Flow
from offloadlab.ptx.syntax import (
    Address,
    Body,
    Function,
    Immediate,
    Instruction,
    Register,
    Symbol,
    lay_out,
)
from offloadlab.units import round_up
from offloadlab.vgpu.lowering.control import call_variables
from offloadlab.vgpu.lowering.rewriting import FRAME, STACK, make, rewrite, temporary

RECURSION_STACK_BYTES = 8192
_ALIGNMENT = 16


def return_address(function: str) -> Register:
    return Register(f"#return {function}", 32)


def place_on_stack(
    function: Function, body: Body, instructions: list[Instruction], recurs: bool
) -> tuple[list[Instruction], int]:
    """The instructions with their calls and parameters on the stack, and the stack bytes that they use."""
    own = [] if function.is_kernel else function.parameters + function.returns
    own = own + [variable for variable in body.variables.values() if recurs and variable.space == "local"]
    offsets, size = lay_out(own)
    calls = [index for index, instruction in enumerate(instructions) if instruction.opcode == "call"]
    kept: dict[Instruction, list[Register]] = {}
    if recurs:
        flow = Flow(instructions)
        live = {instructions[i]: flow.live_after(i) | {return_address(function.name)} for i in calls}
        kept = {call: sorted(registers, key=lambda each: each.name) for call, registers in live.items()}
    keep_at = round_up(size, _ALIGNMENT)
    size = used = round_up(keep_at + 8 * max(map(len, kept.values()), default=0), _ALIGNMENT)
    for index in calls:
        passed, passed_size = lay_out(call_variables(instructions[index], body))
        offsets |= {name: size + offset for name, offset in passed.items()}
        used = max(used, size + round_up(passed_size, _ALIGNMENT))

    def expand(instruction: Instruction) -> Iterator[Instruction]:
        address, first = instruction.address, instruction.sources[0] if instruction.sources else None
        if instruction.opcode == "call":
            slots = {
                each: Address(FRAME, keep_at + 8 * i) for i, each in enumerate(kept.get(instruction, ()))
            }
            yield from _overflow_check() if recurs else ()
            yield from _call(instruction, size, slots)
        elif instruction.opcode == "ret":
            yield replace(instruction, sources=(return_address(function.name),))
        elif address and isinstance(address.base, Symbol) and address.base.name in offsets:
            moved = Address(FRAME, offsets[address.base.name] + address.offset)
            modifiers = tuple("local" if each.startswith("param") else each for each in instruction.modifiers)
            yield replace(instruction, modifiers=modifiers, sources=(moved, *instruction.sources[1:]))
        elif isinstance(first, Symbol) and first.name in offsets:
            sources = (FRAME, Immediate(offsets[first.name] + first.offset))
            yield replace(instruction, opcode="add", modifiers=("u64",), sources=sources)
        else:
            yield instruction

    return rewrite(instructions, expand), used


def _overflow_check() -> Iterator[Instruction]:
    full = temporary(1)
    yield make("setp.gt.u64", full, FRAME, Symbol(STACK, RECURSION_STACK_BYTES))
    yield make("trap.overflow", None, guard=full)


def _call(call: Instruction, frame_size: int, kept: dict[Register, Address]) -> Iterator[Instruction]:
    for register, slot in kept.items():
        held = register if register.bits > 1 else temporary(32)
        if register.bits == 1:
            yield make("selp.u32", held, Immediate(1), Immediate(0), register)
        yield make(f"st.local.b{held.bits}", None, slot, held)
    yield make("add.u64", FRAME, FRAME, Immediate(frame_size))
    yield replace(call, results=(return_address(call.target),), sources=call.sources[:1])
    yield make("sub.u64", FRAME, FRAME, Immediate(frame_size))
    for register, slot in kept.items():
        held = register if register.bits > 1 else temporary(32)
        yield make(f"ld.local.b{held.bits}", held, slot)
        if register.bits == 1:
            yield make("setp.ne.u32", register, held, Immediate(0))
