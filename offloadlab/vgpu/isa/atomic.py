"""What an atomic leaves in memory, given the old value and its operands."""

from offloadlab.vgpu.isa import floats
from offloadlab.vgpu.isa.lanes import Lanes
from offloadlab.vgpu.isa.operation import FLOAT_TYPES, Operation, instruction
from offloadlab.vgpu.isa.warp import fold


@instruction("atom")
def update(op: Operation) -> Lanes:
    name = op.choice(("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"))
    if op.type in FLOAT_TYPES:
        # A float32 add flushes subnormals in global memory, and keeps them in shared memory.
        flushed = op.type == "f32" and "shared" not in op and "noftz" not in op
        return floats.evaluate(op, floats.add if name == "add" else floats.extreme, 2, flushed)
    old, a, b = op.operands(3)
    if name == "exch":
        return a
    if name == "cas":
        return old.equals(a).where(b, old)
    if name == "inc":
        return (old >= a).where(0, old + 1)
    if name == "dec":
        return (old.equals(0) | (old > a)).where(a, old - 1)
    return fold(name, old, a)
