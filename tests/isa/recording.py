"""Save and load the outputs of a real device."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from .families import FAMILIES
from .form import LANES, Form
from .formats import register_width
from .operands import inputs

H100 = Path(__file__).with_name("h100.npz")


def save(path: Path, outputs: Mapping[str, np.ndarray]) -> None:
    """One array of bytes per family, since neighbouring forms compress well together."""
    arrays = {}
    for family, forms in FAMILIES.items():
        rows = [
            row.astype(_stored_type(ptx_type)).view(np.uint8)
            for form in forms
            for ptx_type, row in zip(form.results, outputs[form.name], strict=True)
        ]
        arrays[family] = np.concatenate(rows)
        arrays[f"{family}_fingerprint"] = np.array(_fingerprint(forms))
    np.savez_compressed(path, **arrays)


def recorded(family: str, path: Path = H100) -> dict[str, np.ndarray]:
    """What `run_family(family)` returned on the recorded device."""
    forms = FAMILIES[family]
    with np.load(path) as archive:
        if archive[f"{family}_fingerprint"] != _fingerprint(forms):
            raise ValueError(f"the forms or inputs of {family!r} have changed since {path.name} was recorded")
        stored = archive[family]
    outputs, offset = {}, 0
    for form in forms:
        outputs[form.name] = np.empty((len(form.results), LANES), np.uint64)
        for ptx_type, row in zip(form.results, outputs[form.name], strict=True):
            values = np.frombuffer(stored, _stored_type(ptx_type), LANES, offset)
            row[:] = values
            offset += values.nbytes
    return outputs


def _stored_type(ptx_type: str) -> str:
    return f"<u{register_width(ptx_type) // 8}"


def _fingerprint(forms: Sequence[Form]) -> str:
    digest = hashlib.sha256()
    for form in forms:
        digest.update(form.ptx.encode() + inputs(form).astype("<u8").tobytes())
    return digest.hexdigest()[:16]
