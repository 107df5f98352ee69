"""Control flow of one function: basic blocks, loops and live registers."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from offloadlab.ptx.syntax import Instruction, PtxError, Register

_ENDS_THREAD = ("exit", "ret", "trap")
Node = TypeVar("Node")


def reachable(starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """The starts, and all that they lead to."""
    seen = set(starts)
    pending = list(seen)
    while pending:
        for neighbour in neighbours(pending.pop()):
            if neighbour not in seen:
                seen.add(neighbour)
                pending.append(neighbour)
    return seen


class Flow:
    """Blocks are numbered in program order; the number after the last stands for leaving the function."""

    def __init__(self, instructions: list[Instruction]) -> None:
        self.instructions = instructions
        self.labels = {label: index for index, each in enumerate(instructions) for label in each.labels}
        leaders = {0}
        for index, instruction in enumerate(instructions):
            if instruction.opcode == "bra":
                if instruction.target not in self.labels:
                    raise PtxError(f"there is no label '{instruction.target[:40]}'")
                leaders |= {self.labels[instruction.target], index + 1}
            elif instruction.opcode in _ENDS_THREAD:
                leaders.add(index + 1)
        starts = sorted(leaders | {len(instructions)})
        self.blocks = [range(start, end) for start, end in pairwise(starts)]
        self.end = len(self.blocks)
        self.block_of = [number for number, block in enumerate(self.blocks) for _ in block]
        self.successors = [self._successors(number) for number in range(self.end)] + [[]]
        self.predecessors = _reversed(self.successors)

    def _successors(self, number: int) -> list[int]:
        last = self.instructions[self.blocks[number][-1]]
        if last.opcode == "bra":
            return [self.block_of[self.labels[last.target]]] + [number + 1] * bool(last.guard)
        return [self.end if last.opcode in _ENDS_THREAD and not last.guard else number + 1]

    def leads_to(self, first: int, second: int) -> bool:
        """Whether instruction `second` can run after instruction `first`."""
        start, goal = self.block_of[first], self.block_of[second]
        later = reachable(self.successors[start], self.successors.__getitem__)
        return goal in later or (start == goal and first < second)

    @cached_property
    def order(self) -> dict[int, int]:
        """Each reachable block's position in reverse postorder, where only loops lead backwards."""
        finished = list(_postorder(0, self.successors))
        return {number: position for position, number in enumerate(reversed(finished))}

    @cached_property
    def loops(self) -> dict[int, set[int]]:
        """The blocks of each loop by its first block, inner loops first."""
        loops = {}
        for head in reversed(self.order):
            if tails := [
                tail for tail in self.predecessors[head] if self.order.get(tail, -1) >= self.order[head]
            ]:
                blocks = reachable(tails, self._predecessors_until(head))
                loops[head] = {number for number in blocks if self.order.get(number, -1) >= self.order[head]}
        return loops

    def _predecessors_until(self, head: int) -> Callable[[int], list[int]]:
        return lambda number: [] if number == head else self.predecessors[number]

    @cached_property
    def live_in(self) -> list[set[Register]]:
        """For each block, the registers whose values on entry may still be read."""
        live: list[set[Register]] = [set() for _ in range(self.end + 1)]
        overwritten: list[set[Register]] = [set() for _ in self.blocks]
        for number, block in enumerate(self.blocks):
            for index in block:
                instruction = self.instructions[index]
                live[number].update(r for r in instruction.reads if r not in overwritten[number])
                if not instruction.guard:
                    overwritten[number].update(instruction.writes)
        pending = list(range(self.end))
        while pending:
            number = pending.pop()
            for earlier in self.predecessors[number]:
                if fresh := live[number] - overwritten[earlier] - live[earlier]:
                    live[earlier] |= fresh
                    pending.append(earlier)
        return live

    def live_after(self, index: int) -> set[Register]:
        number = self.block_of[index]
        live = set().union(*(self.live_in[target] for target in self.successors[number]))
        for instruction in reversed(self.instructions[index + 1 : self.blocks[number].stop]):
            if not instruction.guard:
                live.difference_update(instruction.writes)
            live.update(instruction.reads)
        return live

    @cached_property
    def writers(self) -> dict[Register, list[int]]:
        return self._index_by(lambda instruction: instruction.writes)

    @cached_property
    def readers(self) -> dict[Register, list[int]]:
        return self._index_by(lambda instruction: instruction.reads)

    def only_writer(self, operand: object) -> Instruction | None:
        writers = self.writers.get(operand, ()) if isinstance(operand, Register) else ()
        return self.instructions[writers[0]] if len(writers) == 1 else None

    def _index_by(self, registers: Callable[[Instruction], Iterable[Register]]) -> dict[Register, list[int]]:
        found: dict[Register, list[int]] = {}
        for index, instruction in enumerate(self.instructions):
            for register in registers(instruction):
                found.setdefault(register, []).append(index)
        return found

    def dependents(self, index: int) -> set[int]:
        """The instructions that this one's result reaches through registers."""
        return reachable(
            [index], lambda i: (j for r in self.instructions[i].writes for j in self.readers.get(r, ()))
        )


def _reversed(edges: list[list[int]]) -> list[list[int]]:
    backwards: list[list[int]] = [[] for _ in edges]
    for source, targets in enumerate(edges):
        for target in targets:
            backwards[target].append(source)
    return backwards


def _postorder(root: int, edges: list[list[int]]) -> Iterator[int]:
    seen, stack = {root}, [(root, iter(edges[root]))]
    while stack:
        child = next((node for node in stack[-1][1] if node not in seen), None)
        if child is None:
            yield stack.pop()[0]
        else:
            seen.add(child)
            stack.append((child, iter(edges[child])))
