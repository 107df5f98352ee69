"""Tables of the cvt and mov forms."""

from itertools import product

from .form import Form, expand, forms
from .formats import width

_INTEGERS = expand("{u,s}{8,16,32,64}")
_FLOATS = ["f16", "bf16", "f32", "f64"]
_TO_FLOAT = "{.rn,.rz,.rm,.rp}"
_TO_INTEGER = "{.rni,.rzi,.rmi,.rpi}"


def _holds(target: str, source: str) -> bool:
    if target[0] == source[0]:
        return width(target) >= width(source)
    return target[0] == "s" and width(target) > width(source)


def _rounding(target: str, source: str) -> str:
    if target in _INTEGERS:
        return "" if source in _INTEGERS else _TO_INTEGER
    if target == source:
        return f"{{,{_TO_INTEGER}}}"
    if source in _INTEGERS or width(target) < width(source):
        return _TO_FLOAT
    return f"{{,{_TO_FLOAT}}}" if width(target) == width(source) else ""


def _cvt(targets: list[str], sources: list[str]) -> list[Form]:
    found = []
    for source, target in product(sources, targets):
        pair = {source, target}
        if "bf16" in pair and pair & {"u8", "s8"}:
            continue  # ptxas refuses these.
        cannot_saturate = "bf16" in pair or (pair <= set(_INTEGERS) and _holds(target, source))
        modifiers = ("{,.ftz}" if "f32" in pair else "") + ("" if cannot_saturate else "{,.sat}")
        found += forms(f"cvt{_rounding(target, source)}{modifiers}.{target}.{source}", "$D = $T:$D")
    return found


INTEGER_TO_INTEGER = [
    *_cvt(_INTEGERS, _INTEGERS),
    # A source register wider than its type is cut, and a wider destination is extended.
    *forms("cvt.{u,s}{8,16,32}.{u,s}{8,16,32}", "b32 = b32", note="in b32"),
    *forms("cvt.{u,s}{8,16,32,64}.{u,s}{8,16,32}", "b64 = b64", note="in b64"),
    *forms("cvt.pack.sat.{u,s}16.s32", "b32 = s32 s32"),
    *forms("cvt.pack.sat.{u,s}{2,4,8}.s32.b32", "b32 = s32:narrow s32:narrow b32:distinct"),
]
INTEGER_TO_FLOAT = _cvt(_FLOATS, _INTEGERS)
FLOAT_TO_INTEGER = _cvt(_INTEGERS, _FLOATS)
FLOAT_TO_FLOAT = [
    *_cvt(_FLOATS, _FLOATS),
    *forms("cvt.{rn,rz}{.relu,.satfinite,.relu.satfinite}.{f16,bf16}.f32", "$D = $T:$D"),
    *forms("cvt.{rn,rz}{,.relu}{,.satfinite}.{f16,bf16}x2.f32", "$D = $T:$D $T:$D"),
    *forms("cvt.{rna{,.satfinite},{rn,rz}{,.relu}}.tf32.f32", "$D = $T:$D"),
    *forms("cvt.rn.satfinite{,.relu}.{e4m3,e5m2}x2.f32", "$D = $T:$D $T:$D"),
    *forms("cvt.rn.satfinite{,.relu}.{e4m3,e5m2}x2.f16x2", "$D = $T:$D"),
    *forms("cvt.rn{,.relu}.f16x2.{e4m3,e5m2}x2", "$D = $T"),
]

_BYTES = ".reg .b8 t<4>; "

MOVE = [
    *forms("mov.{pred,{b,u,s}{16,32,64},f32,f64}", "$T = $T"),
    *forms("mov.b32", "b32 = b16 b16", "$OP %0, {%1, %2};", "pack 2"),
    *forms("mov.b64", "b64 = b32 b32", "$OP %0, {%1, %2};", "pack 2"),
    *forms("mov.b64", "b64 = b16 b16 b16 b16", "$OP %0, {%1, %2, %3, %4};", "pack 4"),
    *forms("mov.b32", "b16 b16 = b32", "$OP {%0, %1}, %2;", "unpack 2"),
    *forms("mov.b64", "b32 b32 = b64", "$OP {%0, %1}, %2;", "unpack 2"),
    *forms("mov.b64", "b16 b16 b16 b16 = b64", "$OP {%0, %1, %2, %3}, %4;", "unpack 4"),
    *forms("mov.b32", "b16 = b32", "$OP {_, %0}, %1;", "unpack high"),
    *forms("mov.b64", "b32 = b64", "$OP {%0, _}, %1;", "unpack low"),
    *forms("mov.b16", "b16 = b16", _BYTES + "$OP {t0, t1}, %1; $OP %0, {t1, t0};", "bytes"),
    *forms("mov.b32", "b32 = b32", _BYTES + "$OP {t0, t1, t2, t3}, %1; $OP %0, {t1, t3, t0, t2};", "bytes"),
    *forms("mov.b128", "b64 b64 = b64 b64", ".reg .b128 t; $OP t, {%2, %3}; $OP {%1, %0}, t;", "halves"),
]
