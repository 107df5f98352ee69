"""Name threads, arrays and elements as the program does."""

import re

from offloadlab.calls import Dim3, NamedArray, View
from offloadlab.vgpu.core.layout import Space, region_index
from offloadlab.vgpu.execution import Execution
from offloadlab.vgpu.lowering.rewriting import STACK
from offloadlab.vgpu.specials import coordinates


def position(index: int, shape: Dim3) -> str:
    used = 3 if shape[2] > 1 else 2 if shape[1] > 1 else 1
    return str(coordinates(index, shape)[:used]) if used > 1 else str(index)


class Namer:
    def __init__(self, execution: Execution) -> None:
        self.execution, self.launch = execution, execution.launch

    def thread(self, block: int, thread: int, beside_block: int | None = None) -> str:
        """The block is left out if there is only one, or it is the one just named."""
        name = f"thread {position(thread, self.launch.block)}"
        if self.launch.grid == (1, 1, 1) or block == beside_block:
            return name
        return f"{name} of block {position(block, self.launch.grid)}"

    def array(self, index: int, offset: int, width: int) -> NamedArray:
        """The array in a region. Of several arguments that share one, that nearest the offset."""
        execution = self.execution
        region = execution.memory.regions[index]
        plain = View.dense(region.start, (region.size // width,), width)
        if variable := execution.plan.variables.get(index):
            if region.space == Space.LOCAL:
                return NamedArray("the call stack" if variable.name == STACK else self._local_name(), plain)
            return execution.kernel.module.array(variable, region.start, region.size)
        address = region.start + offset
        passed = [each for each in self.launch.arrays if region_index(each.view.address) == index]
        if passed:
            return min(
                passed, key=lambda each: max(each.view.extent[0] - address, address - each.view.extent[1] + 1)
            )
        allocation = execution.memory.allocations.get(index)
        return allocation and allocation.label or NamedArray("an array", plain)

    def _local_name(self) -> str:
        """The compiler pools local arrays, so one can be named only if its lines index no other."""
        kernel = self.execution.kernel
        code, indexed = kernel.module.code, set()
        for pc, instruction in enumerate(kernel.program.instructions):
            if instruction.space == "local" and (own := kernel.own_line(pc)):
                text = code.sources[own[0]].text.splitlines()[own[1] - 1 : own[1]]
                indexed.update(re.findall(r"(?<![\w.])(\w+)\s*\[", "".join(text)))
        indexed -= {each.name for each in (*self.launch.arrays, *code.arrays.values())}
        return indexed.pop() if len(indexed) == 1 else "a local array"

    def element(self, index: int, offset: int, width: int) -> str:
        array = self.array(index, offset, width)
        if " " in array.name:
            return f"element {offset // width} of {array.name}"
        view = array.view
        rest = self.execution.memory.regions[index].start + offset - view.address
        if not view.shape and 0 <= rest < view.itemsize:
            return f"`{array.name}`"
        strides = view.strides or (view.itemsize,)
        indexes = [0] * len(strides)
        for axis in sorted(range(len(strides)), key=lambda axis: -abs(strides[axis])):
            indexes[axis], rest = divmod(rest, strides[axis]) if strides[axis] else (0, rest)
        separator = ", " if self.launch.language == "numba" else "]["
        return f"`{array.name}[{separator.join(map(str, indexes))}]`"

    def extent(self, index: int, offset: int, width: int) -> str:
        """For example "`a` has 1,000 elements"."""
        array = self.array(index, offset, width)
        shape, name = array.view.shape or (1,), "it" if " " in array.name else f"`{array.name}`"
        if len(shape) > 1:
            return f"{name} is {' x '.join(map(str, shape))}"
        return f"{name} has {shape[0]:,} element{'s' * (shape[0] != 1)}"
