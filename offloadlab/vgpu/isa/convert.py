"""Conversion between types."""

from offloadlab.vgpu.isa import formats
from offloadlab.vgpu.isa.lanes import Lanes, pack
from offloadlab.vgpu.isa.operation import INTEGER_TYPES, Operation, instruction

_SMALL_INTEGERS = ("u4", "s4", "u2", "s2")


@instruction("cvt")
def convert(op: Operation) -> Lanes:
    if "pack" in op:
        return _pack_integers(op)
    goal, origin = op.types
    if origin in INTEGER_TYPES:
        value = op.source(0)
        if goal in INTEGER_TYPES:
            return value.saturate(goal) if "sat" in op else value.to(goal)
        return formats.write(op, _integer_to_float(value, goal), goal, flushed=False)
    flushed = "ftz" in op and origin == "f32" and goal != "f16"
    # Of two operands, the first goes to the upper half.
    values = [each for i in reversed(range(len(op.sources))) for each in formats.read(op, i, origin, flushed)]
    if "rna" in op:
        # This form works on the bits, so a NaN with only low bits set becomes infinite.
        values = [each.is_nan().where((each.raw() & ~0x1FFF).view("f32"), each) for each in values]
    if mode := op.choice(("rni", "rzi", "rmi", "rpi"), ""):
        values = [value.apply(formats.ROUND_TO_INTEGER[mode[:2]]) for value in values]
    if goal in INTEGER_TYPES:
        return _float_to_integer(values[0], goal, origin)
    if goal == "f32":
        return formats.write(op, values[0], goal, "ftz" in op, lambda: values[0] * 2.0)
    return pack([formats.write(op, value, formats.element_of(goal), flushed=False) for value in values])


def _integer_to_float(value: Lanes, goal: str) -> Lanes:
    if value.bits == 64 and goal in formats.NARROW:
        # Fold what a double would round away into one sticky bit, so that rounding happens once.
        sticky = value.has(0xFFF).where(value & ~0xFFF | 0x800, value)
        value = (abs(value.to("f64")) >= 2.0**53).where(sticky, value)
    exact = value.to("f64") if value.bits < 64 or goal != "f32" else value.to("f32")
    # The CPU converts unsigned integers by a subtraction, which gives -0 when rounding down.
    return exact if value.is_signed else value.equals(0).where(0.0, exact)


def _float_to_integer(value: Lanes, goal: str, origin: str) -> Lanes:
    result = value.to(goal)
    result = (value >= float(result.highest + 1)).where(result.highest, result)
    result = (value <= float(result.lowest)).where(result.lowest, result)
    from_nan = 1 << result.bits - 1 if origin == "f64" or result.bits == 64 else 0
    return value.is_nan().where(from_nan, result)


def _pack_integers(op: Operation) -> Lanes:
    goal = op.choice(_SMALL_INTEGERS, op.types[0])
    packed = pack([op.source(index, "s32").saturate(goal) for index in (1, 0)])
    return packed.to("u32") | op.source(2, "u32") << packed.bits if len(op.sources) == 3 else packed
