"""The edge values and the random values of each sort of operand, as bit patterns."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from .formats import FLOATS, FloatFormat, width


class Dice:
    """A 128-bit congruential generator in Python integers, so that no library version can change it."""

    def __init__(self, seed: str):
        self.state = int.from_bytes(seed.encode(), "little") % (2**127 - 1)

    def below(self, limit: int) -> int:
        self.state = (self.state * 0x2360ED051FC65DA44385DF649FCCF645 + 1) % 2**128
        return self.state * limit >> 128

    def pick(self, options):
        return options[self.below(len(options))]


@dataclass(frozen=True)
class Values:
    edges: list[int]  # The most telling come first: only the first few are crossed in full.
    random: Callable[[Dice], int]


def values(ptx_type: str, role: str) -> Values:
    """A role is a key of the tables below, or the type that the operand is converted to."""
    if role in CONTROLS:
        edges, low, high = CONTROLS[role]
        return Values([edge % 2**32 for edge in edges], lambda dice: (low + dice.below(high - low)) % 2**32)
    if ptx_type == "pred":
        return Values([0, 1], lambda dice: dice.below(2))
    if ptx_type in ("e4m3", "e5m2"):
        return Values(list(range(256)), lambda dice: dice.below(256))
    if ptx_type not in FLOATS:
        return _integers(width(ptx_type), FLOATS.get(role))
    layout = FLOATS[ptx_type]
    if role in EXPONENT_RANGES:
        return _floats(layout, *EXPONENT_RANGES[role], [layout.encode(number) for number in LANDMARKS])
    if role in FLOATS:
        target = FLOATS[role]
        low = -target.bias - target.fraction_bits - 2
        return _floats(layout, low, target.bias + 2, _rounding_boundaries(layout, target))
    if role:
        return _floats(layout, -2, width(role) + 1, _integer_limits(layout, width(role)))
    return _floats(layout, -4, 4, [])


# Edges, then the range of the random values.
CONTROLS = {
    "count": ([0, 1, 31, 32, 33, 64, -1, 15, 16, 63, 65, 256, 17, 255, 257, 2**31, 2**16, 8, 24], 0, 70),
    "field": ([0, 1, 31, 32, 255, 63, 64, 33, 65, 8, 16, 24, 128], 0, 48),
    "bit": ([0, 31, 1, 16, 30], 0, 32),
    "offset": ([0, 1, -1, 2, -2, 32, -32, 33, -33, 16, -16], -8, 9),
    "selector": ([0, 1, 2, 3, 0x3210, 0x7654, 0xBA98, 0xFEDC, 0x0123, 0xFFFF3210], 0, 2**32),
    "narrow": ([0, -1, 1, 2, 3, 4, -2, -3, 7, 8, -8, -9, 15, 16, 127, 128, -128, -129, 255, 256], -300, 300),
}
EXPONENT_RANGES = {"angle": (-4, 7), "power": (-5, 7), "root": (-20, 20)}
LANDMARKS = [355 / 113, 355 / 226, -710 / 113, 100, 127, 128, -126, -127, -140, -149, -150, 15, 16, -14, -24]


def _integers(bits: int, target: FloatFormat | None) -> Values:
    top = 1 << (bits - 1)
    half = 1 << (bits // 2)
    edges = [0, 1, -1, top, top - 1, 2, -2, top + 1, half - 1, half, 3, -7, half // 2, -half, top // 2]
    edges += [2**power + step for power in (7, 8, 15, 16, 23, 24, 31, 32) for step in (-1, 0)]
    edges += [-(2**power) - step for power in (7, 15, 23, 31) for step in (0, 1)]
    edges += [0x5555555555555555, 0xAAAAAAAAAAAAAAAA, 0x0123456789ABCDEF, 0x807F80FF017F80FF]
    if target:
        precision = target.fraction_bits + 1
        shifts = {0, max(bits - precision - 2, 0), max(bits - precision - 1, 0)}
        ties = [(2**precision + odd) << shift for shift in sorted(shifts) for odd in (1, 3)]
        edges += [sign * (tie + step) for tie in [*ties, 65520] for step in (-1, 0, 1) for sign in (1, -1)]

    def random(dice: Dice) -> int:
        length = bits if dice.below(2) else 1 + dice.below(bits)
        return dice.pick((1, -1)) * dice.below(1 << length) % (1 << bits)

    return Values(list(dict.fromkeys(edge % (1 << bits) for edge in edges)), random)


def _floats(layout: FloatFormat, low: int, high: int, extra_edges: list[int]) -> Values:
    sign, one, infinity, normal = layout.sign, layout.one, layout.infinity, layout.smallest_normal
    nan = infinity | normal >> 1
    edges = [0, sign | one, infinity, nan, 1, sign, one, sign | infinity, infinity - 1, normal, one - 1]
    edges += [sign | normal - 1, one + 1, infinity + 1, sign - 1, normal >> 1, normal + 1]
    half_ulp = 2.0 ** -(layout.fraction_bits + 1)
    edges += [layout.encode(number) for number in (0.5, 1.5, 2, 2.5, 3, 3.5, 4, half_ulp, 0.5 - half_ulp / 2)]
    edges += [infinity - 2 * normal, infinity - 2 * normal + 1]  # Their reciprocals straddle the subnormals.
    edges += [edge ^ sign for edge in edges] + extra_edges
    top = 2 * layout.bias
    lowest, highest = max(low + layout.bias, 0), min(high + layout.bias, top)

    def random(dice: Dice) -> int:
        exponent = lowest + dice.below(highest - lowest + 1) if dice.below(5) else dice.below(top + 1)
        # Short fractions make exact results and ties common.
        dropped = 0 if dice.below(3) else dice.below(layout.fraction_bits)
        return dice.below(2) * sign | exponent * normal | dice.below(normal) >> dropped << dropped

    return Values(list(dict.fromkeys(edges)), random)


def _around(layout: FloatFormat, numbers: list[Fraction]) -> list[int]:
    nearby = [max(layout.encode(number) + step, 0) for number in numbers for step in (-1, 0, 1)]
    return [bits | sign for bits in nearby for sign in (0, layout.sign)]


def _rounding_boundaries(layout: FloatFormat, target: FloatFormat) -> list[int]:
    # The last two are the largest e4m3 values, which lie where other formats keep NaN.
    below = [0, 1, target.smallest_normal - 1, target.one, target.one + 1, target.infinity - 1]
    below += [target.sign - 3, target.sign - 2] if target is FLOATS["e4m3"] else []
    ties = [(target.magnitude(bits) + target.magnitude(bits + 1)) / 2 for bits in below]
    exact = [target.magnitude(bits) for bits in (1, target.smallest_normal, target.infinity - 1)]
    return _around(layout, ties + exact)


def _integer_limits(layout: FloatFormat, bits: int) -> list[int]:
    limits = [2**power + Fraction(halves, 2) for power in (bits - 1, bits) for halves in (-2, -1, 0, 1)]
    return _around(layout, [*limits, 2**layout.fraction_bits])
