"""The dependences through memory that a loop carries."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations_with_replacement, product
from typing import Any, TypeVar

from runshape.loops.ir.instructions import CALLS, Instruction
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.accesses import MEMORY_OPCODES, Access, accesses_of
from runshape.loops.memory.aliasing import Aliasing
from runshape.loops.memory.dependence_test import Conflict, PairTester, Premise
from runshape.loops.memory.iterations import Iterations
from runshape.loops.memory.points_to import Origins
from runshape.loops.memory.solver import TooHardError, dimensions, extremes, with_sign
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.folds import memory_folds
from runshape.loops.scalar.guards import Guards
from runshape.loops.scalar.reductions import Reduction
from runshape.loops.scalar.symbolic import Base

MAX_PAIRS = 100_000
"""Of a loop's accesses, among those that must be compared one by one."""
MAX_CARRIED, MAX_SOLVED = 400, 16
"""After this many dependences between two arrays, or this many that differ in form, the rest are presumed."""
_MAX_DIRECTION_DEPTH = 4
_MIRRORED = str.maketrans("<>", "><")
Item = TypeVar("Item")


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
    premises: dict[Premise, set[Access]] = field(default_factory=dict)
    """Each with the accesses that need it."""
    entangled: list[set[Access]] = field(default_factory=list)
    """Groups with too many dependences to list. Any two of a group are taken to have one."""

    @cached_property
    def iterations(self) -> Iterations:
        return Iterations(self.tester)

    @cached_property
    def folds(self) -> dict[Instruction, str]:
        loop = self.tester.evolution.loop
        return memory_folds(list(loop.instructions()), loop.function)

    @cached_property
    def objects(self) -> dict[Base, list[Access]]:
        found: dict[Base, list[Access]] = {}
        for access in self.accesses:
            found.setdefault(access.pointer.base, []).append(access)
        return found

    @cached_property
    def partners(self) -> dict[Access, set[Access]]:
        """The accesses that each has a carried dependence with."""
        found: dict[Access, set[Access]] = {each: set() for group in self.entangled for each in group}
        for each in self.carried:
            found.setdefault(each.source, set()).add(each.sink)
            found.setdefault(each.sink, set()).add(each.source)
        return found

    def is_closed(self, group: list[Access]) -> bool:
        """Whether no other access touches the group's bytes in another iteration."""
        members = set(group)
        if any(each & members and each - members for each in self.entangled):
            return False
        return all(self.partners.get(each, set()) <= members for each in group)

    def is_apart(self, group: list[Access]) -> bool:
        """Whether no other access touches the bytes of a group with one base within an iteration."""
        members = set(group)
        others = (each for each in self.near(group[0].pointer.base) if each not in members)
        return not any(self.conflict(own, other, "=").has("=") for other in others for own in group)

    def near(self, base: Base) -> Iterator[Access]:
        """The accesses that may touch the same object."""
        for other, group in self.objects.items():
            if not self.tester.are_apart(base, other):
                yield from group

    def conflict(self, first: Access, second: Access, signs: str) -> Conflict:
        """Tests a pair, and keeps the premises of the answer."""
        conflict = self.tester.conflict(first, second, signs)
        self.add_premises(conflict.premises, (first, second))
        return conflict

    def add_premises(self, premises: tuple[Premise, ...], accesses: Iterable[Access]) -> None:
        for premise in premises:
            self.premises.setdefault(premise, set()).update(accesses)

    def is_overwritten(self, read: Access) -> bool:
        conflicts = (
            self.conflict(read, each, "<=>") for each in self.near(read.pointer.base) if each.is_write
        )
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
        touching = (each for each in loop.instructions() if each.opcode in MEMORY_OPCODES)
        accesses = [access for each in touching for access in accesses_of(each, evolution)]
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
    """Fills in `use.carried`, one array or pair of arrays at a time."""
    search = _Search(use)
    written = {each.pointer.base for each in use.accesses if each.is_write}
    for (one, ones), (other, _) in combinations_with_replacement(use.objects.items(), 2):
        if (one not in written and other not in written) or use.tester.are_apart(one, other):
            continue
        if one is other and (premises := use.tester.premises_of_own_slices(ones)) is not None:
            use.add_premises(premises, ones)
        else:
            use.carried += search.between(one, other)
    places = {each: place for place, each in enumerate(use.accesses)}
    use.carried.sort(
        key=lambda each: (each.source is not each.sink, *sorted((places[each.source], places[each.sink])))
    )


