"""A sweep of PTX instruction forms, with the outputs that an H100 gave."""

from .families import FAMILIES, FORMS, run_family
from .form import LANES, Form
from .judge import describe, mismatches
from .kernels import run_forms, source
from .operands import inputs
from .recording import recorded

__all__ = [
    "FAMILIES",
    "FORMS",
    "LANES",
    "Form",
    "describe",
    "inputs",
    "mismatches",
    "recorded",
    "run_family",
    "run_forms",
    "source",
]
