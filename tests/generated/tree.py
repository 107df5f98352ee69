"""The program tree that the generator builds, and that the CUDA writer and the oracle both read."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

INTEGERS = ("s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64")
FLOATS = ("f32", "f64")
WARP = 32


def width(type: str) -> int:
    return int(type[1:])


def dtype(type: str) -> np.dtype:
    return np.dtype(bool if type == "bool" else f"{type[0].replace('s', 'i')}{width(type) // 8}")


@dataclass(frozen=True)
class Constant:
    type: str
    value: int | float


@dataclass(frozen=True)
class Variable:
    type: str
    name: str


@dataclass(frozen=True)
class Array:
    type: str
    name: str
    length: int


@dataclass(frozen=True)
class Element:
    """The index is a u32, taken modulo the length."""

    type: str
    array: Array
    index: Expression


@dataclass(frozen=True)
class Operation:
    """Defined for all arguments and free of side effects, so the order of evaluation cannot matter."""

    type: str
    name: str
    arguments: tuple[Expression, ...]


Expression = Constant | Variable | Element | Operation

THREAD = Variable("u32", "thread")
BLOCK = Variable("u32", "block")


@dataclass(frozen=True)
class Assign:
    target: Variable | Element
    value: Expression


@dataclass(frozen=True)
class If:
    condition: Expression
    then: Body
    otherwise: Body


@dataclass(frozen=True)
class Loop:
    """Runs while the counter is under `limit` and the condition holds. Nothing assigns to the counter."""

    counter: Variable
    limit: int
    condition: Expression
    body: Body
    tests_first: bool
    may_unroll: bool


@dataclass(frozen=True)
class Switch:
    """A label of None is the default. A case that does not end in Break falls through."""

    selector: Expression
    cases: tuple[tuple[int | None, Body], ...]


@dataclass(frozen=True)
class Break:
    pass


@dataclass(frozen=True)
class Continue:
    pass


@dataclass(frozen=True)
class Return:
    """In the kernel, the value is the thread's only output."""

    value: Expression


@dataclass(frozen=True)
class Call:
    """The callee also gets a pointer to the kernel's scratch array, and may write through it."""

    target: Variable
    function: Function
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Shuffle:
    target: Variable
    mode: str
    value: Expression
    lane: Expression
    segment: int


@dataclass(frozen=True)
class Vote:
    target: Variable
    mode: str
    condition: Expression


@dataclass(frozen=True)
class Exchange:
    """Each thread publishes a value in shared memory, and takes that of its partner in the block."""

    target: Variable
    value: Expression
    partner: Expression


Statement = Assign | If | Loop | Switch | Break | Continue | Return | Call | Shuffle | Vote | Exchange
Body = tuple[Statement, ...]


@dataclass(frozen=True)
class Function:
    """The body sets every local variable and array element before anything reads it."""

    type: str
    name: str
    parameters: tuple[Variable, ...]
    variables: tuple[Variable, ...]
    arrays: tuple[Array, ...]
    body: Body


@dataclass(frozen=True)
class Program:
    """The kernel's parameters are loaded from `inputs`, one row each.

    The output has a column per thread: row 0 holds the value of an early return, and the other rows
    hold the bits of `outputs` if the thread reached the end. The rest is zero.
    """

    blocks: int
    block_size: int
    scratch: Array
    functions: tuple[Function, ...]
    kernel: Function
    inputs: tuple[np.ndarray, ...]
    outputs: tuple[Expression, ...]

    @property
    def threads(self) -> int:
        return self.blocks * self.block_size
