"""Divergence. A path is the lanes of a warp that stand at one instruction.

Code is laid out so that every join comes after all that leads to it. Running the earliest path
first therefore brings lanes together again at the join. A path that waits holds up no other, as on
every GPU since Volta.
"""

from offloadlab.vgpu.core.compiled import compiled
from offloadlab.vgpu.core.layout import MAX_OPS, NONE, Waiting, Warp


@compiled
def push(warp: Warp, pc: int, mask: int) -> None:
    path = warp.paths[warp.path_count]
    path.pc, path.mask, path.waiting = pc, mask, Waiting.NO.value
    warp.path_count += 1


@compiled
def next_ready(warp: Warp) -> int:
    """The earliest path that can run, joined by any at the same place. It may run up to `warp.stop`."""
    chosen, earliest, index = NONE, MAX_OPS, 0
    warp.stop = MAX_OPS
    while index < warp.path_count:
        path = warp.paths[index]
        if not path.waiting and (not path.mask or path.pc == earliest):
            if path.mask:
                warp.paths[chosen].mask |= path.mask
            warp.path_count -= 1
            last = warp.paths[warp.path_count]
            path.pc, path.mask, path.waiting = last.pc, last.mask, last.waiting
            path.needs, path.barrier = last.needs, last.barrier
            continue
        if not path.waiting:
            warp.stop = min(warp.stop, max(path.pc, earliest))
            if path.pc < earliest:
                chosen, earliest = index, path.pc
        index += 1
    return chosen
