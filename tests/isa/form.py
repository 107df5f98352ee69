"""An instruction form, and the notation in which the tables list them."""

import re
from dataclasses import dataclass

LANES = 256


@dataclass(frozen=True)
class Form:
    """A few lines of PTX around one instruction.

    In `ptx`, %0, %1, ... are the results and then the operands, and CELL is the address of 16 bytes
    that belong to the thread, reached as `cell` says. An operand is a PTX type, or `type:role` where
    the instruction needs values of a special sort.
    """

    name: str
    ptx: str
    results: tuple[str, ...]
    operands: tuple[str, ...]
    cell: str | None = None


def operand_type(operand: str) -> str:
    return operand.partition(":")[0]


def expand(pattern: str) -> list[str]:
    """Expand braces as a shell does: `a{,.b}` gives `a` and `a.b`."""
    before, brace, rest = pattern.partition("{")
    if not brace:
        return [pattern]
    options, depth = [""], 0
    for position, character in enumerate(rest):
        if depth == 0 and character == "}":
            return [before + text for option in options for text in expand(option + rest[position + 1 :])]
        if depth == 0 and character == ",":
            options.append("")
        else:
            options[-1] += character
            depth += (character == "{") - (character == "}")
    raise ValueError(f"unclosed brace in {pattern!r}")


def forms(pattern: str, signature: str, ptx: str = "", note: str = "", cell: str | None = None) -> list[Form]:
    """One form for each opcode in `pattern`.

    `signature` reads `results = operands`. In it and in `ptx`, $T is the opcode's last type, $D the one
    before, and $W twice as wide as $T. `ptx` defaults to `$OP %0, %1, ...;`. `note` tells apart forms
    that share an opcode.
    """
    return [_form(opcode, signature, ptx, note, cell) for opcode in expand(pattern)]


def _form(opcode: str, signature: str, ptx: str, note: str, cell: str | None) -> Form:
    *_, before_last, last = opcode.split(".")
    wide = re.sub(r"\d+", lambda bits: str(2 * int(bits[0])), last)

    def filled(text: str) -> str:
        return text.replace("$OP", opcode).replace("$T", last).replace("$D", before_last).replace("$W", wide)

    results, operands = (tuple(side.split()) for side in filled(signature).split("="))
    ptx = ptx or f"$OP {registers(0, len(results) + len(operands))};"
    return Form(f"{opcode} {note}".strip(), filled(ptx), results, operands, cell)


def registers(first: int, count: int) -> str:
    return ", ".join(f"%{number}" for number in range(first, first + count))
