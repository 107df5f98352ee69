"""Floating-point arithmetic. Approximate instructions are computed accurately."""

from collections.abc import Callable

from offloadlab.vgpu.isa import formats
from offloadlab.vgpu.isa.lanes import Lanes, pack
from offloadlab.vgpu.isa.operation import FLOAT_TYPES, Operation, instruction

Formula = Callable[..., Lanes]


def arithmetic(opcodes: str) -> Callable[[Formula], Formula]:
    """Register `formula(op, *values)` for every float type, with flushing, rounding and packing."""

    def register(formula: Formula) -> Formula:
        instruction(opcodes, FLOAT_TYPES)(lambda op: evaluate(op, formula, len(op.sources), "ftz" in op))
        return formula

    return register


def evaluate(op: Operation, formula: Formula, count: int, flushed: bool) -> Lanes:
    operands = [formats.read(op, index, op.type, flushed) for index in range(count)]
    return pack([_element(op, formula, values, flushed) for values in zip(*operands, strict=True)])


def _element(op: Operation, formula: Formula, values: tuple[Lanes, ...], flushed: bool) -> Lanes:
    def doubled() -> Lanes:
        if op.opcode == "rcp":
            return formula(op, values[0] * 0.5)
        return formula(op, values[0] * 2.0, values[1], *(addend * 2.0 for addend in values[2:]))

    may_underflow = op.opcode in ("mul", "div", "rcp", "fma", "mad")
    element = formats.element_of(op.type)
    return formats.write(op, formula(op, *values), element, flushed, doubled if may_underflow else None)


def _is_narrow(op: Operation) -> bool:
    return formats.element_of(op.type) in formats.NARROW


@arithmetic("add")
def add(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return formats.add_rounding_to_odd(a, b) if _is_narrow(op) else a + b


@arithmetic("sub")
def subtract(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return add(op, a, -b) if _is_narrow(op) else a - b


@arithmetic("mul")
def multiply(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return a * b


@arithmetic("fma mad")
def fused_multiply_add(op: Operation, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return add(op, a * b, c) if _is_narrow(op) else a.apply("fma", b, c)


@arithmetic("div")
def divide(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    # The fast form multiplies by a reciprocal, which underflows for the largest divisors.
    return (abs(b) > 2.0**126).where(a * (b.like(0.0) / b), a / b) if "approx" in op else a / b


@arithmetic("rcp")
def reciprocal(op: Operation, a: Lanes) -> Lanes:
    return _high_word_only(op, lambda x: x.like(1.0) / x, a)


@arithmetic("rsqrt")
def reciprocal_root(op: Operation, a: Lanes) -> Lanes:
    return _high_word_only(op, lambda x: x.like(1.0, "f64") / x.to("f64").apply("sqrt"), a)


def _high_word_only(op: Operation, function: Callable[[Lanes], Lanes], a: Lanes) -> Lanes:
    """The flushing double approximations read and write only the upper 32 bits."""
    if op.type != "f64" or "ftz" not in op:
        return function(a)
    return (function((a.raw() >> 32 << 32).view("f64")).raw() >> 32 << 32).view("f64")


@arithmetic("sqrt sin cos tanh ex2 lg2")
def elementary(op: Operation, a: Lanes) -> Lanes:
    return a.apply({"ex2": "exp2", "lg2": "log2"}.get(op.opcode, op.opcode))


@arithmetic("abs")
def absolute(op: Operation, a: Lanes) -> Lanes:
    return abs(a)


@arithmetic("neg")
def negate(op: Operation, a: Lanes) -> Lanes:
    return -a


@instruction("copysign")
def copy_sign(op: Operation) -> Lanes:
    return op.source(1).apply("copysign", op.source(0))


@arithmetic("min max")
def extreme(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    """A NaN loses to a number unless `.NaN` is given, and -0 is less than +0."""
    sign = (a.raw() ^ b.raw()).view(a.kind)
    if "abs" in op:
        a, b = abs(a), abs(b)
    if "min" in op.opcode or "min" in op:
        chosen = a.equals(b).where((a.raw() | b.raw()).view(a.kind), (a < b).where(a, b))
    else:
        chosen = a.equals(b).where((a.raw() & b.raw()).view(a.kind), (a > b).where(a, b))
    chosen = a.is_nan().where(a, chosen) if "NaN" in op else b.is_nan().where(a, chosen)
    return chosen.apply("copysign", sign) if "xorsign" in op else chosen


@instruction("testp")
def classify(op: Operation) -> Lanes:
    size = abs(op.source(0))
    finite = size < float("inf")
    subnormal = (size > 0.0) & (size < (2.0**-126 if op.type == "f32" else 2.0**-1022))
    classes = {
        "finite": finite,
        "infinite": size.equals(float("inf")),
        "number": ~size.is_nan(),
        "notanumber": size.is_nan(),
        "normal": finite & ~subnormal,
        "subnormal": subnormal,
    }
    return classes[op.choice(tuple(classes))]