class _Search:
    def __init__(self, use: MemoryUse) -> None:
        self._use, self._pairs = use, 0
        self._measure = cache(_measure)
        self._alike = cache(self._find_alike)

    def between(self, one: Base, other: Base) -> list[Carried]:
        use, found, solved = self._use, list[Carried](), set[Conflict]()
        for ones, others in _pairs(self._alike(one), self._alike(other)):
            for pair in _pairs(ones, others) if ones[0].is_write or others[0].is_write else ():
                first, second = sorted(pair, key=lambda each: each.instruction.first_line)
                if len(found) >= MAX_CARRIED or len(solved) >= MAX_SOLVED:
                    use.entangled.append({*use.objects[one], *use.objects[other]})
                    return [*found, _presumed(first, second, use), _presumed(second, first, use)]
                conflict, carried = self._compare(first, second)
                if not carried:
                    use.add_premises(conflict.premises, [*ones, *others])
                    break
                found += carried
                solved |= set() if conflict.is_anywhere else {conflict}
        return found

    def _compare(self, first: Access, second: Access) -> tuple[Conflict, list[Carried]]:
        self._pairs += 1
        if self._pairs > MAX_PAIRS:
            raise TooHardError(f"it has {len(self._use.accesses):,} memory accesses")
        signs, carried = "<" if first is second else "<>", []
        conflict = self._use.conflict(first, second, signs)
        for sign in filter(conflict.has, signs):
            source, sink = (first, second) if sign == "<" else (second, first)
            if conflict.is_anywhere:
                carried.append(_presumed(source, sink, self._use))
            else:
                carried.append(
                    Carried(source, sink, sign in conflict.certain_signs, *self._measure(conflict, sign))
                )
        return conflict, carried

    def _find_alike(self, base: Base) -> list[list[Access]]:
        """Its accesses, in groups that the dependence test cannot tell apart."""
        groups: dict[Hashable, list[Access]] = {}
        for each in self._use.objects[base]:
            place = each.pointer.offset, each.pointer.rows, each.size, each.instruction.attachment("tbaa")
            is_call = each.instruction.opcode in CALLS
            groups.setdefault((place, each.block, each.is_write, each.is_definite, is_call), []).append(each)
        return list(groups.values())


def _pairs(ones: list[Item], others: list[Item]) -> Iterator[tuple[Item, Item]]:
    return combinations_with_replacement(ones, 2) if ones is others else product(ones, others)


def _presumed(source: Access, sink: Access, use: MemoryUse) -> Carried:
    any_inside = "<" + "*" * (len(use.tester.common_loops(source, sink)) - 1)
    return Carried(source, sink, is_certain=False, directions=(any_inside,))


def _measure(conflict: Conflict, sign: str) -> tuple[tuple[str, ...], int, int | None]:
    """The directions, the least distance, and the distance if it is constant."""
    points = with_sign(conflict.distances, 0, sign)
    low, high = extremes(points, 0)
    least, most = (low, high) if sign == "<" else (high, low)
    directions = [sign + each for each in _directions(points, 1)]
    if sign == ">":
        directions = [each.translate(_MIRRORED) for each in directions]
    return tuple(directions), abs(least or 1), abs(least) if least and least == most else None


def _directions(points: Any, place: int) -> Iterator[str]:
    remaining = dimensions(points) - place
    if not remaining or place == _MAX_DIRECTION_DEPTH:
        yield "*" * remaining
        return
    for sign in "<=>":
        if not (part := with_sign(points, place, sign)).is_empty():
            yield from (sign + rest for rest in _directions(part, place + 1))
