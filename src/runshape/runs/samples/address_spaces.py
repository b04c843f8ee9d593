"""Which file each process had mapped at an address, at each moment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Flags, Integers
from runshape.base.errors import RunshapeError
from runshape.binary.elf import ElfFile
from runshape.runs.code import Module
from runshape.runs.samples.mappings import NO_PARENT, Forked, Mapped, NoFile, no_file
from runshape.runs.samples.moved_code import may_be_copy, takes_place_of, unseen_original

__all__ = ["ANY_PROCESS", "KERNEL_START", "AddressSpaces", "Forked", "Located", "Mapped"]

ANY_PROCESS = -1
"""Has every process's mappings, for samples whose text does not tell whose they are."""
NO_FILE = Module("", "")
KERNEL_START = 1 << 62
_ALWAYS = -(1 << 63)


class Located(NamedTuple):
    module: Integers
    """Or a `NoFile`."""
    offset: Integers
    is_moved: Flags
    """Whether it is in memory that is assumed to hold a copy of the module's code."""


class _Space(NamedTuple):
    """A process's, from a fork or exec to the next."""

    since_ns: int
    history: list[Mapped]


class AddressSpaces:
    """`binary` may be a program whose own mapping was never seen."""

    def __init__(self, events: Iterable[Mapped | Forked], binary: StrPath | None = None) -> None:
        self.numbers = {NO_FILE: 0}
        self._binary = None
        with suppress(RunshapeError):  # Whoever needs it says what is wrong with it.
            self._binary = ElfFile(binary) if binary else None
        self._spaces: dict[int, list[_Space]] = defaultdict(lambda: [_Space(_ALWAYS, [])])
        for event in sorted(events, key=lambda event: event.time_ns):
            if isinstance(event, Forked):
                inherited = [] if event.parent == NO_PARENT else self._spaces[event.parent][-1].history
                if event.pid != ANY_PROCESS:
                    self._spaces[event.pid].append(_Space(event.time_ns, list(inherited)))
            elif 0 <= event.start <= event.start + event.size_bytes < KERNEL_START:
                for pid in {event.pid, ANY_PROCESS}:
                    self._spaces[pid][-1].history.append(event)

    @property
    def modules(self) -> tuple[Module, ...]:
        """Those that `locate` has numbered."""
        return tuple(self.numbers)

    @property
    def mappings(self) -> list[Mapped]:
        """Of all processes, in order."""
        return self._spaces[ANY_PROCESS][0].history

    @property
    def loaded(self) -> frozenset[Module]:
        """All files that any process mapped."""
        names = {(each.path, each.build_id) for each in self.mappings}
        return frozenset(_module(*each) for each in names if not no_file(*each))

    def number(self, path: str, build_id: str) -> int:
        return no_file(path, build_id) or self.numbers.setdefault(_module(path, build_id), len(self.numbers))

    def locate(self, pid: Integers, time_ns: Integers, address: Integers) -> Located:
        """The module that held each address, and the offset in its file."""
        is_kernel = (address < 0) | (address >= KERNEL_START)
        module = np.where(is_kernel, NoFile.KERNEL, NoFile.UNMAPPED)
        found = Located(module, np.zeros(len(pid), np.int64), np.zeros(len(pid), bool))
        for process, rows in _groups(pid):
            spaces = self._spaces[process]
            starts = [min(max(each.since_ns, _ALWAYS), KERNEL_START) for each in spaces]
            for space, places in _groups(np.searchsorted(starts, time_ns[rows], "right") - 1):
                chosen = rows[places]
                chosen = chosen[np.argsort(address[chosen])]
                times = None if process == ANY_PROCESS else time_ns[chosen]
                self._locate_in(spaces[space].history, times, address[chosen], found, chosen)
        return found

    def _locate_in(
        self,
        history: list[Mapped],
        time_ns: Integers | None,
        address: Integers,
        found: Located,
        rows: Integers,
    ) -> None:
        """Fills in these rows. `address` is ascending. Without times, `history` is of several processes."""
        bounds = address.searchsorted([(each.start, each.start + each.size_bytes) for each in history])
        # Places in the history, from 1: of the last mapping at each address, and the last that is no copy.
        latest, original = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
        kinds: dict[tuple[str, int], int] = {}
        kind, is_ambiguous = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
        for place, (mapped, (first, end)) in enumerate(zip(history, bounds.tolist(), strict=True), 1):
            if first == end:
                continue
            held = slice(first, end)
            is_held = slice(None) if time_ns is None else time_ns[held] >= mapped.time_ns
            latest[held][is_held] = place
            if not may_be_copy(mapped):
                original[held][is_held] = place
                if time_ns is None:
                    own = kinds.setdefault((mapped.path, mapped.offset - mapped.start), len(kinds) + 1)
                    is_ambiguous[held] |= (kind[held] != 0) & (kind[held] != own)
                    kind[held] = own
            elif not no_file(mapped.path):  # A deleted program may itself be copied.
                original[held][(original[held] == 0) & (latest[held] == place)] = place

        files = list(dict.fromkeys(each for each in history if not no_file(each.path, each.build_id)))
        for key, places in _groups(latest << 32 | original):
            if not key:
                continue
            top, under = history[(key >> 32) - 1], key & 0xFFFFFFFF
            source = self._source(top, history[under - 1] if under else None, files)
            found.module[rows[places]] = self.number(source.path, source.build_id)
            found.offset[rows[places]] = address[places] + (source.offset % (1 << 62) - source.start)
            found.is_moved[rows[places]] = source is not top
        found.module[rows[is_ambiguous]] = NoFile.AMBIGUOUS

    def _source(self, top: Mapped, under: Mapped | None, files: list[Mapped]) -> Mapped:
        """The mapping whose code is in `top`."""
        if not may_be_copy(top) or no_file(top.path) is NoFile.VDSO:
            return top
        if under:
            return under if takes_place_of(top, under) else top
        return unseen_original(top, files, self._binary) or top


def _module(path: str, build_id: str) -> Module:
    return Module(path.removesuffix(" (deleted)"), build_id)


def _groups(keys: Integers) -> Iterator[tuple[int, Integers]]:
    """Each distinct key, and its places."""
    order = np.argsort(keys, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        yield int(keys[places[0]]), places
