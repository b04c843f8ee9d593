"""The clauses that are proven to remove dependences through memory."""

from functools import partial

from runshape.loops.memory.accesses import Access
from runshape.loops.memory.dependences import MemoryUse, Remedy
from runshape.loops.memory.liveness import Liveness, is_reentered
from runshape.loops.memory.privatization import MAX_ACCESSES, Coverage, is_variable
from runshape.loops.memory.solver import attempt
from runshape.loops.scalar.reductions import Reduction, memory_reduction
from runshape.loops.scalar.symbolic import Base, Pointer

SMALL_COPY_BYTES = 1 << 20
"""What any thread's stack has room for. A larger array is not copied for the sake of a part of it."""
_FEW_ACCESSES = 12


def find_remedies(use: MemoryUse, liveness: Liveness) -> None:
    """Sets the `remedy` of each of `use.carried` that has one."""
    evolution = use.tester.evolution
    remedies: dict[Access, Remedy] = {}
    places: dict[Pointer, list[Access]] = {}
    for access in use.accesses:
        if not evolution.varies(access.pointer):
            places.setdefault(access.pointer, []).append(access)
    for group in places.values():
        if reduction := reduction_of(group, use):
            remedies |= dict.fromkeys(group, Remedy("reduction", tuple(group), reduction))
    left = {
        base: Coverage(base, group, use.tester)
        for base, group in use.objects.items()
        if any(each in use.partners and each not in remedies for each in group)
        if is_variable(base.value, evolution.function) and use.is_closed(group)
    }
    flowing = [base for base, coverage in left.items() if attempt(partial(_has_flow, coverage, use), False)]
    # In a loop that is serial anyway, a long search for clauses would help nobody.
    is_serial = any(each.instruction not in use.folds for base in flowing for each in use.objects[base])
    for base, coverage in left.items():
        group = use.objects[base]
        if base not in flowing and len(group) <= (_FEW_ACCESSES if is_serial else MAX_ACCESSES):
            remedy = attempt(partial(_private_copy, base, coverage, use, liveness), None)
            if remedy and use.is_apart(group):
                remedies |= dict.fromkeys(group, remedy)
            is_serial |= not remedy and (coverage.size_bytes or 0) > SMALL_COPY_BYTES
    for each in use.carried:
        each.remedy = remedies.get(each.source)


def reduction_of(group: list[Access], use: MemoryUse) -> Reduction | None:
    """If these only fold values into places that no other access touches, all with one operator."""
    ordered = sorted(group, key=lambda each: each.instruction.first_line)
    loads, stores = ordered[::2], ordered[1::2]
    are_pairs = len(loads) == len(stores) and all(
        (load.instruction.opcode, store.instruction.opcode) == ("load", "store")
        and load.pointer == store.pointer
        for load, store in zip(loads, stores, strict=True)
    )
    if not (are_pairs and all(each.is_definite for each in group) and use.is_closed(group)):
        return None
    if len({each.instruction.parts.type for each in loads}) > 1:
        return None
    instructions = [each.instruction for each in loads], [each.instruction for each in stores]
    reduction = memory_reduction(*instructions, use.tester.evolution.loop)
    return reduction if reduction and use.is_apart(group) else None


def _has_flow(coverage: Coverage, use: MemoryUse) -> bool:
    """Whether a read gets an earlier iteration's value, with no write of its own iteration in between."""
    sinks = {each.sink for each in use.carried if each.kind == "RAW" and (each.is_certain or each.distance)}
    reads = [each for each in coverage.reads if each in sinks][:_FEW_ACCESSES]
    return any(not coverage.is_plainly_covered(each) and not coverage.may_be_covered(each) for each in reads)


def _private_copy(base: Base, coverage: Coverage, use: MemoryUse, liveness: Liveness) -> Remedy | None:
    accesses = tuple(use.objects[base])
    if not all(coverage.follows_a_write(each) for each in coverage.reads if each in use.partners):
        return None
    exposed = []
    for read in (each for each in coverage.reads if not coverage.is_covered(each)):
        if read in use.partners and not coverage.is_independent(read):
            return None
        exposed.append(read)
    reads_its_own_results = bool(exposed) and is_reentered(use.tester.evolution.loop, base)
    if not reads_its_own_results and liveness.is_dead_after(base, use):
        return Remedy("firstprivate" if exposed else "private", accesses)
    if not exposed and coverage.is_written_whole():
        return Remedy("lastprivate", accesses)
    is_small = (coverage.size_bytes or 0) <= SMALL_COPY_BYTES
    if is_small and all(map(coverage.is_repeated_at_the_end, coverage.writes)):
        return Remedy("lastprivate", accesses, is_partial=True)
    return None
