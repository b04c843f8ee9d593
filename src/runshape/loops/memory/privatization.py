"""Scratch variables and arrays: those of which each iteration reads only what it has itself written.

After Tu and Padua, "Automatic Array Privatization" (1993), with exact sets in place of array sections.
"""

from runshape.loops.ir.nests import IrLoop, reachable
from runshape.loops.memory.accesses import Access
from runshape.loops.memory.aliasing import address_uses
from runshape.loops.memory.dependence_test import PairTester
from runshape.loops.memory.solver import as_outputs, is_solved_exactly, solutions
from runshape.loops.scalar.symbolic import (
    Base,
    Formula,
    Pointer,
    Polynomial,
    Symbol,
    all_of,
    any_of,
    at_least,
    equal,
    with_antecedents,
    within,
)

_BYTE = Symbol(0, frozenset())
_MAX_ACCESSES = 200


def privatization(base: Base, accesses: list[Access], tester: PairTester) -> str | None:
    """`private` or `lastprivate`, if a copy for each thread would do. `accesses` are all those to `base`."""
    loop, function = tester.evolution.loop, tester.evolution.function
    size = _size_bytes(base, loop)
    if not size or len(accesses) > _MAX_ACCESSES:
        return None
    writes = [each for each in accesses if each.is_write and tester.is_exact(each)]
    if not all(_is_covered(each, writes, size, tester) for each in accesses if not each.is_write):
        return None
    if not tester.aliasing.escapes(base):
        later = reachable(function.graph.successors, [target for _, target in loop.exits]) - loop.blocks
        uses = (use for use, _ in address_uses(function, base.value) if use.block in later)
        if all(use.opcode == "store" or (use.callee or "").startswith("@llvm.lifetime") for use in uses):
            return "private"
    ends = [function.blocks[latch].terminator for latch in loop.latches]
    whole = [Access(end, False, Pointer(base), Polynomial.of(size)) for end in ends]
    return "lastprivate" if all(_is_covered(each, writes, size, tester) for each in whole) else None


def can_precede(first: Access, second: Access, loop: IrLoop) -> bool:
    """Whether `second` can follow `first` within one iteration of `loop`."""
    if first.block == second.block:
        return first.instruction.first_line < second.instruction.first_line
    return second.block in loop.blocks_after(first.block)


def _size_bytes(base: Base, loop: IrLoop) -> int | None:
    module = loop.function.module
    if variable := module.global_variable(base.value):
        return module.layout.shape(variable.type).size_bytes
    definition = loop.function.definitions.get(base.value)
    if definition and definition.opcode == "alloca" and not definition.operands:
        return module.layout.shape(definition.parts.element_type).size_bytes
    return None


def _is_covered(read: Access, writes: list[Access], size_bytes: int, tester: PairTester) -> bool:
    byte = Polynomial.of(_BYTE)
    wanted = all_of(tester.guards.guard(read.block).formula, _touches(read), within(byte, 0, size_bytes))
    supplies = [formula for write in writes if (formula := _supply(write, read, tester))]
    symbols = with_antecedents(all_of(wanted, *supplies).symbols)
    outputs = as_outputs([each for each in symbols if each.number >= 0])
    missing = solutions(wanted, outputs)
    for supply in supplies:
        if missing.is_empty():
            break
        missing = missing.subtract(solutions(supply, outputs))
    return bool(missing.is_empty())


def _touches(access: Access) -> Formula:
    byte, start = Polynomial.of(_BYTE), access.pointer.offset
    return within(byte, start, start + access.size) if access.size else at_least(byte, start)


def _supply(write: Access, read: Access, tester: PairTester) -> Formula | None:
    """When `write` is sure to have written the byte, earlier in the same iteration."""
    evolution, guard = tester.evolution, tester.guards.guard(write.block)
    happens = all_of(guard.formula, _touches(write))
    own, *inner = common = tester.common_loops(write, read)
    counter = Polynomial.of(evolution.counter(own))
    same, orders = equal(counter, counter.renamed(tester.primed)), []
    for loop in inner:
        counter = Polynomial.of(evolution.counter(loop))
        if not guard.loose_blocks:
            orders.append(all_of(same, at_least(counter, counter.renamed(tester.primed) + 1)))
        same = all_of(same, equal(counter, counter.renamed(tester.primed)))
    # A branch that the read has also taken, in the same iteration, needs no formula.
    graph = evolution.function.graph
    if can_precede(write, read, common[-1]) and all(
        graph.dominates(block, read.block) and read.block in evolution.innermost[block].blocks
        for block in guard.loose_blocks
    ):
        orders.append(same)
    if not orders:
        return None
    supply = all_of(happens.renamed(tester.primed), any_of(*orders))
    return supply if is_solved_exactly(supply) else None
