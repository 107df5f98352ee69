"""Tables of the comparison and selection forms."""

from .form import forms

_ORDERED = "eq,ne,lt,le,gt,ge"
_FLOAT_TESTS = "{" + _ORDERED + ",equ,neu,ltu,leu,gtu,geu,num,nan}"
_BOOLEAN = "{.and,.or,.xor}"
_SCALARS = "{{b,u,s}{16,32,64},f32,f64}"


def _every_test(boolean: str, result: str) -> str:
    """Each comparison with each type that has it, as the part of an opcode after its name."""
    choices = [
        f"{{eq,ne}}{boolean}{result}.b{{16,32,64}}",
        f"{{{_ORDERED}}}{boolean}{result}.s{{16,32,64}}",
        f"{{{_ORDERED},lo,ls,hi,hs}}{boolean}{result}.u{{16,32,64}}",
        f"{_FLOAT_TESTS}{boolean}{{,.ftz}}{result}.f32",
        f"{_FLOAT_TESTS}{boolean}{result}.f64",
    ]
    return "{" + ",".join(choices) + "}"


SETP = [
    *forms(f"setp.{_every_test('', '')}", "pred = $T $T"),
    *forms(f"setp.{_every_test(_BOOLEAN, '')}", "pred pred = $T $T pred", "$OP %0|%1, %2, %3, %4;", "p|q"),
    *forms("setp.{eq,lt}.{s32,u64,f32,f64}", "pred pred = $T $T", "$OP %0|%1, %2, %3;", "p|q"),
    *forms(f"setp.lt{_BOOLEAN}.{{s32,u64,f32,f64}}", "pred = $T $T pred", "$OP %0, %1, %2, !%3;", "!c"),
]

SELECT = [
    *forms(f"set.{_every_test('', '.{u32,s32,f32}')}", "$D = $T $T"),
    *forms(f"set.lt{_BOOLEAN}.{{u32,s32,f32}}.{{s16,u32,s64,f32,f64}}", "$D = $T $T pred"),
    *forms(f"set.ge{_BOOLEAN}.{{u32,f32}}.{{s32,f32}}", "$D = $T $T pred", "$OP %0, %1, %2, !%3;", "!c"),
    *forms(f"selp.{_SCALARS}", "$T = $T $T pred"),
    *forms(f"slct.{_SCALARS}.{{s32,f32}}", "$D = $D:distinct $D:distinct $T"),
    *forms(f"slct.ftz.{_SCALARS}.f32", "$D = $D:distinct $D:distinct $T"),
    *forms("testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64}", "pred = $T"),
]

_HALVES = "{.f16,.ftz.f16,.bf16}"
_HALF_SETS = (
    "{{,.ftz}.{f16,u16,s16,u32,s32}.f16,.{u16,s16,u32,s32}.bf16,"
    "{,.ftz}.{f16x2,u32,s32}.f16x2,.{bf16x2,u32,s32}.bf16x2,.bf16.f16,.{f16,bf16}.{f32,f64}}"
)

HALF_COMPARE = [
    *forms(f"setp.{_FLOAT_TESTS}{_HALVES}", "pred = $T $T"),
    *forms(f"setp.{_FLOAT_TESTS}{_HALVES}x2", "pred pred = $T $T", "$OP %0|%1, %2, %3;"),
    *forms(f"setp.{{lt,neu}}{_BOOLEAN}{_HALVES}", "pred = $T $T pred"),
    *forms(f"setp.{{lt,neu}}{_BOOLEAN}{_HALVES}x2", "pred pred = $T $T pred", "$OP %0|%1, %2, %3, %4;"),
    *forms(f"set.{_FLOAT_TESTS}{_HALF_SETS}", "$D = $T $T"),
    *forms(f"set.lt{_BOOLEAN}{_HALF_SETS}", "$D = $T $T pred"),
    *forms("set.lt.ftz.f16.f32", "$D = $T $T"),
    *forms("set.{eq.{f16,bf16}.b,lt.{f16,bf16}.{u,s}}{16,32,64}", "$D = $T $T"),
]
