"""Integer arithmetic."""

from offloadlab.vgpu.isa.lanes import Lanes, pack
from offloadlab.vgpu.isa.operation import INTEGER_TYPES, Operation, instruction


def _per_element(op: Operation, count: int) -> list[tuple[Lanes, ...]]:
    """The operands once for a plain type, and once for each half of a packed one."""
    if not op.type.endswith("x2"):
        return [tuple(op.operands(count))]
    return list(zip(*(each.split(op.type[:3]) for each in op.operands(count)), strict=True))


def _sum(op: Operation, a: Lanes, b: Lanes, subtract: bool = False) -> Lanes | tuple[Lanes, Lanes]:
    """With saturation, or with the carry that `addc` takes last and `.cc` gives second."""
    takes_carry = op.opcode.endswith("c")
    if "sat" in op:
        return a.apply("ssub.sat" if subtract else "sadd.sat", b)
    if not takes_carry and "cc" not in op:
        return a - b if subtract else a + b
    # The hardware subtracts by adding the complement, so its flag means "no borrow".
    a, b = a.raw(), ~b.raw() if subtract else b.raw()
    carry = op.source(-1, "pred") if takes_carry else a.like(subtract, "pred")
    total = a + b + carry.to(a.kind)
    return total, (total < a) | carry & total.equals(a)


@instruction("add addc sub subc", INTEGER_TYPES)
def add(op: Operation) -> Lanes | tuple[Lanes, Lanes]:
    if op.type.endswith("x2"):
        return pack([a + b for a, b in _per_element(op, 2)])
    return _sum(op, op.source(0), op.source(1), subtract=op.opcode.startswith("sub"))


@instruction("mul mul24", INTEGER_TYPES)
def multiply(op: Operation) -> Lanes:
    a, b = op.operands(2)
    high_start = a.bits
    if op.opcode.endswith("24"):
        a, b, high_start = (a << 8) >> 8, (b << 8) >> 8, 16
    if "lo" in op:
        return a * b
    product = a.widened() * b.widened()
    return product if "wide" in op else (product >> high_start).to(a.kind)


@instruction("mad madc mad24", INTEGER_TYPES)
def multiply_add(op: Operation) -> Lanes | tuple[Lanes, Lanes]:
    product = multiply(op)
    return _sum(op, product, op.source(2, product.kind))


@instruction("div rem", INTEGER_TYPES)
def divide(op: Operation) -> Lanes:
    """Dividing by zero gives all ones, as on the H100; the CPU would trap, even in an idle lane."""
    a, b = op.operands(2)
    overflows = a.equals(a.lowest) & b.equals(-1) & int(a.is_signed)
    divisor = (b.equals(0) | overflows).where(1, b)
    # A double holds every 32-bit quotient closely enough, and CPUs divide doubles many at a time.
    quotient = (a.to("f64") / divisor.to("f64")).to(a.kind) if a.bits <= 32 else a / divisor
    return b.equals(0).where(-1, quotient if op.opcode == "div" else a - quotient * divisor)


@instruction("abs", INTEGER_TYPES)
def absolute(op: Operation) -> Lanes:
    return abs(op.source(0))


@instruction("neg", INTEGER_TYPES)
def negate(op: Operation) -> Lanes:
    return -op.source(0)


@instruction("min max", INTEGER_TYPES)
def extreme(op: Operation) -> Lanes:
    chosen = [a.minimum(b) if op.opcode == "min" else a.maximum(b) for a, b in _per_element(op, 2)]
    return pack([each.maximum(0) if "relu" in op else each for each in chosen])


@instruction("sad")
def add_absolute_difference(op: Operation) -> Lanes:
    a, b, total = op.operands(3)
    return total + (a < b).where(b - a, a - b)


@instruction("dp4a dp2a")
def dot_product(op: Operation) -> Lanes:
    a_sign, b_sign = (name[0] for name in op.types)
    a_parts = op.source(0).split(a_sign + ("8" if op.opcode == "dp4a" else "16"))
    b_parts = op.source(1).split(b_sign + "8")[2 * ("hi" in op) :]
    total = op.source(2, "u32")
    for a, b in zip(a_parts, b_parts, strict=False):
        total += a.to("u32") * b.to("u32")
    return total
