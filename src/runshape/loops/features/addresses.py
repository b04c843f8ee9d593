"""The features that need a loop's addresses: its strides, its footprint, and whether it is idempotent."""

import math

from runshape.loops.memory.accesses import Access
from runshape.loops.memory.dependences import MemoryUse
from runshape.loops.memory.privatization import can_precede
from runshape.loops.memory.solver import TooHardError, limited_work
from runshape.loops.parallel.verdict import Judgement
from runshape.loops.result.loops import FeatureValue
from runshape.loops.scalar.symbolic import Base, Polynomial

_UNKNOWN_TRIP_COUNT = 100
_MAX_WORK = 10**18


def data_features(judgement: Judgement, operations: int) -> dict[str, FeatureValue]:
    """Empty for a loop that was not analysed."""
    use = judgement.use
    if use is None:
        return {}
    evolution, guards = use.tester.evolution, use.tester.guards
    loop, test = evolution.loop, guards.test(evolution.loop)
    indirect = [each for each in use.accesses if _is_indirect(each, use)]
    strided = [
        each for each in use.accesses if evolution.varies(each.pointer.offset) and each not in indirect
    ]
    reductions = {each.remedy for each in use.carried if each.remedy and each.remedy.reduction}
    footprint_bytes = _footprint_bytes(use.accesses)
    return {
        "trip-count": guards.trip_count(loop),
        "counted": test is not None,
        "memory-deps": len(judgement.dependences),
        "reductions": len(reductions) + sum(each.kind == "reduction" for each in judgement.scalars),
        "strided-accesses": len(strided),
        "indirect-accesses": len(indirect),
        "loop-data-tile": footprint_bytes,
        "compute-to-communication": round(operations / footprint_bytes, 4) if footprint_bytes else None,
        "idempotent": _is_idempotent(judgement, use),
        "estimated-work": _estimated_work(use),
    }


def _estimated_work(use: MemoryUse) -> int:
    evolution, work = use.tester.evolution, 0
    for block in evolution.loop.blocks:
        counts = map(use.tester.guards.trip_count, evolution.innermost[block].nest)
        runs = math.prod(_UNKNOWN_TRIP_COUNT if count is None else count for count in counts)
        work += runs * len(evolution.function.blocks[block].instructions)
    return min(work, _MAX_WORK)


def _is_indirect(access: Access, use: MemoryUse) -> bool:
    """Whether its address changes, in its innermost loop, by other than a fixed step."""
    header = use.tester.evolution.innermost[access.block].header
    has_data_subscript = any(
        header in each.scope and not each.counts for each in access.pointer.offset.symbols
    )
    return has_data_subscript or header in access.pointer.base.scope


def _footprint_bytes(accesses: list[Access]) -> int:
    """The distinct bytes of one pass through the body."""
    spans: dict[tuple[Base, Polynomial], list[tuple[int, int]]] = {}
    for access in accesses:
        pointer, size_bytes = access.pointer, access.size.constant if access.size else None
        start = pointer.offset.constant_term
        spans.setdefault((pointer.base, pointer.offset - start), []).append(
            (start, start + (size_bytes or 0))
        )
    total = 0
    for ranges in spans.values():
        covered = min(ranges)[0]
        for start, end in sorted(ranges):
            total += max(end - max(start, covered), 0)
            covered = max(covered, end)
    return total


def _is_idempotent(judgement: Judgement, use: MemoryUse) -> bool | None:
    """Whether an iteration overwrites nothing that it read as input, its counters apart."""
    kinds = {each.kind for each in judgement.parallel.obstacles}
    if "io" in kinds or any(each.kind in ("reduction", "recurrence") for each in judgement.scalars):
        return False
    answer = None if kinds & {"call", "assembly", "synchronization"} else True
    tester = use.tester
    writes = [
        each for each in use.accesses if each.is_write and not tester.aliasing.is_local(each.pointer.base)
    ]
    remedies = {each.remedy for each in use.carried if each.remedy}
    scratch = {access for remedy in remedies if not remedy.reduction for access in remedy.accesses}
    try:
        with limited_work():
            for read in (each for each in use.accesses if not each.is_write and each not in scratch):
                if any(_supplies(write, read, use) for write in writes):
                    continue
                for write in writes:
                    shared = tester.common_loops(read, write)
                    is_ordered = len(shared) == 1 and read.instruction is not write.instruction
                    if is_ordered and not can_precede(read, write, shared[0]):
                        continue
                    conflict = tester.conflict(read, write, "=")
                    is_same_place = read.pointer == write.pointer and not tester.aliasing.is_fresh(
                        read.pointer.base
                    )
                    if is_same_place or "=" in conflict.certain_signs:
                        return False
                    answer = None if conflict.has("=") else answer
    except TooHardError:
        return None
    return answer


def _supplies(write: Access, read: Access, use: MemoryUse) -> bool:
    if (write.pointer, write.size) != (read.pointer, read.size) or not write.is_definite:
        return False
    if write.block == read.block:
        return write.instruction.first_line < read.instruction.first_line
    return use.tester.evolution.function.graph.dominates(write.block, read.block)
