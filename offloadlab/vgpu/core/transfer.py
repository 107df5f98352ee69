"""Move a checked access's data between registers and memory."""

from offloadlab.vgpu.core.compiled import call_atomic, compiled, int32s
from offloadlab.vgpu.core.layout import Held, Int64s, Machine, Op, Trait, Warp
from offloadlab.vgpu.core.values import low_bytes, operand, read_signed, set_operand, write

SIGNED, STRONG = int(Trait.SIGNED), int(Trait.STRONG)


@compiled
def load(m: Machine, warp: Warp, op: Op, data: int, lanes: Int64s, count: int) -> None:
    offsets, width = m.offsets, op.width
    kept = -1 if op.traits & SIGNED else low_bytes(-1, width)
    for element in range(op.elements):
        start = data + element * width
        if width == 4 and op.held[element] == Held.NARROW:
            register = int32s(warp.registers + op.operands[element])
            for position in range(count):
                register[lanes[position]] = int32s(start + offsets[position])[0]
        else:
            for position in range(count):
                value = read_signed(start + offsets[position], width) & kept
                set_operand(warp, op, element, lanes[position], value)


@compiled
def store(m: Machine, warp: Warp, op: Op, data: int, lanes: Int64s, count: int) -> None:
    offsets, width = m.offsets, op.width
    for element in range(op.elements):
        start = data + element * width
        if width == 4 and op.held[1 + element] == Held.NARROW and not op.traits & STRONG:
            register = int32s(warp.registers + op.operands[1 + element])
            for position in range(count):
                int32s(start + offsets[position])[0] = register[lanes[position]]
        else:
            for position in range(count):
                address, value = start + offsets[position], operand(warp, op, 1 + element, lanes[position])
                if op.traits & STRONG:
                    m.changes += low_bytes(read_signed(address, width) ^ value, width) != 0
                write(address, width, value)


@compiled
def update(m: Machine, warp: Warp, op: Op, handler: int, data: int, lanes: Int64s, count: int) -> None:
    width, last = op.width, op.operand_count - 1
    for position in range(count):
        address, lane = data + m.offsets[position], lanes[position]
        old = low_bytes(read_signed(address, width), width)
        new = call_atomic(handler, old, operand(warp, op, 2, lane), operand(warp, op, last, lane))
        write(address, width, new)
        set_operand(warp, op, 0, lane, old)
        m.changes += new != old
