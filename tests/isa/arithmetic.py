"""Tables of the integer, logic and floating-point forms."""

from .form import Form, forms

UNARY = "$T = $T"
BINARY = "$T = $T $T"
TERNARY = "$T = $T $T $T"
INTEGERS = "{u,s}{16,32,64}"
ROUNDED = "{.rn,.rz,.rm,.rp}"

INTEGER = [
    *forms(f"{{add,sub,mul.lo,mul.hi,div,rem,min,max}}.{INTEGERS}", BINARY),
    *forms("{add,min,max}.{u,s}16x2", BINARY),
    *forms("{add,sub}.sat.s32", BINARY),
    *forms("{min,max}.relu.{s32,s16x2}", BINARY),
    *forms(f"{{mad.lo,mad.hi,sad}}.{INTEGERS}", TERNARY),
    *forms("mul.wide.{u,s}{16,32}", "$W = $T $T"),
    *forms("mad.wide.{u,s}{16,32}", "$W = $T $T $W"),
    *forms("mul24.{lo,hi}.{u,s}32", BINARY),
    *forms("mad24.{lo,hi}.{u,s}32", TERNARY),
    *forms("{mad,mad24}.hi.sat.s32", TERNARY),
    *forms("{abs,neg}.s{16,32,64}", UNARY),
    *forms("{dp4a,dp2a.lo,dp2a.hi}.{u,s}32.{u,s}32", TERNARY),
]

BITS = [
    *forms("{popc,clz}.b{32,64}", "u32 = $T"),
    *forms("bfind{,.shiftamt}.{u,s}{32,64}", "u32 = $T"),
    *forms("brev.b{32,64}", UNARY),
    *forms("bfe.{u,s}{32,64}", "$T = $T u32:field u32:field"),
    *forms("bfi.b{32,64}", "$T = $T $T u32:field u32:field"),
    *forms("bmsk.{clamp,wrap}.b32", "b32 = u32:count u32:count"),
    *forms("szext.{clamp,wrap}.{u,s}32", "$T = $T u32:count"),
    *forms("fns.b32", "b32 = b32 u32:bit s32:offset"),
]

# The carry flag is set by overflowing an addition, and read back by adding it to zero. The
# subtractions use subtractions for both, because the ISA does not relate a borrow to a carry.
_CARRY_IN = ".reg .u32 t; selp.u32 t, 1, 0, {}; add.cc.u32 t, t, 0xffffffff; "
_BORROW_IN = ".reg .u32 t; selp.u32 t, 1, 0, {}; sub.cc.u32 t, 0, t; "
_CARRY_OUT = " addc.u32 %1, 0, 0;"
_BORROW_OUT = " subc.u32 %1, 0, 0;"
_WORDS = "{u,s}{32,64}"
_TWO, _THREE = "$OP %0, %2, %3;", "$OP %0, %2, %3, %4;"

CARRY = [
    *forms(f"add.cc.{_WORDS}", "$T u32 = $T $T", _TWO + _CARRY_OUT),
    *forms(f"sub.cc.{_WORDS}", "$T u32 = $T $T", _TWO + _BORROW_OUT),
    *forms(f"mad.{{lo,hi}}.cc.{_WORDS}", "$T u32 = $T $T $T", _THREE + _CARRY_OUT),
    *forms(f"addc{{,.cc}}.{_WORDS}", "$T u32 = $T $T pred", _CARRY_IN.format("%4") + _TWO + _CARRY_OUT),
    *forms(f"subc{{,.cc}}.{_WORDS}", "$T u32 = $T $T pred", _BORROW_IN.format("%4") + _TWO + _BORROW_OUT),
    *forms(
        f"madc.{{lo,hi}}{{,.cc}}.{_WORDS}",
        "$T u32 = $T $T $T pred",
        _CARRY_IN.format("%5") + _THREE + _CARRY_OUT,
    ),
]


def _lop3(table: int) -> list[Form]:
    return forms("lop3.b32", TERNARY, f"$OP %0, %1, %2, %3, {table:#x};", f"{table:#04x}")


# Each row of the truth table alone, then tables that compilers emit.
_TRUTH_TABLES = [*(1 << row for row in range(8)), 0x00, 0xFF, 0x96, 0xE8, 0xCA, 0xFE, 0x1A, 0x78]

LOGIC = [
    *forms("{and,or,xor}.{pred,b16,b32,b64}", BINARY),
    *forms("not.{pred,b16,b32,b64}", UNARY),
    *forms("cnot.b{16,32,64}", UNARY),
    *(form for table in _TRUTH_TABLES for form in _lop3(table)),
    *forms("lop3.{or,and}.b32", "b32 pred = b32 b32 b32 pred", "$OP %0|%1, %2, %3, %4, 0x80, %5;"),
    *forms("shf.{l,r}.{clamp,wrap}.b32", "b32 = b32 b32 u32:count"),
    *forms("{shl.b,shr.b,shr.u,shr.s}{16,32,64}", "$T = $T u32:count"),
    *forms("prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "b32 = b32:distinct b32:distinct b32:selector"),
]

FLOAT = [
    *forms("{add,sub,mul}{,.rn,.rz,.rm,.rp}{.f64,{,.ftz}{,.sat}.f32}", BINARY),
    *forms(f"{{fma,mad}}{ROUNDED}{{.f64,{{,.ftz}}{{,.sat}}.f32}}", TERNARY),
    *forms(f"div{ROUNDED}{{.f32,.ftz.f32,.f64}}", BINARY),
    *forms(f"{{rcp,sqrt}}{ROUNDED}{{.f32,.ftz.f32,.f64}}", UNARY),
    *forms("{abs,neg}{.f32,.ftz.f32,.f64}", UNARY),
    *forms("{min,max}{.f64,{,.ftz}{,.NaN}{,.xorsign.abs}.f32}", BINARY),
    *forms("copysign.f{32,64}", BINARY),
]

APPROXIMATE = [
    *forms("{rcp,rsqrt,sqrt,lg2}.approx{,.ftz}.f32", "$T = $T:root"),
    *forms("{rcp.approx.ftz,rsqrt.approx,rsqrt.approx.ftz}.f64", "$T = $T:root"),
    *forms("div.{approx,full}{,.ftz}.f32", BINARY),
    *forms("{sin,cos}.approx{,.ftz}.f32", "$T = $T:angle"),
    *forms("ex2.approx{.f32,.ftz.f32,.f16,.f16x2,.ftz.bf16,.ftz.bf16x2}", "$T = $T:power"),
    *forms("tanh.approx.{f32,f16,f16x2,bf16,bf16x2}", UNARY),
]

HALF = [
    *forms("{add,sub,mul}{,.rn}{{,.ftz}{,.sat}.f16,.bf16}{,x2}", BINARY),
    *forms("fma.rn{{,.ftz}{,.sat,.relu}.f16,{,.relu}.bf16}{,x2}", TERNARY),
    *forms("{abs,neg}{.f16,.ftz.f16,.bf16}{,x2}", UNARY),
    *forms("{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.f16{,x2}", BINARY),
    *forms("{min,max}{,.NaN}{,.xorsign.abs}.bf16{,x2}", BINARY),
]
