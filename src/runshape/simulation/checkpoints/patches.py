"""Finds room for a jump at an instruction, and for the code that it jumps to."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from runshape.simulation.checkpoints.course import Course
from runshape.simulation.checkpoints.description import RUNTIME_END
from runshape.simulation.checkpoints.memory import PAGE_BYTES, Memory, Piece
from runshape.simulation.checkpoints.x86 import JUMP_BYTES, SHORT_JUMP_BYTES, Movable, Mover, jump, short_jump

_LONGEST_INSTRUCTION = 15
_ZONE_BYTES = 1 << 28
"""Patches whose instructions lie in the same such part of memory share their pages."""


@dataclass(frozen=True)
class Cover:
    """The bytes that a jump takes at an instruction."""

    address: int
    displaced: tuple[Movable, ...]
    """The instructions after the first that it overwrites."""
    end: int
    """Where the program goes on after those."""
    island: int | None
    """If there is room only for a short jump: spare bytes nearby, which get the long one."""

    @property
    def taken(self) -> set[int]:
        own = range(self.address, max(self.end, self.address + self._jump_bytes))
        return {*own, *(range(self.island, self.island + JUMP_BYTES) if self.island else ())}

    @property
    def added_instructions(self) -> int:
        """The jumps there and back."""
        return 3 if self.island else 2

    @property
    def rest(self) -> list[Movable]:
        """What ends a patch."""
        return [*self.displaced, jump(self.end)]

    def jumps_to(self, target: int) -> list[Piece]:
        first = self.island or self.address
        long = Piece(first, jump(target).at(first))
        return [long, Piece(self.address, short_jump(self.address, first))] if self.island else [long]

    @property
    def _jump_bytes(self) -> int:
        return SHORT_JUMP_BYTES if self.island else JUMP_BYTES


class Patcher:
    def __init__(self, course: Course, memory: Memory, occupied_pages: Iterable[int]) -> None:
        self._course, self._memory, self._mover = course, memory, Mover()
        self._occupied = set(occupied_pages)
        self._taken: set[int] = set()
        self._free: dict[int, range] = {}
        self.pieces: list[Piece] = []
        """The patches' own code. Each fills whole words."""

    def movable(self, address: int) -> Movable | None:
        return self._mover.movable(address, self._course.instructions[address])

    def flags_are_dead(self, address: int) -> bool:
        return self._mover.sets_flags_first(self._straight_from(address))

    def is_taken(self, address: int) -> bool:
        return address in self._taken

    def cover(self, address: int, keep: Collection[int] = ()) -> Cover | None:
        """None if there is no room. The instructions in `keep` stay where they are."""
        if not self._stands_alone(address):
            return None
        if found := self._room(address, JUMP_BYTES, keep):
            return Cover(address, *found, None)
        if (found := self._room(address, SHORT_JUMP_BYTES, keep)) and (island := self._island(address)):
            return Cover(address, *found, island)
        return None

    def apply(self, cover: Cover, target: int) -> None:
        """For the whole window."""
        self._taken |= cover.taken
        for piece in cover.jumps_to(target):
            self._memory.patch(piece)

    def place(self, near: int, code: Sequence[bytes | Movable]) -> int:
        """Puts code within a jump's reach of `near`, and gives its address."""
        parts = [each if isinstance(each, Movable) else Movable(each) for each in code]
        start = self.reserve(near, sum(each.size_bytes for each in parts))
        self.fill(start, parts)
        return start

    def reserve(self, near: int, size_bytes: int) -> int:
        size_bytes += -size_bytes % 16
        free = self._free.get(near // _ZONE_BYTES, range(0))
        if len(free) < size_bytes:
            free = self._unoccupied(max(near & -_ZONE_BYTES, RUNTIME_END), size_bytes)
        self._free[near // _ZONE_BYTES] = free[size_bytes:]
        return free.start

    def fill(self, start: int, parts: Iterable[Movable]) -> None:
        data = bytearray()
        for each in parts:
            data += each.at(start + len(data))
        self.pieces.append(Piece(start, bytes(data + b"\xcc" * (-len(data) % 8))))

    def _unoccupied(self, start: int, size_bytes: int) -> range:
        size_bytes += -size_bytes % PAGE_BYTES
        while not self._occupied.isdisjoint(pages := range(start, start + size_bytes, PAGE_BYTES)):
            start += PAGE_BYTES
        self._occupied.update(pages)
        return range(start, start + size_bytes)

    def _straight_from(self, address: int) -> Iterator[bytes]:
        while code := self._course.instructions.get(address):
            yield code
            address += len(code)

    def _stands_alone(self, address: int) -> bool:
        """Code may jump into the middle of an instruction, as to leave out a `lock`."""
        instructions = self._course.instructions
        end = address + len(instructions[address])
        others = (each for each in range(address - _LONGEST_INSTRUCTION, end) if each != address)
        overlaps = any(each + len(instructions[each]) > address for each in others if each in instructions)
        return not overlaps and self._taken.isdisjoint(range(address, end))

    def _room(
        self, address: int, size_bytes: int, keep: Collection[int]
    ) -> tuple[tuple[Movable, ...], int] | None:
        instructions = self._course.instructions
        displaced: list[Movable] = []
        last, end = self.movable(address), address + len(instructions[address])
        while end < address + size_bytes and end in instructions:
            is_entered = end in self._course.entries or end in keep or (last is not None and last.branches)
            if is_entered or not self._stands_alone(end) or not (last := self.movable(end)):
                return None
            displaced.append(last)
            end += len(instructions[end])
        return (tuple(displaced), end) if self._are_spare(range(end, address + size_bytes)) else None

    def _island(self, address: int) -> int | None:
        reach = range(address + SHORT_JUMP_BYTES - 128, address + SHORT_JUMP_BYTES + 128)
        apart = (each for each in reach if not address - JUMP_BYTES < each < address + SHORT_JUMP_BYTES)
        return next((each for each in apart if self._are_spare(range(each, each + JUMP_BYTES))), None)

    def _are_spare(self, addresses: range) -> bool:
        return all(self._memory.is_spare(each) and each not in self._taken for each in addresses)
