"""Decide which lanes of an output differ from the recording by more than the PTX ISA allows."""

import numpy as np

from .form import Form, operand_type
from .formats import FLOATS, FloatFormat, element, elements, is_nan
from .operands import inputs


def mismatches(form: Form, got: np.ndarray, recorded: np.ndarray) -> np.ndarray:
    """The numbers of the lanes that are wrong."""
    if got.shape != recorded.shape:
        raise ValueError(f"{form.name}: got shape {got.shape}, expected {recorded.shape}")
    wrong = np.zeros(got.shape[1], bool)
    for ptx_type, got_row, recorded_row in zip(form.results, got, recorded, strict=True):
        halves = zip(elements(ptx_type, got_row), elements(ptx_type, recorded_row), strict=True)
        scalar = element(ptx_type)
        for half, (ours, theirs) in enumerate(halves):
            same = (ours == theirs) | (is_nan(scalar, ours) & is_nan(scalar, theirs))
            if ".approx" in form.name or ".full" in form.name:
                operands = [FLOATS[scalar].decode(elements(ptx_type, row)[half]) for row in inputs(form)]
                same |= _close_enough(form, operands, ours, theirs)
            wrong |= ~same
    return np.flatnonzero(wrong & ~unspecified(form))


def describe(form: Form, got: np.ndarray, recorded: np.ndarray, limit: int = 4) -> str:
    """The first few wrong lanes in hexadecimal, or an empty string if there are none."""

    def shown(values: np.ndarray) -> str:
        return " ".join(f"{int(value):#x}" for value in values)

    lanes = mismatches(form, got, recorded)
    lines = [
        f"  lane {n}: {shown(inputs(form)[:, n])} gave {shown(got[:, n])}, recorded {shown(recorded[:, n])}"
        for n in lanes[:limit]
    ]
    return "\n".join([f"{form.name}: {len(lanes)} lanes differ", *lines]) if lines else ""


def unspecified(form: Form) -> np.ndarray:
    """For each lane, whether the ISA leaves its result open."""
    operands, ptx_type = inputs(form), operand_type(form.operands[0])
    if form.name.startswith(("div.", "rem.")) and ptx_type not in FLOATS:
        return operands[1] == 0
    return np.zeros(operands.shape[1], bool)


def _close_enough(form: Form, operands: list[np.ndarray], ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    scalar = element(form.results[0])
    layout = FLOATS[scalar]
    got, expected = layout.decode(ours), layout.decode(theirs)
    with np.errstate(all="ignore"):
        ulp = _ulp(layout, theirs)
        error = _stated_error(form, scalar, operands, np.abs(expected), ulp)
        # The stated error is from the true value, and even a perfect result is rounded.
        # A relative bound cannot hold among the subnormals, so one step is always allowed.
        allowed = np.maximum(error + ulp / 2, ulp)
        close = np.abs(got - expected) <= allowed
    if ".ftz" in form.name:
        smallest = float(layout.magnitude(layout.smallest_normal))
        close &= (got == 0) | (np.abs(got) >= smallest)
        # Right at the threshold, a permitted error decides whether the result is flushed.
        one_flushed = ((got == 0) != (expected == 0)) & (np.signbit(got) == np.signbit(expected))
        larger = np.fmax(np.abs(got), np.abs(expected))
        close |= one_flushed & (larger >= smallest) & (larger <= smallest + allowed)
    # The ISA lists the exact results for zeros, infinities and NaN.
    ordinary = np.all([np.isfinite(operand) & (operand != 0) for operand in operands], axis=0)
    return ordinary & (close | np.isposinf(error))


def _ulp(layout: FloatFormat, bits: np.ndarray) -> np.ndarray:
    size = np.minimum(bits & np.uint64(layout.sign - 1), np.uint64(layout.infinity - 2))
    return layout.decode(size + np.uint64(1)) - layout.decode(size)


def _stated_error(
    form: Form, scalar: str, operands: list[np.ndarray], result: np.ndarray, ulp: np.ndarray
) -> np.ndarray | float:
    """The largest absolute error that the ISA allows in each lane; infinite where it promises nothing."""
    size = np.abs(operands[-1])
    result = np.where(np.isfinite(result), result, 0)
    match form.name.partition(".")[0], scalar:
        case "rcp" | "rsqrt", "f64":
            # No bound is stated. The ftz forms work on the upper word alone, which has 20 fraction bits.
            return 2 * ulp * (2.0**32 if ".ftz" in form.name else 1)
        case "rcp", _:
            return ulp
        case "sqrt", _:
            return result * 2**-23
        case "rsqrt", _:
            return result * 2**-22.9
        case "div", _:
            return np.where((size < 2.0**-126) & (form.name == "div.approx.f32"), np.inf, 2 * ulp)
        case "sin" | "cos", _:
            return np.select([size <= 2 * np.pi, size <= 100 * np.pi], [2**-20.5, 2**-14.7], np.inf)
        case "lg2", _:
            return 2**-22 * np.where((size > 0.5) & (size < 2), 1, result)
        case "ex2", _:
            return {"f32": 2 * ulp, "f16": result * 2**-9.9, "bf16": result * 2**-7}[scalar]
        case "tanh", _:
            return {"f32": result * 2**-11, "f16": 2**-10.987, "bf16": 2**-8}[scalar]
    raise ValueError(f"no error bound is known for {form.name}")
