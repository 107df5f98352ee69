"""Tables of the warp-wide and atomic forms."""

from .form import Form, expand, forms, registers
from .formats import width

_ALL = "0xffffffff"


def _shuffles(mode: str) -> list[Form]:
    opcode, signature = f"shfl.sync.{mode}.b32", "b32 pred = b32:distinct b32:lane"
    found = forms(opcode, signature + " b32:clamp", f"$OP %0|%1, %2, %3, %4, {_ALL};", "any clamp")
    last_lane = 0 if mode == "up" else 31
    for size in (32, 16, 8, 4, 2, 1):
        ptx = f"$OP %0|%1, %2, %3, {(32 - size) << 8 | last_lane:#x}, {_ALL};"
        found += forms(opcode, signature, ptx, f"width {size}")
    in_place = f"mov.b32 %0, %1; $OP %0, %0, 3, {last_lane}, {_ALL};"
    return found + forms(opcode, "b32 = b32:distinct", in_place, "in place")


def _whole_and_split(pattern: str, signature: str, arguments: str) -> list[Form]:
    """Each form over the whole warp, and over groups of lanes that pass masks of their own."""
    mask = f"%{len(signature.split()) - 1}"
    whole = forms(pattern, signature, f"$OP {arguments}, {_ALL};")
    return whole + forms(pattern, signature + " b32:members", f"$OP {arguments}, {mask};", "in groups")


_VOTES = "vote.sync.{{all,any,uni}.pred,ballot.b32}"

WARP = [
    *(form for mode in ("up", "down", "bfly", "idx") for form in _shuffles(mode)),
    *_whole_and_split(_VOTES, "$T = pred:votes", "%0, %1"),
    *forms(_VOTES, "$T = pred:votes", f"$OP %0, !%1, {_ALL};", "!a"),
    *_whole_and_split("match.any.sync.b{32,64}", "b32 = $T:keys", "%0, %1"),
    *_whole_and_split("match.all.sync.b{32,64}", "b32 pred = $T:keys", "%0|%1, %2"),
    *_whole_and_split("redux.sync.{add,min,max}.{u,s}32", "$T = $T:distinct", "%0, %1"),
    *_whole_and_split("redux.sync.{and,or,xor}.b32", "$T = $T:keys", "%0, %1"),
]

# How each cell is named in an opcode. The last two reach it through a generic address.
_CELLS = {"global": ".global", "shared": ".shared", "generic global": "", "generic shared": ""}


def _atomic(name: str, operation: str, cell: str, length: int = 1) -> list[Form]:
    """Fill the cell, apply the operation and read the cell back.

    The results are what atom returns, then the cell. The operands are the cell's first value, then
    the instruction's own.
    """
    space, ptx_type = _CELLS[cell], operation.rpartition(".")[2]
    results = 2 if name == "atom" else 1
    operands = 3 if operation.startswith("cas") else 2
    *returned, final = range(0, results * length, length)
    first, *arguments = range(results * length, (results + operands) * length, length)

    def vector(start: int) -> str:
        return f"{{{registers(start, length)}}}" if length > 1 else f"%{start}"

    bits = width(ptx_type)
    places = [f"[CELL+{index * bits // 8}]" if index else "[CELL]" for index in range(length)]
    stores = [f"st{space}.b{bits} {place}, %{first + index};" for index, place in enumerate(places)]
    loads = [f"ld{space}.b{bits} %{final + index}, {place};" for index, place in enumerate(places)]
    update = ", ".join([*map(vector, returned), "[CELL]", *map(vector, arguments)])
    ptx = " ".join([*stores, f"$OP {update};", *loads])
    signature = "$T " * results * length + "=" + " $T" * operands * length
    return forms(f"{name}{space}.{operation}", signature, ptx, "" if space else cell, cell)


def _wide_atomic(operation: str, cell: str) -> list[Form]:
    space = _CELLS[cell]
    ptx = (
        f".reg .b128 t<3>; mov.b128 t1, {{%6, %7}}; mov.b128 t2, {{%7, %4}}; "
        f"st{space}.v2.b64 [CELL], {{%4, %5}}; $OP t0, [CELL], {'t1, t2' if operation == 'cas' else 't1'}; "
        f"mov.b128 {{%0, %1}}, t0; ld{space}.v2.b64 {{%2, %3}}, [CELL];"
    )
    return forms(f"atom{space}.{operation}.b128", "b64 b64 b64 b64 = b64 b64 b64 b64", ptx, cell=cell)


_REDUCTIONS = expand(
    "{{and,or,xor}.b{32,64},add.{u32,s32,u64,f32,f64},{inc,dec}.u32,{min,max}.{u,s}{32,64},"
    "add.noftz.{f16,bf16}{,x2}}"
)
_OPERATIONS = {"atom": _REDUCTIONS + expand("{exch.b{32,64},cas.b{16,32,64}}"), "red": _REDUCTIONS}
_VECTORS = expand("{add.v{2,4}.f32,{add,min,max}.noftz.{v{2,4,8}.{f16,bf16},v{2,4}.{f16,bf16}x2}}")
_ORDERINGS = {"atom": "{relaxed,acquire,release,acq_rel}", "red": "{relaxed,release}"}


def _atomics(name: str) -> list[Form]:
    found = [form for cell in _CELLS for op in _OPERATIONS[name] for form in _atomic(name, op, cell)]
    for ordering in expand(_ORDERINGS[name] + ".{cta,gpu,sys}"):
        found += _atomic(name, f"{ordering}.add.u32", "global")
    for operation in _VECTORS:
        found += _atomic(name, operation, "global", length=int(operation.split(".")[-2].removeprefix("v")))
    return found


ATOM = _atomics("atom") + [
    form for cell in ("global", "shared") for op in ("exch", "cas") for form in _wide_atomic(op, cell)
]
RED = _atomics("red")
