"""The dependences through memory that a loop carries."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.accesses import Access, accesses_of
from runshape.loops.memory.aliasing import Aliasing
from runshape.loops.memory.dependence_test import Conflict, PairTester, Premise
from runshape.loops.memory.iterations import Iterations
from runshape.loops.memory.points_to import Origins
from runshape.loops.memory.solver import TooHardError, dimensions, extremes, with_sign
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.guards import Guards
from runshape.loops.scalar.reductions import Reduction
from runshape.loops.scalar.symbolic import Base

MAX_PAIRS = 100_000
_MAX_DIRECTION_DEPTH = 4
_MIRRORED = str.maketrans("<>", "><")


@dataclass(frozen=True, eq=False)
class Remedy:
    """A clause that gives each thread its own copy of something in memory."""

    kind: str
    accesses: tuple[Access, ...]
    reduction: Reduction | None = None
    section: range | None = None
    """The bytes of a reduction over an array. None for one over a single element."""
    is_partial: bool = False
    """Of `lastprivate`: the loop writes only a part, so each copy must start as the original."""


@dataclass(eq=False)
class Carried:
    source: Access
    sink: Access
    is_certain: bool
    directions: tuple[str, ...]
    """From this loop inwards."""
    least_distance: int = 1
    distance: int | None = None
    remedy: Remedy | None = None
    possible_clause: str | None = None
    """Without a remedy: `reduction`, `linear` or `private`, if that could not be shown to be of no use."""

    @property
    def kind(self) -> str:
        return f"{'W' if self.sink.is_write else 'R'}A{'W' if self.source.is_write else 'R'}"


@dataclass
class MemoryUse:
    tester: PairTester
    accesses: list[Access]
    carried: list[Carried] = field(default_factory=list)
    premises: dict[Premise, list[Access]] = field(default_factory=dict)
    """Each with the accesses that need it."""

    @cached_property
    def iterations(self) -> Iterations:
        return Iterations(self.tester)

    @cached_property
    def objects(self) -> dict[Base, list[Access]]:
        found: dict[Base, list[Access]] = {}
        for access in self.accesses:
            found.setdefault(access.pointer.base, []).append(access)
        return found

    @cached_property
    def partners(self) -> dict[Access, set[Access]]:
        """The accesses that each has a carried dependence with."""
        found: dict[Access, set[Access]] = {}
        for each in self.carried:
            found.setdefault(each.source, set()).add(each.sink)
            found.setdefault(each.sink, set()).add(each.source)
        return found

    def is_closed(self, group: list[Access]) -> bool:
        """Whether no other access touches the group's bytes in another iteration."""
        return all(self.partners.get(each, set()) <= set(group) for each in group)

    def is_apart(self, group: list[Access]) -> bool:
        """Whether no other access touches the group's bytes within an iteration."""
        others = (each for each in self.accesses if each not in group)
        return not any(self.conflict(own, other, "=").has("=") for other in others for own in group)

    def conflict(self, first: Access, second: Access, signs: str) -> Conflict:
        """Tests a pair, and keeps the premises of the answer."""
        conflict = self.tester.conflict(first, second, signs)
        for premise in conflict.premises:
            self.premises.setdefault(premise, []).extend((first, second))
        return conflict

    def is_overwritten(self, read: Access) -> bool:
        conflicts = (self.conflict(read, each, "<=>") for each in self.accesses if each.is_write)
        return any(conflict.has(sign) for conflict in conflicts for sign in "=<>")


def settle_accesses(
    loop: IrLoop, innermost: dict[int, IrLoop], ignored_exits: set[int], origins: Origins
) -> MemoryUse:
    """The loop's accesses, with every load that their addresses rest on shown to give one value.

    Assuming that while checking it is sound: the first write to change such a value would be found.
    """
    distrusted: set[Instruction] = set()
    while True:
        evolution = Evolution(loop, innermost, distrusted)
        guards = Guards(evolution, ignored_exits)
        accesses = [access for each in loop.instructions() for access in accesses_of(each, evolution)]
        writes = sum(each.is_write for each in accesses)
        if writes * len(accesses) > MAX_PAIRS:
            raise TooHardError(f"it has {len(accesses):,} memory accesses")
        for block in loop.ordered_blocks:
            guards.guard(block)
        for phi in loop.function.blocks[loop.header].phis:
            evolution.step(phi)
        use = MemoryUse(PairTester(evolution, guards, Aliasing(evolution, origins), accesses), accesses)
        trusted = (each for each in accesses if each.instruction in evolution.trusted_loads)
        overwritten = {each.instruction for each in trusted if use.is_overwritten(each)}
        if not overwritten:
            return use
        distrusted |= overwritten


def find_carried(use: MemoryUse) -> None:
    """Fills in `use.carried`."""
    own_pairs = ((each, each) for each in use.accesses if each.is_write)
    for first, second in (*own_pairs, *combinations(use.accesses, 2)):
        if first.is_write or second.is_write:
            signs = "<" if first is second else "<>"
            conflict = use.conflict(first, second, signs)
            depth = len(use.tester.common_loops(first, second)) if conflict.is_anywhere else 0
            for sign in filter(conflict.has, signs):
                source, sink = (first, second) if sign == "<" else (second, first)
                if conflict.is_anywhere:
                    any_inside = "<" + "*" * (depth - 1)
                    use.carried.append(Carried(source, sink, is_certain=False, directions=(any_inside,)))
                else:
                    use.carried.append(_measured(source, sink, conflict, sign))


def _measured(source: Access, sink: Access, conflict: Conflict, sign: str) -> Carried:
    points = with_sign(conflict.distances, 0, sign)
    low, high = extremes(points, 0)
    least, most = (low, high) if sign == "<" else (high, low)
    directions = [sign + each for each in _directions(points, 1)]
    if sign == ">":
        directions = [each.translate(_MIRRORED) for each in directions]
    distance = abs(least) if least and least == most else None
    is_certain, least_distance = sign in conflict.certain_signs, abs(least or 1)
    return Carried(source, sink, is_certain, tuple(directions), least_distance, distance)


def _directions(points: Any, place: int) -> Iterator[str]:
    remaining = dimensions(points) - place
    if not remaining or place == _MAX_DIRECTION_DEPTH:
        yield "*" * remaining
        return
    for sign in "<=>":
        if not (part := with_sign(points, place, sign)).is_empty():
            yield from (sign + rest for rest in _directions(part, place + 1))
