"""Which function each piece of code belongs to."""

import re
from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.binary.elf import ElfFile, Section, Segment, string_at
from runshape.binary.unwinding import unwind_entries

SYMBOL = np.dtype(
    [
        ("name", "<u4"),
        ("info", "u1"),
        ("other", "u1"),
        ("section", "<u2"),
        ("address", "<i8"),
        ("size", "<i8"),
    ]
)
_VARIABLE, _FUNCTION, _FILE, _INDIRECT_FUNCTION = 1, 2, 4, 10
_LOCAL = 0
_EXECUTABLE = 4
_SPLIT_OFF = re.compile(rb"\.(?:cold(?:\.\d+)?|__part\.\d+|eh)\0")


class Symbols:
    """Pieces of code, by address. A function is its own piece and the cold ones that were split from it.

    The symbols may come from a separate debug file. Without any, the unwinding tables still list functions.
    """

    def __init__(self, elf: ElfFile, debug: ElfFile) -> None:
        holder = next((each for each in (elf, debug) if each.has(".symtab")), elf)
        self.is_stripped = not holder.has(".symtab")
        table, strings = (".dynsym", ".dynstr") if self.is_stripped else (".symtab", ".strtab")
        self._strings = bytes(holder.section(strings))
        with holder.reading():
            rows = np.frombuffer(holder.section(table), SYMBOL)
        kind = rows["info"] & 15
        self._variable_names = rows["name"][kind == _VARIABLE]
        is_function = np.isin(kind, (_FUNCTION, _INDIRECT_FUNCTION)) & (rows["section"] > 0)
        self._rows, self._file = rows[is_function], np.cumsum(kind == _FILE)[is_function]
        self._is_local = self._rows["info"] >> 4 == _LOCAL

        unnamed = np.array(_unnamed_functions(elf) if self.is_stripped else [], np.int64).reshape(-1, 2)
        start = np.concatenate((self._rows["address"], unnamed[:, 0]))
        size = np.concatenate((self._rows["size"], unnamed[:, 1]))
        preference = np.concatenate((self._is_local, np.full(len(unnamed), 2)))
        order = np.lexsort((preference, size == 0, start))
        chosen = order[np.diff(start[order], prepend=-1) > 0]
        self._row = np.where(chosen < len(self._rows), chosen, -1)
        self.start: Integers = start[chosen]
        room = np.minimum(np.append(self.start[1:], 1 << 62), _section_ends(elf, self.start)) - self.start
        self.end: Integers = self.start + np.where(size[chosen] > 0, np.minimum(size[chosen], room), room)
        self.owner = self._owners()
        """For each piece, the one that holds its function's entry."""

    def piece_at(self, addresses: Integers) -> Integers:
        """The piece that holds each address, or -1."""
        piece = np.searchsorted(self.start, addresses, "right") - 1
        return np.where(addresses < np.append(self.end, -1)[piece], piece, -1)

    def name(self, piece: int) -> str:
        row = self._row[piece]
        return self._row_name(row) if row >= 0 else f"sub_{self.start[piece]:x}"

    def has_name(self, pieces: Integers) -> Flags:
        return self._row[pieces] >= 0

    def local_number(self, piece: int) -> int | None:
        """Which of the local symbols of its name this is, from 1 and by address. None for a global one."""
        return self._local_numbers.get(int(self._row[piece]))

    def has_variable(self, name: str) -> bool:
        return self._strings.find(name.encode() + b"\0") in self._variable_names

    def names_at(self, address: int) -> list[str]:
        """Several for aliases, and for identical functions that the compiler or the linker folded."""
        order, addresses = self._by_address
        start, end = addresses.searchsorted((address, address + 1))
        return [self._row_name(row) for row in order[start:end].tolist()]

    def addresses_of(self, name: str) -> list[int]:
        return [int(self._rows["address"][row]) for row in self._rows_by_name.get(name, ())]

    def _row_name(self, row: int) -> str:
        return string_at(self._strings, int(self._rows["name"][row]))

    @cached_property
    def _by_address(self) -> tuple[Integers, Integers]:
        order = np.lexsort((self._is_local, self._rows["address"]))
        return order, self._rows["address"][order]

    @cached_property
    def _rows_by_name(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, start in enumerate(self._rows["name"].tolist()):
            rows[string_at(self._strings, start)].append(row)
        return rows

    @cached_property
    def _local_numbers(self) -> dict[int, int]:
        rows = np.flatnonzero(self._is_local)
        seen: Counter[str] = Counter()
        numbers = {}
        for row in rows[np.argsort(self._rows["address"][rows], kind="stable")].tolist():
            seen[name := self._row_name(row)] += 1
            numbers[row] = seen[name]
        return numbers

    def _owners(self) -> Integers:
        owner = np.arange(len(self.start))
        if not _SPLIT_OFF.search(self._strings):
            return owner
        for name, parts in self._rows_by_name.items():
            if "." not in name or not (suffix := _SPLIT_OFF.search(name.encode() + b"\0")):
                continue
            candidates = self._rows_by_name.get(name[: 1 - len(suffix[0])], [])
            for part in parts if candidates else ():
                # Static functions may share a name. Symbols that a linker made local come last.
                row = min(
                    candidates, key=lambda r: (self._file[r] != self._file[part], self._is_local[r], -r)
                )
                cold, hot = np.searchsorted(self.start, self._rows["address"][[part, row]])
                if self._row[cold] == part:
                    owner[cold] = hot
        return owner


def _unnamed_functions(elf: ElfFile) -> list[tuple[int, int]]:
    stubs = {section.address for name, section in elf.sections.items() if name.startswith(".plt")}
    return [(entry.start, entry.size_bytes) for entry in unwind_entries(elf) if entry.start not in stubs]


def _section_ends(elf: ElfFile, addresses: Integers) -> Integers:
    """Where the code around each address ends; the address itself if it is not code."""
    ends = addresses.copy()
    sections = [each for each in elf.sections.values() if each.flags & _EXECUTABLE]
    areas: list[Segment | Section] = [*elf.code_segments, *sections]
    with elf.reading():
        for area in areas:
            end = area.address + area.size_bytes
            ends[(addresses >= area.address) & (addresses < end)] = end
    return ends
