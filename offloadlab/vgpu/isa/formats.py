"""Floating-point formats: reading them, rounding to them and writing them.

Formats that the CPU lacks are held in doubles, which represent them exactly.
"""

from collections.abc import Callable
from typing import NamedTuple

from offloadlab.vgpu.isa.lanes import Lanes
from offloadlab.vgpu.isa.operation import Operation

ROUND_TO_INTEGER = {"rn": "roundeven", "rna": "round", "rz": "trunc", "rm": "floor", "rp": "ceil"}


class Format(NamedTuple):
    bits: int
    fraction_bits: int
    smallest_normal: float
    largest: float
    has_infinity: bool = True

    @property
    def scale(self) -> float:
        """Moves this format's exponents onto a double's, subnormals included."""
        return float(self.smallest_normal / 2.0**-1022)

    @property
    def nan(self) -> int:
        return (1 << self.bits - 1) - 1


NARROW = {
    "f16": Format(16, 10, 2.0**-14, 65504.0),
    "bf16": Format(16, 7, 2.0**-126, (2 - 2.0**-7) * 2.0**127),
    "tf32": Format(19, 10, 2.0**-126, (2 - 2.0**-10) * 2.0**127),
    "e5m2": Format(8, 2, 2.0**-14, 57344.0),
    "e4m3": Format(8, 3, 2.0**-6, 448.0, has_infinity=False),
}
_INFINITY = float("inf")


def element_of(type_name: str) -> str:
    return type_name.removesuffix("x2")


def flush(value: Lanes, element: str) -> Lanes:
    """Subnormals become zeros of the same sign."""
    if element == "f32" and value.kind == "f32":
        bits = value.raw()
        return bits.has(0x7F800000).where(bits, bits & 0x80000000).view("f32")
    smallest = NARROW[element].smallest_normal if element in NARROW else 2.0**-1022
    return (abs(value) < smallest).where(value * 0.0, value)


def read(op: Operation, index: int, type_name: str, flushed: bool) -> list[Lanes]:
    """An operand's one value, or both values of a packed pair."""
    element, source = element_of(type_name), op.source(index, type_name)
    values = [source]
    if element in NARROW:
        values = [_decode(part, NARROW[element]) for part in source.split(f"u{NARROW[element].bits}")]
    return [flush(value, element) if flushed else value for value in values]


def write(
    op: Operation, value: Lanes, element: str, flushed: bool, doubled: Callable[[], Lanes] | None = None
) -> Lanes:
    """A result's bits, after the instruction's rounding and clamping.

    The GPU flushes a result that would be subnormal with an unbounded exponent, even if it rounds up
    to the smallest normal. `doubled` computes twice the result, which tells the two apart.
    """
    if flushed and element == "f32" and doubled:
        single = value.to("f32")
        value = abs(single).equals(2.0**-126).rarely(lambda: _unless_tiny(single, doubled()), single)
    if "sat" in op:
        value = (value > 0.0).where(value.minimum(1.0), 0.0)
    if "relu" in op:
        value = (value <= 0.0).where(0.0, value)
    if element in NARROW:
        mode = op.choice(tuple(ROUND_TO_INTEGER), "rn")
        format = NARROW[element]
        unbounded = format._replace(smallest_normal=format.smallest_normal / 2) if flushed else format
        value = _round(value.to("f64"), unbounded, mode, "satfinite" in op)
        return _encode(flush(value, element) if flushed else value, format)
    value = flush(value.to(element), element) if flushed else value.to(element)
    # The GPU has one float32 NaN.
    return value.is_nan().where(0x7FFFFFFF, value.raw()) if element == "f32" else value


def _unless_tiny(single: Lanes, doubled: Lanes) -> Lanes:
    return (abs(doubled.to("f32")) < 2.0**-125).where(single * 0.0, single)


def _decode(bits: Lanes, format: Format) -> Lanes:
    wide = bits.to("u64")
    magnitude = wide & format.nan
    value = (magnitude << 52 - format.fraction_bits).view("f64") * format.scale
    infinity = format.nan >> format.fraction_bits << format.fraction_bits
    is_infinite = magnitude.equals(infinity) & int(format.has_infinity)
    value = (value > format.largest).where(is_infinite.where(value.like(_INFINITY), float("nan")), value)
    return (value.raw() | wide >> format.bits - 1 << 63).view("f64")


def _round(value: Lanes, format: Format, mode: str, keep_finite: bool) -> Lanes:
    binade = (value.raw() & 0x7FF << 52).view("f64").clamp(format.smallest_normal, 2.0**1000)
    step = binade * 2.0**-format.fraction_bits
    rounded = (value / step).apply(ROUND_TO_INTEGER[mode]) * step
    stays_finite = {"rz": value.equals(value), "rm": value > 0.0, "rp": value < 0.0}
    inwards = stays_finite.get(mode, value.like(0, "pred")) & (abs(value) < _INFINITY) | int(keep_finite)
    limit = inwards.where(value.like(format.largest), _INFINITY).apply("copysign", value)
    return (abs(rounded) > format.largest).where(limit, rounded)


def _encode(value: Lanes, format: Format) -> Lanes:
    magnitude = (abs(value) / format.scale).raw() >> 52 - format.fraction_bits
    infinity = format.nan >> format.fraction_bits << format.fraction_bits
    bits = magnitude.minimum(infinity if format.has_infinity else format.nan)
    bits = value.is_nan().where(format.nan, bits | value.raw() >> 63 << format.bits - 1)
    # TensorFloat-32 sits in the top of a 32-bit register.
    return bits.to("u32") << 13 if format.bits == 19 else bits.to(f"u{format.bits}")


def add_rounding_to_odd(a: Lanes, b: Lanes) -> Lanes:
    """A sum of doubles that can be rounded again to a narrow format with no double-rounding error."""
    total = a + b
    b_part = total - a
    error = (a - (total - b_part)) + (b - b_part)
    bits = total.raw()
    nudged = ((error > 0.0) ^ (total > 0.0)).where(bits - 1, bits + 1)
    return (error.compare("!=", 0.0) & ~bits.has(1)).where(nudged, bits).view("f64")
