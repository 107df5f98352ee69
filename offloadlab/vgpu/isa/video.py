"""The one SIMD video instruction that compilers still emit; they expand the others."""

from offloadlab.vgpu.isa.lanes import Lanes, pack
from offloadlab.vgpu.isa.operation import Operation, instruction


@instruction("vabsdiff2 vabsdiff4")
def packed_absolute_difference(op: Operation) -> Lanes:
    bits = 32 // int(op.opcode[-1])
    left, right = (op.source(i, "u32").split(f"{op.types[1 + i][0]}{bits}") for i in range(2))
    differences = [abs(a.to("s32") - b.to("s32")) for a, b in zip(left, right, strict=True)]
    if "add" in op:
        return sum(differences, start=op.source(2, "s32"))
    element = f"{op.types[0][0]}{bits}"
    return pack([each.saturate(element) if "sat" in op else each.to(element) for each in differences])
