"""Grow random values and expressions."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from .tree import FLOATS, INTEGERS, Array, Constant, Element, Expression, Operation, Variable, width

TYPES = (*INTEGERS, "s32", "u32", *FLOATS, "f32")
_WRAPPING = ("add", "add", "sub", "sub", "mul", "mul", "xor", "xor", "and", "or", "min", "max")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


class Dice:
    """Built on `random()` alone, the one method whose sequence Python keeps across versions."""

    def __init__(self, seed: int):
        self._random = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self._random() * (high - low + 1))

    def pick(self, options: Sequence):
        return options[self.between(0, len(options) - 1)]

    def bits(self, count: int) -> int:
        return (self.between(0, 2**32 - 1) << 32 | self.between(0, 2**32 - 1)) >> (64 - count)

    def value(self, type: str) -> int | float:
        sign = self.pick((1, -1))
        if type in FLOATS:
            # Far from the subnormals, which constant folding and the device flush differently.
            if self.chance(0.25):
                return sign * self.between(0, 16) / 2
            precision = 24 if type == "f32" else 53
            return math.ldexp(sign * self.bits(precision), self.between(-6, 10) - precision)
        bits = width(type)
        edge = (1 << self.between(0, bits - 1)) - self.between(0, 1)
        extreme = self.pick((0, 1, 1 << (bits - 1), (1 << (bits - 1)) - 1))
        size = self.pick((self.bits(bits), self.bits(bits), self.between(1, 20), edge, extreme))
        lowest = -(1 << (bits - 1)) if type[0] == "s" else 0
        return (sign * size - lowest) % (1 << bits) + lowest


def operation(type: str, name: str, *arguments: Expression) -> Operation:
    return Operation(type, name, arguments)


def modulo(value: Expression, limit: int) -> Operation:
    return operation("u32", "rem", value, Constant("u32", limit))


@dataclass(frozen=True)
class Expressions:
    """Makes expressions over the names that are in scope."""

    dice: Dice
    variables: tuple[Variable, ...]
    arrays: tuple[Array, ...]

    def of(self, type: str, depth: int) -> Expression:
        """An expression that reads at least one name, so that the compiler cannot fold it whole."""
        if depth <= 0:
            return self._name(type)
        if self.dice.chance(0.08):
            return operation(type, "select", self.condition(depth - 1), *self._pair(type, depth - 1))
        if self.dice.chance(0.12):
            return self.converted(type, self.of(self.dice.pick(TYPES), depth - 1))
        return self._float(type, depth - 1) if type in FLOATS else self._integer(type, depth - 1)

    def condition(self, depth: int) -> Expression:
        dice = self.dice
        if depth > 0 and dice.chance(0.25):
            sides = self.condition(depth - 1), self.condition(depth - 1)
            joined = operation("bool", dice.pick(("both", "either")), *sides)
            return operation("bool", "untrue", joined) if dice.chance(0.2) else joined
        if dice.chance(0.4):
            return self.one_in(dice.between(2, 4))
        return operation("bool", dice.pick(_COMPARISONS[:4] * 3 + _COMPARISONS), *self._any_pair(depth))

    def one_in(self, count: int) -> Expression:
        remainder = Constant("u32", self.dice.between(0, count - 1))
        return operation("bool", "eq", modulo(self.of("u32", self.dice.between(0, 1)), count), remainder)

    def element(self, array: Array) -> Element:
        return Element(array.type, array, self.converted("u32", self.dice.pick(self.variables)))

    def converted(self, type: str, value: Expression) -> Expression:
        if value.type == type:
            return value
        if value.type in FLOATS and type in INTEGERS:
            name = self.dice.pick(("bits", "bits", "to_integer_rz", "to_integer_rn", "to_integer_rd"))
            whole = "u64" if name == "bits" else self.dice.pick(("s32", "s64"))
            return self.converted(type, operation(whole, name, value))
        return operation(type, "cast", value)

    def _name(self, type: str) -> Expression:
        if self.arrays and self.dice.chance(0.12):
            return self.converted(type, self.element(self.dice.pick(self.arrays)))
        matching = [variable for variable in self.variables if variable.type == type]
        candidates = matching if matching and self.dice.chance(0.6) else self.variables
        return self.converted(type, self.dice.pick(candidates))

    def _any_pair(self, depth: int) -> tuple[Expression, Expression]:
        return self._pair(self.dice.pick(TYPES), depth)

    def _pair(self, type: str, depth: int) -> tuple[Expression, Expression]:
        first = self.of(type, depth)
        second = self.of(type, depth - self.dice.between(0, 1))
        if second == first or self.dice.chance(0.25):
            second = Constant(type, self.dice.value(type))
        return (first, second) if self.dice.chance(0.8) else (second, first)

    def _integer(self, type: str, depth: int) -> Expression:
        dice = self.dice
        match dice.pick(("wrapping",) * 7 + ("shift", "shift", "divide", "unary", "intrinsic", "truth")):
            case "shift":
                count = self.of("u32", 0) if dice.chance(0.5) else Constant("u32", dice.between(1, 63))
                return operation(
                    type, dice.pick(("shl", "shr", "shr", "rotate")), self.of(type, depth), count
                )
            case "divide":
                return operation(type, dice.pick(("div", "rem")), *self._pair(type, depth))
            case "unary":
                return operation(type, dice.pick(("not", "negate")), self.of(type, depth))
            case "intrinsic" if width(type) >= 32:
                name = dice.pick(("popc", "clz", "brev", "mulhi", "mulhi"))
                arguments = self._pair(type, depth) if name == "mulhi" else (self.of(type, depth),)
                return operation(type, name, *arguments)
            case "truth":
                truth = operation(type, "cast", self.condition(depth - 1))
                return operation(type, "add", self.of(type, depth), truth)
        return operation(type, dice.pick(_WRAPPING), *self._pair(type, depth))

    def _float(self, type: str, depth: int) -> Expression:
        dice = self.dice
        match dice.pick(("binary",) * 5 + ("unary", "root", "fused")):
            case "unary":
                name = dice.pick(("fneg", "fabs", "floor", "ceil", "trunc", "rint"))
                return operation(type, name, self.of(type, depth))
            case "root":
                value = self.of(type, depth)
                return operation(type, "fsqrt", operation(type, "fabs", value) if dice.chance(0.9) else value)
            case "fused" if type == "f32":
                return operation(type, "fma", *self._pair(type, depth), self.of(type, 0))
        return operation(type, dice.pick(("fadd", "fadd", "fsub", "fmul", "fdiv")), *self._pair(type, depth))
