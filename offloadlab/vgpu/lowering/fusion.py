"""Fuse multiplies with adds where the assembler does, since that changes the last bit of a result.

It fuses a product only if every use of it is an add or a subtract, perhaps after a negation, in
the same basic block, and none names a rounding mode. Of two products in one sum, it fuses the first.
"""

from collections.abc import Iterator
from dataclasses import replace

from offloadlab.ptx.flow import Flow
from offloadlab.ptx.syntax import Instruction, Operand, Register
from offloadlab.vgpu.lowering.rewriting import make, rewrite, temporary

_FUSABLE_MODIFIERS = (("f32",), ("ftz", "f32"), ("f64",))


def fuse(instructions: list[Instruction]) -> list[Instruction]:
    flow = Flow(instructions)
    # For each register that holds a fusable product: its multiply, and whether it is negated.
    products: dict[Operand, tuple[Instruction, bool]] = {}
    for multiply in instructions:
        if multiply.opcode == "mul" and multiply.modifiers in _FUSABLE_MODIFIERS:
            products |= {
                register: (multiply, negated) for register, negated in _holders(flow, multiply, False)
            }
    factors = {
        multiply: tuple(_kept(flow, source) for source in multiply.sources)
        for multiply, _ in products.values()
    }
    second_choices = {
        products[each.sources[1]][0]
        for each in instructions
        if each.opcode in ("add", "sub")
        and len(each.sources) == 2
        and all(s in products for s in each.sources)
    }

    def expand(instruction: Instruction) -> Iterator[Instruction]:
        side = next((index for index, source in enumerate(instruction.sources) if source in products), None)
        type_name = instruction.types[-1] if instruction.types else ""
        if instruction in factors:
            for kept, source in zip(factors[instruction], instruction.sources, strict=True):
                yield from [make(f"mov.{type_name}", kept, source)] * (kept != source)
            yield from [instruction] * (instruction in second_choices)
        elif side is None:
            yield instruction
        elif instruction.opcode == "neg":
            yield from [instruction] * (products[instruction.sources[0]][0] in second_choices)
        else:
            multiply, negated = products[instruction.sources[side]]
            operands = [*factors[multiply], instruction.sources[1 - side]]
            subtracts = instruction.opcode == "sub"
            for position in [0] * (negated != (subtracts and side == 1)) + [2] * (subtracts and side == 0):
                yield make(f"neg.{type_name}", flipped := temporary(int(type_name[1:])), operands[position])
                operands[position] = flipped
            yield replace(
                instruction, opcode="fma", modifiers=("rn", *instruction.modifiers), sources=tuple(operands)
            )

    return rewrite(instructions, expand) if products else instructions


def _kept(flow: Flow, factor: Operand) -> Operand:
    """A factor that may change before the add is copied."""
    return (
        temporary(factor.bits)
        if isinstance(factor, Register) and len(flow.writers.get(factor, ())) > 1
        else factor
    )


def _holders(flow: Flow, writer: Instruction, negated: bool) -> list[tuple[Register, bool]]:
    """The registers that hold this product, or none if anything but an add needs it."""
    if writer.guard or len(writer.writes) != 1 or len(flow.writers[writer.writes[0]]) != 1:
        return []
    holders = [(writer.writes[0], negated)]
    block = flow.block_of[flow.writers[writer.writes[0]][0]]
    for index in flow.readers.get(writer.writes[0], ()):
        reader = flow.instructions[index]
        if reader.modifiers != writer.modifiers or flow.block_of[index] != block:
            return []
        if reader.opcode == "neg" and not negated and (more := _holders(flow, reader, True)):
            holders += more
        elif reader.opcode not in ("add", "sub") or len(set(reader.sources)) != 2:
            return []
    return holders
