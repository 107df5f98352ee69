"""What the race check needs to know about a function's memory accesses before it runs."""

from offloadlab.ptx.flow import Flow, reachable
from offloadlab.ptx.syntax import TYPE_BITS, Instruction, Register, Symbol, registers_in
from offloadlab.vgpu.core.layout import Trait
from offloadlab.vgpu.specials import is_index

ANYWHERE = Symbol("#anywhere")
_MAKE_NO_POINTER = ("mul", "mul24", "shl", "div", "rem", "setp", "set", "popc", "clz", "fma")
_ORDERINGS = {"relaxed", "acquire", "release", "mmio"}
_IDEMPOTENT = {"min", "max", "cas", "or", "and", "exch"}
_VOLATILE = {"volatile", "cv"}


def access_width(instruction: Instruction) -> int:
    return TYPE_BITS[instruction.types[-1]] // 8


def element_count(instruction: Instruction) -> int:
    return len(instruction.sources) - 1 if instruction.opcode == "st" else len(instruction.results)


def access_size(instruction: Instruction) -> int:
    return access_width(instruction) * element_count(instruction)


def store_targets(flow: Flow) -> list[tuple[Symbol, str | None, int]]:
    """For each store: a parameter or variable that its address may come from, its space, and its size."""
    targets = []
    for instruction in flow.instructions:
        if instruction.opcode in ("st", "atom") and instruction.space != "local":
            size = access_size(instruction)
            targets += [(root, instruction.space, size) for root in _roots(flow, instruction)]
    return targets


def _roots(flow: Flow, store: Instruction) -> set[Symbol]:
    roots: set[Symbol] = set()

    def pointer_sources(register: Register) -> list[Register]:
        found: list[Register] = []
        for writer in (flow.instructions[index] for index in flow.writers.get(register, ())):
            if writer.address:
                if register.bits >= (64 if store.space == "global" else 32):
                    roots.add(ANYWHERE)
            elif writer.opcode not in _MAKE_NO_POINTER:
                sources = writer.sources[2:] if writer.opcode == "mad" else writer.sources
                roots.update(each for each in sources if isinstance(each, Symbol) and not is_index(each.name))
                found += registers_in(sources)
        return found

    reachable(registers_in(store.sources[:1]), pointer_sources)
    return roots


def synchronising_traits(flow: Flow) -> dict[int, Trait]:
    """Which accesses count as atomic, and which of those a loop may be waiting on."""
    traits: dict[int, Trait] = {}
    accesses = {index: each for index, each in enumerate(flow.instructions) if each.address}
    for index, instruction in accesses.items():
        modifiers = set(instruction.modifiers)
        is_atomic = instruction.opcode == "atom" or bool(modifiers & _ORDERINGS)
        if is_atomic or modifiers & _VOLATILE:
            if _polls(flow, index):
                traits[index] = Trait.STRONG | Trait.POLLS
            elif is_atomic or instruction.opcode == "st":
                traits[index] = Trait.STRONG
    # The compiler peels a wait loop's first read off the loop. Any other volatile read is ordinary:
    # `volatile` does not make it safe to assume that a warp runs in lockstep.
    polls = [accesses[index] for index, found in traits.items() if Trait.POLLS in found]
    atomics = {index: each for index, each in accesses.items() if each.opcode == "atom"}
    for index, instruction in accesses.items():
        if instruction.opcode == "ld" and index not in traits:
            peeled = _VOLATILE & set(instruction.modifiers) and any(
                _alike(instruction, each) for each in polls
            )
            if peeled or atomics and _peeks(flow, index, atomics):
                traits[index] = Trait.STRONG
    for index in traits:
        is_used = any(register in flow.readers for register in accesses[index].writes)
        traits[index] |= Trait.OBSERVES * is_used | Trait.BLOCK_SCOPE * ("cta" in accesses[index].modifiers)
    return traits


def _alike(load: Instruction, poll: Instruction) -> bool:
    return load.address == poll.address or bool(load.origin) and load.origin == poll.origin


def _polls(flow: Flow, index: int) -> bool:
    """Whether the value read ends its loop, or steers a loop that rereads one address."""
    loop = next((blocks for blocks in flow.loops.values() if flow.block_of[index] in blocks), None)
    if loop is None:
        return False
    bases = registers_in(flow.instructions[index].sources[:1])
    moves = any(flow.block_of[w] in loop for base in bases for w in flow.writers.get(base, ()))
    # A thread that stores to the cell itself is working on it, not waiting for it.
    cell = _cell(flow, flow.instructions[index])
    moves |= any(each.opcode == "st" and _cell(flow, each) == cell for each in flow.instructions)
    for user in flow.dependents(index):
        block, opcode = flow.block_of[user], flow.instructions[user].opcode
        if block in loop and opcode in ("bra", "exit"):
            if not moves or opcode == "exit" or not loop.issuperset(flow.successors[block]):
                return True
    return False


def _peeks(flow: Flow, index: int, atomics: dict[int, Instruction]) -> bool:
    """Whether a plain read only prepares an atomic on the same cell, which makes a stale value harmless.

    That is the first guess of a compare-and-swap loop, and `if (v > *best) atomicMax(best, v)`.
    """
    load, users = flow.instructions[index], flow.dependents(index)
    steers = any(flow.instructions[user].guard for user in users)
    for position, atomic in atomics.items():
        if "cas" in atomic.modifiers and position in users:
            guess = registers_in(atomic.sources[1:2])
            copies = reachable(guess, lambda register: _copied_from(flow, register))
            if copies.intersection(load.writes):
                return True
        if steers and flow.block_of[position] != flow.block_of[index]:
            # A probe of a hash table computes its address anew on each pass, so the array must do.
            if "cas" in atomic.modifiers and flow.leads_to(index, position):
                if _roots(flow, load) & _roots(flow, atomic) - {ANYWHERE}:
                    return True
            if (
                position > index
                and _IDEMPOTENT & set(atomic.modifiers)
                and _cell(flow, load) == _cell(flow, atomic)
            ):
                return True
    return False


def _copied_from(flow: Flow, register: Register) -> list[Register]:
    writers = (flow.instructions[index] for index in flow.writers.get(register, ()))
    return [source for writer in writers if writer.opcode in ("mov", "cvt") for source in writer.reads]


def _cell(flow: Flow, access: Instruction) -> object:
    """An address as an expression, equal for two that the compiler computed separately."""

    def expression(operand: object, depth: int) -> object:
        writer = flow.only_writer(operand)
        if not writer or not depth or writer.address:
            return operand
        if writer.opcode == "mov":
            return expression(writer.sources[0], depth - 1)
        return writer.name, *(expression(source, depth - 1) for source in writer.sources)

    assert access.address
    return expression(access.address.base, 6), access.address.offset
