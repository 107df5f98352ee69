"""Order a function's blocks so that each comes after all that leads to it, and loops stay in one piece.

The core reconverges by running the earliest lanes first. Compilers move blocks past their joins,
which would keep lanes apart that the hardware brings together, and so inflate every counter.
"""

from dataclasses import replace

from offloadlab.ptx.flow import Flow
from offloadlab.ptx.syntax import Instruction, Symbol
from offloadlab.vgpu.lowering.rewriting import fresh_name, label, make, rewrite


def arrange(instructions: list[Instruction]) -> list[Instruction]:
    flow = Flow(instructions)
    outer_first = list(reversed(flow.loops.items()))

    def position(number: int) -> tuple[int, ...]:
        heads = (head for head, blocks in outer_first if number in blocks)
        return (*(flow.order[head] for head in heads), flow.order[number])

    ordered = sorted(flow.order.keys() - {flow.end}, key=position)
    starts = {number: fresh_name() for number in ordered}
    # Lanes that `continue` wait at the end of the loop, instead of running ahead into the next pass.
    ends = {head: next(n for n in reversed(ordered) if n in blocks) for head, blocks in flow.loops.items()}
    latches = {head: fresh_name() for head in flow.loops}

    def destination(number: int, target: int) -> str:
        is_early_return = target in flow.loops and number in flow.loops[target] and number != ends[target]
        return latches[target] if is_early_return else starts[target]

    named = {destination(n, t) for n in ordered for t in flow.successors[n] if t != flow.end}
    arranged: list[Instruction] = []
    for number, following in zip(ordered, [*ordered[1:], None], strict=True):
        *body, last = (replace(instructions[index], labels=()) for index in flow.blocks[number])
        targets = [destination(number, each) for each in flow.successors[number] if each != flow.end]
        if last.opcode == "bra":
            last = replace(last, sources=(Symbol(targets.pop(0)),))
        closing = [head for head in flow.loops if ends[head] == number and latches[head] in named]
        arranged += [label(starts[number]), *body, last]
        if targets and (closing or following is None or targets[0] != starts[following]):
            arranged.append(_jump(targets[0], last))
        for head in closing:
            arranged += [label(latches[head]), _jump(starts[head], last)]
    return rewrite(arranged, lambda instruction: [replace(instruction, labels=())])


def _jump(target: str, beside: Instruction) -> Instruction:
    return replace(make("bra", None, Symbol(target)), origin=beside.origin)
