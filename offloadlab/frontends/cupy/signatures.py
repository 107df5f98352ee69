"""The parameter lists of ElementwiseKernel and ReductionKernel, and how arguments bind to them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from offloadlab.findings import Finding
from offloadlab.frontends import context
from offloadlab.frontends.cupy.array import ndarray, on_device, scalar_of

_C_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned int",
    "uint64": "unsigned long long",
    "float16": "float16",
    "float32": "float",
    "float64": "double",
}


def c_type(dtype: np.dtype[Any]) -> str:
    if dtype.name not in _C_TYPES:
        raise context.missing(f"{dtype.name} in an ElementwiseKernel or ReductionKernel", NotImplementedError)
    return _C_TYPES[dtype.name]


def _refused(real: type[Exception], message: str, advice: str = "") -> Exception:
    return context.explained(real(message), Finding("bad_argument", message, advice=advice))


@dataclass(frozen=True)
class Parameter:
    """`type` is a NumPy type's name, or a placeholder of one letter."""

    name: str
    type: str
    is_raw: bool
    is_output: bool

    @classmethod
    def parse(cls, text: str, is_output: bool) -> "Parameter":
        words = text.split()
        if len(words) < 2 or set(words[:-2]) - {"raw"}:
            raise _refused(ValueError, f"Syntax error: `{text.strip()}`.", "Write it like `float32 x`.")
        spelling = words[-2] if len(words[-2]) == 1 else np.dtype(words[-2]).name
        return cls(words[-1], spelling, "raw" in words[:-2], is_output)


@dataclass(frozen=True)
class Bound:
    """`value` is a device array or a NumPy scalar."""

    parameter: Parameter
    value: Any

    @property
    def is_looped_over(self) -> bool:
        return isinstance(self.value, ndarray) and not self.parameter.is_raw


class Signature:
    def __init__(self, name: str, in_params: str, out_params: str) -> None:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise ValueError(f'Invalid kernel name: "{name}"')
        self.name = name
        self.inputs, self.outputs = (
            [Parameter.parse(each, is_output) for each in text.split(",")] if text else []
            for text, is_output in ((in_params, False), (out_params, True))
        )

    def accept(self, arguments: Sequence[Any]) -> tuple[list[Bound], dict[str, np.dtype[Any]]]:
        """The arguments that are given, and what each type's name or placeholder stands for."""
        parameters = self.inputs + self.outputs
        if len(arguments) not in (len(self.inputs), len(parameters)):
            message = (
                f"Wrong number of arguments for `{self.name}`: it takes {len(self.inputs)}, or"
                f" {len(parameters)} with its outputs, and is given {len(arguments)}."
            )
            raise _refused(TypeError, message)
        given = [
            Bound(parameter, value if np.isscalar(value) and not parameter.is_output else on_device(value))
            for parameter, value in zip(parameters, arguments, strict=False)
        ]
        types = {each.type: np.dtype(each.type) for each in parameters if len(each.type) > 1}
        for each in (each for each in given if isinstance(each.value, ndarray)):
            wanted = types.setdefault(each.parameter.type, each.value.dtype)
            if wanted != each.value.dtype:
                message = f"Type is mismatched: `{each.parameter.name}` is {each.value.dtype}, not {wanted}."
                raise _refused(TypeError, message, "CuPy converts no array for such a kernel. Use `astype`.")
        if unknown := sorted({each.type for each in parameters} - types.keys()):
            advice = "A placeholder takes its type from an array. Pass the output, or name the type."
            raise _refused(KeyError, f"No array says what type `{unknown[0]}` is.", advice)
        return [_typed(each, types[each.parameter.type]) for each in given], types

    def complete(
        self, given: list[Bound], types: dict[str, np.dtype[Any]], shape: tuple[int, ...], is_sized: bool
    ) -> list[Bound]:
        """The outputs, new unless they are given."""
        if outputs := given[len(self.inputs) :]:
            if any(each.is_looped_over and each.value.shape != shape for each in outputs):
                raise _refused(ValueError, f"Out shape is mismatched: it must be {shape}.")
            return outputs
        if not is_sized and any(each.is_raw for each in self.outputs):
            raise _refused(
                ValueError, "Output array size is Undecided.", "Pass a `raw` output as an argument."
            )
        return [Bound(each, ndarray(shape, types[each.type])) for each in self.outputs]


def _typed(bound: Bound, dtype: np.dtype[Any]) -> Bound:
    if isinstance(bound.value, ndarray):
        return bound
    return Bound(bound.parameter, scalar_of(bound.value, dtype))


def loop_shape(arguments: list[Bound], size: int | None = None) -> tuple[int, ...]:
    shapes = [each.value.shape for each in arguments if each.is_looped_over]
    if size is not None and shapes:
        raise _refused(ValueError, "Specified 'size' can be used only if all of the ndarray are 'raw'.")
    if size is None and not shapes:
        raise _refused(ValueError, "Loop size is undecided.", "When every array is `raw`, pass `size=`.")
    return np.broadcast_shapes(*shapes) if size is None else (int(size),)


def spread(arguments: list[Bound], shape: tuple[int, ...], axes: Sequence[int] | None = None) -> list[Bound]:
    """Broadcast what the kernel loops over, with its axes in this order."""
    axes = range(len(shape)) if axes is None else axes
    return [
        Bound(each.parameter, each.value.spread_to(shape).transpose(tuple(axes)))
        if each.is_looped_over
        else each
        for each in arguments
    ]
