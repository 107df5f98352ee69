"""Grow a random program from a seed.

Every loop has a constant limit and a function calls only earlier ones, so every program ends.
Shuffles, votes and barriers stand only where the whole block arrives, and the kernel returns early
only after the last of them.
"""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from . import tree
from .expressions import TYPES, Dice, Expressions, modulo, operation
from .tree import BLOCK, FLOATS, THREAD, WARP, Array, Body, Constant, Element, Expression, Variable

# A running hash of the values computed and the paths taken, so that few errors can be overwritten.
TRAIL = Variable("u32", "trail")
MAX_DEPTH = 4
MAX_TRIPS = 48  # The product of the limits of nested loops.
ALWAYS = Constant("bool", True)


@dataclass(frozen=True)
class _Place:
    """What a statement at some point of a function may do."""

    expressions: Expressions
    depth: int = 0
    trips: int = 1
    jumps: tuple[type, ...] = ()

    def deeper(self, *jumps: type) -> "_Place":
        return replace(self, depth=self.depth + 1, jumps=tuple(dict.fromkeys(self.jumps + jumps)))

    def in_loop(self, counter: Variable, limit: int) -> "_Place":
        expressions = replace(self.expressions, variables=(*self.expressions.variables, counter))
        return replace(self, expressions=expressions, trips=self.trips * limit)


def generate(seed: int) -> tree.Program:
    dice = Dice(seed)
    blocks, block_size = dice.pick(((1, 32), (1, 128), (2, 32), (2, 64), (2, 64), (2, 96), (3, 64)))
    scratch = Array(dice.pick(TYPES), "scratch", dice.between(3, 8))
    functions: tuple[tree.Function, ...] = ()
    for number in range(dice.between(0, 2)):
        functions += (_FunctionBuilder(dice, scratch, functions, dice.pick(TYPES), 3).helper(number),)
    kernel = _FunctionBuilder(dice, scratch, functions, "u32", 7).kernel()
    inputs = tuple(
        np.array([dice.value(parameter.type) for _ in range(blocks * block_size)], tree.dtype(parameter.type))
        for parameter in kernel.parameters
    )
    outputs = (TRAIL, *kernel.parameters, *_elements(scratch))
    return tree.Program(blocks, block_size, scratch, functions, kernel, inputs, outputs)


def _elements(array: Array) -> list[Element]:
    return [Element(array.type, array, Constant("u32", index)) for index in range(array.length)]


def _mixed(value: Expression) -> Expression:
    return operation("u32", "mix", TRAIL, operation("u64", "bits", value))


def _result_of(function: tree.Function) -> Variable:
    return Variable(function.type, f"from_{function.name}")


