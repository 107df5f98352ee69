"""Moves, logic, shifts, bit fields and byte permutes."""

from offloadlab.ptx.syntax import TYPE_BITS
from offloadlab.vgpu.isa.lanes import Lanes, pack
from offloadlab.vgpu.isa.operation import Operation, instruction

# For each mode and each value of the selector, the source of result bytes 3, 2, 1 and 0.
_PERMUTE_MODES = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


@instruction("mov")
def move(op: Operation) -> Lanes | list[Lanes]:
    if len(op.sources) > 1:
        return pack(op.operands(len(op.sources), f"u{TYPE_BITS[op.type] // len(op.sources)}"))
    if op.result_count > 1:
        return op.source(0).split(f"u{TYPE_BITS[op.type] // op.result_count}")
    return op.source(0)


@instruction("and or xor")
def logic(op: Operation) -> Lanes:
    return combine(op.opcode, op.source(0), op.source(1))


def combine(name: str, a: Lanes, b: Lanes) -> Lanes:
    return a & b if name == "and" else a | b if name == "or" else a ^ b


@instruction("not")
def complement(op: Operation) -> Lanes:
    return ~op.source(0)


@instruction("cnot")
def logical_not(op: Operation) -> Lanes:
    return op.source(0).equals(0).to("u32")


@instruction("lop3")
def lookup_logic(op: Operation) -> list[Lanes]:
    a, b, c, table = op.operands(4)
    result = a.like(0)
    for row in range(8):
        matching = (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
        result |= table.has(1 << row).where(matching, 0)
    if op.result_count == 1:
        return [result]
    return [result, combine(op.choice(("and", "or")), ~result.equals(0), op.source(4, "pred"))]


@instruction("shl")
def shift_left(op: Operation) -> Lanes:
    return op.source(0) << op.source(1, "u32")


@instruction("shr")
def shift_right(op: Operation) -> Lanes:
    return op.source(0) >> op.source(1, "u32")


def _bit_count(op: Operation, index: int) -> Lanes:
    count = op.source(index, "u32")
    return count.minimum(32) if "clamp" in op else count & 31


@instruction("shf")
def funnel_shift(op: Operation) -> Lanes:
    low, high = op.operands(2)
    count = _bit_count(op, 2)
    rest = count.like(32) - count
    return high << count | low >> rest if "l" in op else low >> count | high << rest


@instruction("popc")
def population_count(op: Operation) -> Lanes:
    return op.source(0).apply("ctpop")


@instruction("clz")
def leading_zeros(op: Operation) -> Lanes:
    return op.source(0).apply("ctlz", flag=False)


@instruction("brev")
def reverse(op: Operation) -> Lanes:
    return op.source(0).apply("bitreverse")


@instruction("bfind")
def highest_bit(op: Operation) -> Lanes:
    a = op.source(0)
    a = (a < 0).where(~a, a)
    zeros = a.apply("ctlz", flag=False)
    return a.equals(0).where(-1, zeros if "shiftamt" in op else a.like(a.bits - 1) - zeros)


def _low_bits(like: Lanes, count: Lanes) -> Lanes:
    return ~(like.like(-1) << count)


@instruction("bfe")
def extract_field(op: Operation) -> Lanes:
    a = op.source(0)
    start, length = op.source(1, "u32") & 255, op.source(2, "u32") & 255
    field, kept = a >> start, _low_bits(a, length)
    if not a.is_signed:
        return field & kept
    negative = (field >> length - 1).has(1) & (length > 0)
    return negative.where(field | ~kept, field & kept)


@instruction("bfi")
def insert_field(op: Operation) -> Lanes:
    field, into = op.operands(2)
    start, length = op.source(2, "u32") & 255, op.source(3, "u32") & 255
    covered = _low_bits(into, length) << start
    return into & ~covered | field << start & covered


@instruction("bmsk")
def bit_mask(op: Operation) -> Lanes:
    return _low_bits(op.source(0), _bit_count(op, 1)) << _bit_count(op, 0)


@instruction("szext")
def extend_field(op: Operation) -> Lanes:
    spare = op.source(1, "u32").like(32) - _bit_count(op, 1)
    return (op.source(0) << spare) >> spare


@instruction("fns")
def nth_set_bit(op: Operation) -> Lanes:
    mask, base = op.operands(2)
    offset = op.source(2, "s32")
    found, remaining = mask.like(-1), abs(offset)
    for step in range(32):
        position = (offset < 0).where(base - step, base + step)
        is_set = (mask >> position).has(1)
        remaining -= is_set.to("s32")
        found = (is_set & remaining.equals(0)).where(position, found)
    return offset.equals(0).where((mask >> base).has(1).where(base, -1), found)


@instruction("prmt")
def permute(op: Operation) -> Lanes:
    low, high, selectors = op.operands(3)
    if mode := op.choice(tuple(_PERMUTE_MODES), ""):
        row = selectors & 3
        for value, pattern in enumerate(_PERMUTE_MODES[mode]):
            selectors = row.equals(value).where(pattern, selectors)
    result = low.like(0)
    for position in range(4):
        selector = selectors >> 4 * position
        byte = selector.has(4).where(high, low) >> ((selector & 3) << 3) & 255
        result |= selector.has(8).where(byte.has(128).where(255, 0), byte) << 8 * position
    return result
