"""Record faults: each instruction reports each problem once."""

from offloadlab.vgpu.core.compiled import compiled
from offloadlab.vgpu.core.layout import MAX_FAULTS, NONE, Block, Fault, Machine


@compiled
def report(m: Machine, block: Block, problem: int, pc: int, thread: int) -> Fault:
    """The entry to add details to. A repeat gets a spare entry that nobody reads."""
    op = m.ops[pc]
    fault: Fault = m.faults[MAX_FAULTS]
    if not op.reported >> problem & 1 and m.fault_count < MAX_FAULTS:
        op.reported |= 1 << problem
        fault = m.faults[m.fault_count]
        m.fault_count += 1
    fault.problem, fault.pc, fault.block, fault.thread = problem, pc, block.index, thread
    fault.region, fault.other_pc, fault.other_block = 0, NONE, block.index
    return fault