class _FunctionBuilder:
    def __init__(self, dice: Dice, scratch: Array, callees: tuple[tree.Function, ...], type: str, size: int):
        self.dice, self.scratch, self.callees, self.type = dice, scratch, callees, type
        types = ["u32", *(dice.pick(TYPES) for _ in range(size - 1))]
        self.parameters = tuple(Variable(type, f"v{number}") for number, type in enumerate(types))
        self.arrays = (Array(dice.pick(TYPES), "table", dice.between(2, 6)),) if dice.chance(0.3) else ()
        self.variables = (TRAIL, *map(_result_of, callees))
        self.loop_numbers = count()
        self.budget = 0  # How many more compound statements may be opened.

    def helper(self, number: int) -> tree.Function:
        place = self._start((), (tree.Return,))
        self.budget = self.dice.between(1, 3)
        body = (*self._prologue(self.arrays), *self._block(place, 2, 3), self._return(place))
        return tree.Function(self.type, f"helper{number}", self.parameters, self.variables, self.arrays, body)

    def kernel(self) -> tree.Function:
        place = self._start((THREAD, BLOCK), ())
        arrays = (self.scratch, *self.arrays)
        body = self._prologue(arrays)
        for _ in range(self.dice.between(1, 3)):
            body += self._phase(place)
        self.budget = self.dice.between(1, 4)
        body += self._block(replace(place, jumps=(tree.Return,)), 2, 3)
        return tree.Function(self.type, "generated", self.parameters, self.variables, arrays, body)

    def _start(self, built_ins: tuple[Variable, ...], jumps: tuple[type, ...]) -> _Place:
        names = (*self.parameters, *self.parameters, TRAIL, TRAIL, *built_ins)
        return _Place(Expressions(self.dice, names, (self.scratch, *self.arrays)), jumps=jumps)

    def _prologue(self, arrays: tuple[Array, ...]) -> Body:
        expressions = Expressions(self.dice, self.parameters, ())
        elements = [element for array in arrays for element in _elements(array)]
        fills = [tree.Assign(element, expressions.of(element.type, 0)) for element in elements]
        return (tree.Assign(TRAIL, self.parameters[0]), *fills)

    def _phase(self, place: _Place) -> Body:
        """Divergent code and then a cooperative step, at times under control flow that the block shares."""
        dice = self.dice
        self.budget = dice.between(1, 4)
        if dice.chance(0.25):
            counter, limit = self._counter(), dice.between(2, 3)
            inside = place.in_loop(counter, limit)
            body = self._block(inside, 1, 2) + self._cooperation(inside)
            return (tree.Loop(counter, limit, ALWAYS, body, tests_first=True, may_unroll=False),)
        body = self._block(place, 1, 3)
        if dice.chance(0.15):
            in_first_block = operation("bool", "eq", BLOCK, Constant("u32", 0))
            return (*body, tree.If(in_first_block, self._cooperation(place), self._cooperation(place)))
        return body + self._cooperation(place)

    def _cooperation(self, place: _Place) -> Body:
        dice, expressions = self.dice, place.expressions
        target = dice.pick(self.parameters)
        match dice.pick(("shuffle", "shuffle", "vote", "exchange")):
            case "shuffle":
                mode = dice.pick(("index", "up", "down", "xor"))
                varying = modulo(expressions.of("u32", 0), WARP)
                lane = varying if dice.chance(0.4) else Constant("u32", dice.pick((1, 2, 3, 4, 8, 16, 31)))
                segment = dice.pick((32, 32, 32, 16, 8, 4))
                step = tree.Shuffle(target, mode, expressions.of(target.type, 1), lane, segment)
            case "vote":
                target = self.parameters[0]
                mode = dice.pick(("ballot", "ballot", "any", "all", "block_count", "block_any", "block_all"))
                # A fair coin would make any and all the same in every warp.
                rare = expressions.one_in(100 if "block" in mode else 40)
                conditions = {"any": rare, "all": operation("bool", "untrue", rare)}
                condition = conditions.get(mode.removeprefix("block_"), expressions.condition(1))
                restore = tree.Assign(target, operation("u32", "xor", target, TRAIL))
                return (tree.Vote(target, mode, condition), tree.Assign(TRAIL, _mixed(target)), restore)
            case _:
                partner = operation("u32", dice.pick(("add", "xor")), THREAD, expressions.of("u32", 0))
                step = tree.Exchange(target, expressions.of(target.type, 1), partner)
        return (step, tree.Assign(TRAIL, _mixed(target)))

    def _block(self, place: _Place, fewest: int, most: int) -> Body:
        return sum((self._statement(place) for _ in range(self.dice.between(fewest, most))), ())

    def _statement(self, place: _Place) -> Body:
        dice = self.dice
        if place.jumps and dice.chance(0.22):
            return (self._jump(place),)
        if self.budget > 0 and place.depth < MAX_DEPTH and dice.chance(0.65):
            self.budget -= 1
            loops = (self._loop, self._loop) if 2 * place.trips <= MAX_TRIPS else ()
            return (dice.pick((self._if, self._if, self._switch, *loops))(place),)
        if self.callees and dice.chance(0.2):
            return self._call(place)
        return self._assignment(place)

    def _assignment(self, place: _Place) -> Body:
        dice, expressions = self.dice, place.expressions
        to_array = dice.chance(0.2)
        target = (
            expressions.element(dice.pick(expressions.arrays)) if to_array else dice.pick(self.parameters)
        )
        value = expressions.of(target.type, dice.between(1, 3))
        if target.type not in FLOATS and dice.chance(0.5):
            # Without this, values soon decay to the same few in every thread.
            value = operation(target.type, dice.pick(("add", "xor", "sub")), target, value)
        return (tree.Assign(target, value), tree.Assign(TRAIL, _mixed(target)))

    def _call(self, place: _Place) -> Body:
        callee = self.dice.pick(self.callees)
        arguments = tuple(place.expressions.of(parameter.type, 0) for parameter in callee.parameters)
        result, target = _result_of(callee), self.dice.pick(self.parameters)
        keep = tree.Assign(target, place.expressions.converted(target.type, result))
        return (tree.Call(result, callee, arguments), tree.Assign(TRAIL, _mixed(result)), keep)

    def _jump(self, place: _Place) -> tree.If:
        kind = self.dice.pick(place.jumps)
        before = self._assignment(place) if self.dice.chance(0.3) else ()
        if kind is tree.Return:
            return tree.If(
                place.expressions.one_in(self.dice.between(3, 9)), (*before, self._return(place)), ()
            )
        return tree.If(place.expressions.condition(1), (*before, kind()), ())

    def _return(self, place: _Place) -> tree.Return:
        return tree.Return(operation(self.type, "cast", _mixed(place.expressions.of(self.type, 1))))

    def _if(self, place: _Place) -> tree.If:
        condition, then = place.expressions.condition(1), self._block(place.deeper(), 1, 2)
        return tree.If(condition, then, self._block(place.deeper(), 1, 2) if self.dice.chance(0.6) else ())

    def _loop(self, place: _Place) -> tree.Loop:
        dice, expressions = self.dice, place.expressions
        counter, limit = self._counter(), dice.between(2, min(8, MAX_TRIPS // place.trips))
        inside = place.in_loop(counter, limit).deeper(tree.Break, tree.Continue)
        counted = operation("bool", "lt", counter, modulo(expressions.of("u32", 0), limit + 1))
        condition = dice.pick((ALWAYS, counted, counted, inside.expressions.condition(1)))
        body = self._block(inside, 2, 3)
        return tree.Loop(counter, limit, condition, body, dice.chance(0.7), dice.chance(0.3))

    def _switch(self, place: _Place) -> tree.Switch:
        dice = self.dice
        span = dice.between(3, 9)
        labels: list[int | None] = [label for label in range(span) if dice.chance(0.7)]
        if dice.chance(0.7):
            labels.insert(dice.between(0, len(labels)), None)
        selector = modulo(place.expressions.of("u32", 1), span)
        cases = []
        for label in labels:
            body = self._block(place.deeper(tree.Break), 0, 1)
            cases.append((label, (*body, tree.Break()) if dice.chance(0.7) else body))
        return tree.Switch(selector, tuple(cases))

    def _counter(self) -> Variable:
        return Variable("u32", f"i{next(self.loop_numbers)}")
