"""The families of the sweep; each is compiled as one module."""

import numpy as np

from . import arithmetic, comparisons, conversions, cooperative
from .kernels import run_forms

FAMILIES = {
    "integer": arithmetic.INTEGER,
    "bits": arithmetic.BITS,
    "carry": arithmetic.CARRY,
    "logic": arithmetic.LOGIC,
    "float": arithmetic.FLOAT,
    "approximate": arithmetic.APPROXIMATE,
    "half": arithmetic.HALF,
    "setp": comparisons.SETP,
    "select": comparisons.SELECT,
    "half_compare": comparisons.HALF_COMPARE,
    "integer_to_integer": conversions.INTEGER_TO_INTEGER,
    "integer_to_float": conversions.INTEGER_TO_FLOAT,
    "float_to_integer": conversions.FLOAT_TO_INTEGER,
    "float_to_float": conversions.FLOAT_TO_FLOAT,
    "move": conversions.MOVE,
    "warp": cooperative.WARP,
    "atom": cooperative.ATOM,
    "red": cooperative.RED,
}
FORMS = {form.name: form for family in FAMILIES.values() for form in family}


def run_family(name: str) -> dict[str, np.ndarray]:
    return run_forms(FAMILIES[name])
