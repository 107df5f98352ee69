"""Evaluate a program tree for all threads at once, with a mask of the active ones.

It sees neither the CUDA source nor the PTX, so it shares no mistakes with a compiler or an engine.
"""

from dataclasses import dataclass

import numpy as np

from . import tree
from .operations import apply, bits
from .tree import WARP, dtype


def evaluate(program: tree.Program) -> np.ndarray:
    block, thread = np.divmod(np.arange(program.threads, dtype=np.uint32), program.block_size)
    frame = _Frame(program, program.kernel, program.inputs)
    frame.values |= {tree.THREAD.name: thread, tree.BLOCK.name: block}
    with np.errstate(all="ignore"):
        finished = frame.run(program.kernel.body, np.ones(program.threads, bool), None)
        rows = [np.where(finished, bits(frame.value(output)), 0) for output in program.outputs]
    return np.array([bits(frame.result), *rows], np.uint64)


@dataclass
class _Exits:
    """The threads that wait at the end of the nearest loop or switch, and of the nearest loop's body."""

    broke: np.ndarray
    continued: np.ndarray | None


class _Frame:
    def __init__(self, program: tree.Program, function: tree.Function, arguments):
        self.program = program
        self.threads = np.arange(program.threads)
        self.result = np.zeros(program.threads, dtype(function.type))
        self.values = {name.name: np.zeros(program.threads, dtype(name.type)) for name in function.variables}
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            self.values[parameter.name] = argument
        for array in function.arrays:
            self.values[array.name] = np.zeros((program.threads, array.length), dtype(array.type))

    def value(self, expression: tree.Expression) -> np.ndarray:
        match expression:
            case tree.Constant(type, value):
                return np.full(len(self.threads), value, dtype(type))
            case tree.Variable(_, name):
                return self.values[name]
            case tree.Element(_, array, index):
                return self.values[array.name][self.threads, self.value(index) % array.length]
            case tree.Operation(type, name, arguments):
                return apply(name, type, [self.value(argument) for argument in arguments])

    def run(self, body: tree.Body, active: np.ndarray, exits: _Exits | None) -> np.ndarray:
        """Returns the threads that reach the end of the body."""
        for statement in body:
            if active.any():
                active = self._step(statement, active, exits)
        return active

    def _step(self, statement: tree.Statement, active: np.ndarray, exits: _Exits | None) -> np.ndarray:
        match statement:
            case tree.If(condition, then, otherwise):
                holds = self.value(condition)
                return self.run(then, active & holds, exits) | self.run(otherwise, active & ~holds, exits)
            case tree.Loop():
                return self._loop(statement, active)
            case tree.Switch():
                return self._switch(statement, active, exits)
            case tree.Break():
                exits.broke |= active
            case tree.Continue():
                exits.continued |= active
            case tree.Return(value):
                self.result = np.where(active, self.value(value), self.result)
            case _:
                self._store(statement.target, self._produce(statement, active), active)
                return active
        return np.zeros_like(active)

    def _store(self, target: tree.Variable | tree.Element, values: np.ndarray, active: np.ndarray) -> None:
        if isinstance(target, tree.Variable):
            self.values[target.name] = np.where(active, values, self.values[target.name])
        else:
            index = self.value(target.index) % target.array.length
            self.values[target.array.name][active, index[active]] = values[active]

    def _loop(self, loop: tree.Loop, active: np.ndarray) -> np.ndarray:
        done = np.zeros_like(active)
        for trip in range(loop.limit):
            self.values[loop.counter.name] = self.value(tree.Constant("u32", trip))
            if trip or loop.tests_first:
                holds = self.value(loop.condition)
                done |= active & ~holds
                active = active & holds
            exits = _Exits(done, np.zeros_like(active))
            active = self.run(loop.body, active, exits) | exits.continued
        return done | active

    def _switch(self, switch: tree.Switch, active: np.ndarray, outer: _Exits | None) -> np.ndarray:
        selector = self.value(switch.selector)
        unmatched = active & ~np.isin(selector, [label for label, _ in switch.cases if label is not None])
        exits = _Exits(np.zeros_like(active), outer.continued if outer else None)
        falling = np.zeros_like(active)
        for label, body in switch.cases:
            entering = unmatched if label is None else active & (selector == label)
            falling = self.run(body, falling | entering, exits)
        has_default = any(label is None for label, _ in switch.cases)
        return falling | exits.broke | (unmatched & (not has_default))

    def _produce(self, statement: tree.Statement, active: np.ndarray) -> np.ndarray:
        block_size = self.program.block_size
        match statement:
            case tree.Assign(_, value):
                return self.value(value)
            case tree.Call(_, function, arguments):
                callee = _Frame(self.program, function, [self.value(argument) for argument in arguments])
                callee.values[self.program.scratch.name] = self.values[self.program.scratch.name]
                callee.run(function.body, active, None)
                return callee.result
            case tree.Shuffle(_, mode, value, lane, segment):
                return self.value(value)[_shuffle_sources(mode, self.threads, self.value(lane), segment)]
            case tree.Vote(_, mode, condition):
                group = block_size if mode.startswith("block") else WARP
                votes = self.value(condition).reshape(-1, group)
                return _TALLIES[mode.removeprefix("block_")](votes, axis=1).repeat(group).astype(np.uint32)
            case tree.Exchange(_, value, partner):
                return self.value(value)[
                    self.threads // block_size * block_size + self.value(partner) % block_size
                ]


def _shuffle_sources(mode: str, threads: np.ndarray, lane: np.ndarray, segment: int) -> np.ndarray:
    first = threads - threads % segment
    wanted = {
        "index": first + lane % segment,
        "up": threads - lane,
        "down": threads + lane,
        "xor": threads ^ lane,
    }
    source = wanted[mode]
    # A butterfly may read from an earlier segment, though not from a later one.
    reachable = (source < first + segment) & ((source >= first) | (mode == "xor"))
    return np.where(reachable, source, threads)


def _ballot(votes: np.ndarray, axis: int) -> np.ndarray:
    return np.sum(votes.astype(np.int64) << np.arange(WARP), axis=axis)


_TALLIES = {"ballot": _ballot, "any": np.any, "all": np.all, "count": np.sum}
