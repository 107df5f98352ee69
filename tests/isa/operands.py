"""Lay out the operands of a form over the lanes."""

from functools import cache
from itertools import product

import numpy as np

from .form import LANES, Form
from .formats import FLOATS, FloatFormat, element, width
from .values import Dice, values

WARP = 32
CROSSED_LANES = 144


def inputs(form: Form) -> np.ndarray:
    """The operands' bit patterns as uint64, with shape (operands, LANES)."""
    return _columns(form.operands)


@cache
def _columns(operands: tuple[str, ...]) -> np.ndarray:
    types, _, roles = zip(*(operand.partition(":") for operand in operands), strict=True)
    dice = Dice(" ".join(operands))
    sorts = [(element(ptx_type), element(role)) for ptx_type, role in zip(types, roles, strict=True)]
    crossed = iter(zip(*_lanes([sort for sort in sorts if sort[1] not in WARP_ROLES], dice), strict=True))
    columns = np.empty((len(operands), LANES), np.uint64)
    for column, ptx_type, role in zip(columns, types, roles, strict=True):
        if role in WARP_ROLES:
            per_warp = [WARP_ROLES[role](warp, width(ptx_type), dice) for warp in range(LANES // WARP)]
            column[:] = [value for warp in per_warp for value in warp]
        else:
            column[:] = next(crossed)
        if ptx_type.endswith("x2"):
            column |= np.roll(column, 101) << np.uint64(width(element(ptx_type)))
    columns.flags.writeable = False
    return columns


def _lanes(sorts: list[tuple[str, str]], dice: Dice) -> list[tuple[int, ...]]:
    pools = [values(*sort) for sort in sorts]
    if len(pools) == 1:
        lanes = [(edge,) for edge in pools[0].edges]
    else:
        depth = max(depth for depth in range(1, 13) if depth ** len(pools) <= CROSSED_LANES)
        lanes = list(product(*(pool.edges[:depth] for pool in pools)))
    if len(sorts) in (2, 3) and len(set(sorts)) == 1 and sorts[0][0] in FLOATS:
        lanes += _rounding_traps(FLOATS[sorts[0][0]], len(sorts))
    first_random = (len(lanes) + LANES) // 2 if len(pools) > 1 else 0
    while len(lanes) < LANES:
        mixed = len(lanes) < first_random
        lanes.append(tuple(dice.pick(p.edges) if mixed and dice.below(3) else p.random(dice) for p in pools))
    return lanes


def _rounding_traps(layout: FloatFormat, count: int) -> list[tuple[int, ...]]:
    """Sums and products that are exact ties; for fma, with an addend that only one rounding can see."""
    one, sign, normal = layout.one, layout.sign, layout.smallest_normal
    half_ulp = layout.encode(2.0 ** -(layout.fraction_bits + 1))
    three_halves = layout.encode(1.5)
    tied_products = [(one + 1, three_halves), (one + 3, three_halves), (sign | one + 1, three_halves)]
    if count == 2:
        tied_sums = [(one, half_ulp), (one + 1, half_ulp), (one, half_ulp + 1), (sign | one, sign | half_ulp)]
        return [*tied_products, *tied_sums, (3, layout.encode(0.5)), (normal + 1, sign | normal)]
    addends = [0, normal, sign | normal, 1, sign | three_halves + 2]
    extremes = [(layout.infinity - 1, three_halves, sign | layout.infinity - 1), (normal, one - 1, sign)]
    return [(*factors, addend) for factors in tied_products for addend in addends] + extremes


def _members(warp: int, bits: int, dice: Dice) -> list[int]:
    """Split the warp into groups; each lane gets the mask of its own, so every named lane arrives."""
    group_size = (32, 16, 32, 8, 1, 0, 0, 0)[warp]
    groups = [lane // group_size if group_size else dice.below(warp - 3) for lane in range(WARP)]
    return [sum(1 << lane for lane in range(WARP) if groups[lane] == group) for group in groups]


def _votes(warp: int, bits: int, dice: Dice) -> list[int]:
    patterns = (0, 0xFFFF0000, 0xFFFFFFFF, 0x00FF10FE, 0x80000000, 0xFFFFFFFE, 1, dice.below(2**WARP))
    return [patterns[warp] >> lane & 1 for lane in range(WARP)]


def _keys(warp: int, bits: int, dice: Dice) -> list[int]:
    """Few distinct values, some of which differ only in their top bit."""
    key = dice.below(1 << bits)
    choices = [key, key ^ 1 << (bits - 1), key ^ 1, 0][: (1, 2, 4, 1, 3, 1, 2, 4)[warp]]
    return [dice.pick(choices) for _ in range(WARP)]


def _distinct(warp: int, bits: int, dice: Dice) -> list[int]:
    return [dice.below(1 << bits) for _ in range(WARP)]


def _source_lanes(warp: int, bits: int, dice: Dice) -> list[int]:
    uniform = (0, 1, 5, 16, 31)
    return [uniform[warp] if warp < len(uniform) else dice.below(8 << 2 * (warp - 5)) for _ in range(WARP)]


def _clamps(warp: int, bits: int, dice: Dice) -> list[int]:
    """A segment mask and a clamp, which differ from lane to lane."""
    return [dice.pick((0, 0, 16, 24, 28, dice.below(WARP))) << 8 | dice.below(WARP) for _ in range(WARP)]


WARP_ROLES = {
    "members": _members,
    "votes": _votes,
    "keys": _keys,
    "distinct": _distinct,
    "lane": _source_lanes,
    "clamp": _clamps,
}
