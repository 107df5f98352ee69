"""Comparison and selection."""

from offloadlab.vgpu.isa import formats
from offloadlab.vgpu.isa.bits import combine
from offloadlab.vgpu.isa.lanes import Lanes, pack
from offloadlab.vgpu.isa.operation import FLOAT_TYPES, Operation, instruction

_ORDERED = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_RELATIONS = {
    **_ORDERED,
    **{f"{name}u": relation for name, relation in _ORDERED.items()},
    "lo": "<",
    "ls": "<=",
    "hi": ">",
    "hs": ">=",
    "num": "ord",
    "nan": "uno",
}
_ONE = {"f32": 0x3F800000, "f16": 0x3C00, "bf16": 0x3F80}


def _comparisons(op: Operation) -> list[Lanes]:
    """One outcome, or one for each half of a packed pair."""
    name = op.choice(tuple(_RELATIONS))
    if op.type not in FLOAT_TYPES:
        return [op.source(0).compare(_RELATIONS[name], op.source(1))]
    left, right = (formats.read(op, index, op.type, "ftz" in op) for index in range(2))
    return [a.compare(_RELATIONS[name], b, name.endswith("u")) for a, b in zip(left, right, strict=True)]


def _combined(op: Operation, outcomes: list[Lanes]) -> list[Lanes]:
    logic = op.choice(("and", "or", "xor"), "")
    return [combine(logic, outcome, op.source(2, "pred")) if logic else outcome for outcome in outcomes]


@instruction("setp")
def set_predicate(op: Operation) -> list[Lanes]:
    outcomes = _comparisons(op)
    return _combined(op, outcomes if len(outcomes) == 2 else [outcomes[0], ~outcomes[0]])


@instruction("set")
def set_value(op: Operation) -> Lanes:
    true = _ONE.get(formats.element_of(op.types[0]), -1)
    values = [outcome.where(true, 0) for outcome in _combined(op, _comparisons(op))]
    return pack([value.to("u16") for value in values]) if len(values) == 2 else values[0]


@instruction("selp")
def select(op: Operation) -> Lanes:
    return op.source(2, "pred").where(op.source(0), op.source(1))


@instruction("slct")
def select_by_sign(op: Operation) -> Lanes:
    chooser = formats.read(op, 2, op.type, "ftz" in op)[0]
    return (chooser >= 0).where(op.source(0, op.types[0]), op.source(1, op.types[0]))
