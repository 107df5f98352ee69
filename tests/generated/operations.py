"""What each operation computes, in NumPy, for all threads at once."""

from functools import partial

import numpy as np

from .tree import dtype

_ROUNDINGS = {"to_integer_rz": np.trunc, "to_integer_rn": np.rint, "to_integer_rd": np.floor}


def apply(name: str, type: str, arguments: list[np.ndarray]) -> np.ndarray:
    if name in _ROUNDINGS:
        return _to_integer(_ROUNDINGS[name], arguments[0], dtype(type))
    return convert(_OPERATIONS[name](*arguments), type)


def convert(values: np.ndarray, type: str) -> np.ndarray:
    values = values.astype(dtype(type))
    if type != "f32":
        return values
    # CuPy compiles with -ftz=true. No input is subnormal, so flushing results is enough.
    return np.where(np.abs(values) < np.finfo(np.float32).tiny, np.copysign(np.float32(0), values), values)


def bits(values: np.ndarray) -> np.ndarray:
    """Integers extended to 64 bits, and floats' bit patterns with every NaN as 1."""
    if values.dtype.kind != "f":
        return values.astype(np.uint64)
    return np.where(np.isnan(values), 1, _unsigned(values)).astype(np.uint64)


def _unsigned(values: np.ndarray) -> np.ndarray:
    return values.view(f"u{values.itemsize}")


def _to_integer(rounding, values: np.ndarray, target: np.dtype) -> np.ndarray:
    in_range = np.abs(values) < 2.0 ** (8 * target.itemsize - 2)
    return rounding(np.where(in_range, values, 0)).astype(target)


def _shift_count(values: np.ndarray, count: np.ndarray) -> np.ndarray:
    return (count % (8 * values.itemsize)).astype(values.dtype)


def _rotate(values: np.ndarray, count: np.ndarray) -> np.ndarray:
    values = _unsigned(values)
    return values << _shift_count(values, count) | values >> _shift_count(values, -count)


def _divisor(values: np.ndarray) -> np.ndarray:
    return np.where((values == 0) | (values == -1), 1, values)


def _quotient(dividend: np.ndarray, divisor: np.ndarray) -> np.ndarray:
    divisor = _divisor(divisor)
    return (dividend - np.fmod(dividend, divisor)) // divisor


def _on_digits(function, values: np.ndarray) -> np.ndarray:
    digits = (format(value, f"0{8 * values.itemsize}b") for value in _unsigned(values).tolist())
    return np.array([function(text) for text in digits], np.uint64)


def _high_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left.astype(object) * right.astype(object) >> 8 * left.itemsize).astype(left.dtype)


def _fma(left: np.ndarray, right: np.ndarray, addend: np.ndarray) -> np.ndarray:
    """The float64 sum rounded to odd, which a second rounding to float32 cannot spoil."""
    product, addend = left.astype(np.float64) * right, addend.astype(np.float64)
    total = product + addend
    kept = total - product
    lost = (product - (total - kept)) + (addend - kept)
    needs_step = np.isfinite(total) & (lost != 0) & (_unsigned(total) % 2 == 0)
    return np.where(needs_step, np.nextafter(total, np.copysign(np.inf, lost)), total)


def _mix(trail: np.ndarray, value: np.ndarray) -> np.ndarray:
    trail = (trail + value.astype(np.uint32)) * np.uint32(2654435761) + (value >> 32).astype(np.uint32)
    return trail ^ trail >> 15


_OPERATIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "negate": np.negative,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": lambda values, count: values << _shift_count(values, count),
    "shr": lambda values, count: values >> _shift_count(values, count),
    "rotate": _rotate,
    "div": _quotient,
    "rem": lambda dividend, divisor: np.fmod(dividend, _divisor(divisor)),
    "min": np.minimum,
    "max": np.maximum,
    "popc": partial(_on_digits, lambda digits: digits.count("1")),
    "clz": partial(_on_digits, lambda digits: len(digits) - len(digits.lstrip("0"))),
    "brev": partial(_on_digits, lambda digits: int(digits[::-1], 2)),
    "mulhi": _high_product,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "both": np.logical_and,
    "either": np.logical_or,
    "untrue": np.logical_not,
    "select": np.where,
    "cast": np.asarray,
    "bits": bits,
    "mix": _mix,
    "fadd": np.add,
    "fsub": np.subtract,
    "fmul": np.multiply,
    "fdiv": np.divide,
    "fsqrt": np.sqrt,
    "fma": _fma,
    "fneg": np.negative,
    "fabs": np.abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "rint": np.rint,
}
