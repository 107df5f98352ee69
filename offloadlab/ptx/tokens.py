"""Split PTX text into tokens, and read literals and declarations from them."""

import math
import re
import struct

from offloadlab.ptx.syntax import TYPE_BITS, Immediate, Operand, PtxError, Symbol, Variable

_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z)
    | ( "[^"\n]*"
      | \d+\.\d*(?:[eE][-+]?\d+)?
      | \.\w+(?:::\w+)*
      | [\w$%](?:[\w$.]|::)*
      | [^\s\0] )""",
    re.VERBOSE | re.DOTALL,
)
_FLOAT_PREFIX_BITS = {"0f": 32, "0d": 64}


def tokenize(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token]


class Tokens:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self.position = 0

    def peek(self, ahead: int = 0) -> str:
        index = self.position + ahead
        return self.tokens[index] if index < len(self.tokens) else ""

    def take(self) -> str:
        if self.position >= len(self.tokens):
            raise PtxError("the PTX ends too early")
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise PtxError(f"expected '{token}' but found '{self.peek()[:40]}'")

    def until(self, end: str) -> list[str]:
        taken = []
        while (token := self.take()) != end:
            taken.append(token)
        return taken

    def braced(self) -> list[str]:
        """The tokens up to the brace that closes the one just taken."""
        start, depth = self.position, 1
        while depth:
            token = self.take()
            depth += (token == "{") - (token == "}")
        return self.tokens[start : self.position - 1]

    def integer(self) -> int:
        return self.literal().value

    def literal(self) -> Immediate:
        negative = self.accept("-")
        token = self.take()
        try:
            if bits := _FLOAT_PREFIX_BITS.get(token[:2].lower()):
                return Immediate(int(token[2:], 16) % (1 << bits) ^ negative << bits - 1, bits)
            if "." in token:
                packed = struct.pack("<d", -float(token) if negative else float(token))
                return Immediate(int.from_bytes(packed, "little"), 64)
            digits = token.rstrip("U")
            value = int(digits, 8 if digits.isdigit() and digits.startswith("0") else 0) % (1 << 64)
        except ValueError:
            raise PtxError(f"expected a number but found '{token[:40]}'") from None
        return Immediate(-value if negative else value)

    def at_literal(self) -> bool:
        return self.peek()[:1].isdigit() or self.peek() == "-"

    def offset(self) -> int:
        total = 0
        while self.accept("+") or self.peek() == "-":
            total += self.integer()
        return total

    def variable(self, space: str) -> Variable:
        """The rest of a declaration such as `.shared .align 4 .b8 tile[4096]`."""
        align, element, count = 0, "", 1
        while self.peek().startswith("."):
            word = self.take()[1:]
            if word == "align":
                value = self.integer()
                # After the type, `.ptr .align` describes what a parameter points to.
                align = align if element else value
            elif word in ("v2", "v4"):
                count = int(word[1])
            elif word in TYPE_BITS and word != "pred":
                element = word
            elif word == "attribute":
                self.until(")")
        name = self.take()
        if not element:
            raise PtxError(f"'{name[:40]}' has a type that is not plain data")
        width = TYPE_BITS[element] // 8
        align = align or width * count
        extents = []
        while self.accept("["):
            extents.append(0 if self.peek() == "]" else self.integer())
            self.expect("]")
        initial = self._initializer() if self.accept("=") else ()
        count = count * math.prod(extents) or len(initial)
        if count < len(initial) or not 0 < align <= 1 << 16:
            raise PtxError(f"'{name[:40]}' has an impossible size or alignment")
        return Variable(name, space, element, count * width, align, initial)

    def _initializer(self) -> tuple[Operand, ...]:
        values: list[Operand] = []
        while self.peek() != ";":
            if self.peek() in ("{", "}", ","):
                self.take()
            elif self.at_literal() and self.peek(1) != "(":
                values.append(self.literal())
            else:
                values.append(self._address_value())
        return tuple(values)

    def _address_value(self) -> Operand:
        if self.at_literal():
            raise PtxError("a packed structure is initialised with an address")
        wrapped = self.accept("generic") and self.accept("(")
        name = self.take()
        if wrapped:
            self.expect(")")
        return Symbol(name, self.offset())
