"""Bit layouts of the PTX types."""

import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np


@dataclass(frozen=True)
class FloatFormat:
    exponent_bits: int
    fraction_bits: int

    @property
    def sign(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    @property
    def smallest_normal(self) -> int:
        return 1 << self.fraction_bits

    @property
    def one(self) -> int:
        return self.bias << self.fraction_bits

    @property
    def infinity(self) -> int:
        return self.sign - self.smallest_normal

    def magnitude(self, bits: int) -> Fraction:
        """The exact absolute value, reading the top exponent as an ordinary one."""
        exponent, fraction = divmod(bits % self.sign, self.smallest_normal)
        significand = fraction + (self.smallest_normal if exponent else 0)
        return significand * Fraction(2) ** (max(exponent, 1) - self.bias - self.fraction_bits)

    def encode(self, number: Fraction | float) -> int:
        """The bits of a number, rounded towards zero."""
        size = abs(Fraction(number))
        if not size:
            return 0
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent = max(exponent - (size < Fraction(2) ** exponent), 1 - self.bias)
        significand = int(size / Fraction(2) ** (exponent - self.fraction_bits))
        bits = min(((exponent + self.bias - 1) << self.fraction_bits) + significand, self.infinity - 1)
        return bits | (self.sign if number < 0 else 0)

    def decode(self, bits: np.ndarray) -> np.ndarray:
        """Bit patterns as float64 values."""
        size = (bits & np.uint64(self.sign - 1)).astype(np.int64)
        exponent = size >> self.fraction_bits
        significand = (size & (self.smallest_normal - 1)) + np.where(exponent > 0, self.smallest_normal, 0)
        scale = np.maximum(exponent, 1) - self.bias - self.fraction_bits
        with np.errstate(over="ignore"):
            values = np.ldexp(significand.astype(np.float64), scale.astype(np.int32))
        values = np.select([size > self.infinity, size == self.infinity], [np.nan, np.inf], values)
        return np.where(bits & np.uint64(self.sign), -values, values)


FLOATS = {
    "f16": FloatFormat(5, 10),
    "bf16": FloatFormat(8, 7),
    "tf32": FloatFormat(8, 10),
    "f32": FloatFormat(8, 23),
    "f64": FloatFormat(11, 52),
    "e4m3": FloatFormat(4, 3),
    "e5m2": FloatFormat(5, 2),
}


def element(ptx_type: str) -> str:
    """The type of each half of a packed pair, or the type itself."""
    return ptx_type.removesuffix("x2")


def width(ptx_type: str) -> int:
    if ptx_type.endswith("x2"):
        return 2 * width(element(ptx_type))
    return {"pred": 1, "e4m3": 8, "e5m2": 8}.get(ptx_type) or int(re.sub(r"\D", "", ptx_type))


def register_width(ptx_type: str) -> int:
    """Inline asm has no 8-bit registers, and a predicate crosses it as 0 or 1."""
    return max(width(ptx_type), 16)


def elements(ptx_type: str, bits: np.ndarray) -> list[np.ndarray]:
    """The two halves of packed pairs, or the values themselves."""
    if not ptx_type.endswith("x2"):
        return [bits]
    half = width(element(ptx_type))
    return [bits & np.uint64((1 << half) - 1), bits >> np.uint64(half)]


def is_nan(ptx_type: str, bits: np.ndarray) -> np.ndarray:
    if ptx_type not in FLOATS:
        return np.zeros(bits.shape, bool)
    layout = FLOATS["f32" if ptx_type == "tf32" else ptx_type]
    size = bits & np.uint64(layout.sign - 1)
    # e4m3 has no infinity, and spends just one pattern on NaN.
    return size == layout.sign - 1 if ptx_type == "e4m3" else size > layout.infinity
