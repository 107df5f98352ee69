"""The race check: two unordered accesses to one cell, at least one a write, not both atomic.

A cell is as wide as the narrowest store that can reach its array. It remembers the last plain
write, and two of the reads and atomics: the oldest that may still race, and the newest.
"""

from offloadlab.vgpu.core.compiled import compiled, int64s
from offloadlab.vgpu.core.faults import report
from offloadlab.vgpu.core.layout import (
    CLOCK_SHIFT,
    MAX_OPS,
    PC_SHIFT,
    STRONG_BIT,
    THREAD_MASK,
    WRITE_BIT,
    Block,
    Int64s,
    Kind,
    Machine,
    Op,
    Problem,
    Region,
    Space,
    Trait,
    Warp,
)
from offloadlab.vgpu.core.ordering import block_of, is_ordered
from offloadlab.vgpu.core.values import low_bytes, operand, read_signed

STRONG = int(Trait.STRONG)
RACE = int(Problem.RACE)


@compiled
def _conflict(earlier: int, later: int) -> bool:
    return (earlier | later) & WRITE_BIT != 0 and earlier & later & STRONG_BIT == 0


@compiled
def _is_settled(stamp: int, thread: int, stale: int, turn: int, barrier: int, synced: int) -> bool:
    """The quick, common part of `is_ordered`, without branches."""
    apart = (stamp ^ thread) & THREAD_MASK
    in_block = (stamp < barrier) | (apart == 0) | ((apart < 32) & (stamp < synced))
    return (stamp < stale) | ((stamp >= turn) & in_block)


@compiled
def _stores_same_value(m: Machine, warp: Warp, op: Op, lanes: Int64s, position: int, data: int) -> bool:
    """Whether a lane's store leaves memory as it is, counting the stores of the lanes before it."""
    before = position - 1
    while before >= 0 and m.offsets[before] != m.offsets[position]:
        before -= 1
    for element in range(op.elements):
        if before >= 0:
            present = operand(warp, op, 1 + element, lanes[before])
        else:
            present = read_signed(data + m.offsets[position] + element * op.width, op.width)
        if low_bytes(present ^ operand(warp, op, 1 + element, lanes[position]), op.width):
            return False
    return True


@compiled
def _judge(m: Machine, block: Block, warp: Warp, index: int, offset: int, earlier: int, later: int) -> None:
    pc, thread = later >> PC_SHIFT & MAX_OPS - 1, later & THREAD_MASK
    if not m.ops[pc].reported >> RACE & 1 and not is_ordered(m, block, warp, thread, earlier):
        fault = report(m, block, RACE, pc, thread)
        fault.region, fault.offset = index, offset
        fault.other_pc, fault.other_thread = earlier >> PC_SHIFT & MAX_OPS - 1, earlier & THREAD_MASK
        fault.other_block = block_of(m, earlier)


@compiled
def check_races(m: Machine, block: Block, warp: Warp, pc: int, index: int, lanes: Int64s, count: int) -> None:
    op: Op = m.ops[pc]
    region: Region = m.regions[index]
    is_shared = region.space == Space.SHARED
    base = block.arena if is_shared else 0
    writes, first, second = (
        int64s(base + region.writes),
        int64s(base + region.first),
        int64s(base + region.second),
    )
    barrier, synced = block.barrier_floor, warp.synced_floor
    stale, turn = (barrier, 0) if is_shared else (m.launch_floor, m.turn_floor)
    is_write, is_strong = op.kind != Kind.LOAD, op.traits & STRONG != 0
    stamp = m.clock << CLOCK_SHIFT | pc << PC_SHIFT | is_strong * STRONG_BIT | is_write * WRITE_BIT
    stamp |= warp.first_thread
    region.has_strong_write |= is_write and is_strong
    sees_sharers = is_write or region.has_strong_write != 0
    offsets, shift = m.offsets, region.cell_shift
    for part in range(max(op.width * op.elements >> shift, 1)):
        for position in range(count):
            mine, cell = stamp | lanes[position], (offsets[position] >> shift) + part
            written = writes[cell]
            if is_write and not is_strong:
                writes[cell] = mine
                if written >= stale and _stores_same_value(m, warp, op, lanes, position, base + region.data):
                    continue
            if not _is_settled(written, mine, stale, turn, barrier, synced):
                _judge(m, block, warp, index, cell << shift, written, mine)
            oldest = first[cell]
            is_free = _is_settled(oldest, mine, stale, turn, barrier, synced)
            if sees_sharers and oldest >= stale:
                if not is_free and _conflict(oldest, mine):
                    _judge(m, block, warp, index, cell << shift, oldest, mine)
                newest = second[cell]
                if _conflict(newest, mine) and not _is_settled(newest, mine, stale, turn, barrier, synced):
                    _judge(m, block, warp, index, cell << shift, newest, mine)
                # A read must not push out an atomic that other readers could still race with.
                is_free &= is_write or oldest & WRITE_BIT == 0
            if is_strong or not is_write:
                (first if is_free else second)[cell] = mine
