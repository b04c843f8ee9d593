"""Locates the samples of perf's text: by its mappings, and else by the files and symbols on its lines."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.binary.elf import ElfFile
from runshape.binary.program import Program
from runshape.runs.samples.address_spaces import ANY_PROCESS, AddressSpaces, Located
from runshape.runs.samples.load_addresses import offsets_by_symbols
from runshape.runs.samples.mappings import NoFile, no_file
from runshape.runs.samples.moved_code import may_be_copy

_COLUMNS = ("line", "pid", "thread", "time_ns", "event", "address", "file", "symbol", "is_frame")
ROW = np.dtype([(name, np.int64) for name in _COLUMNS])
LARGEST_OFFSET = 1 << 32
_UNPLACED = (NoFile.UNMAPPED, NoFile.AMBIGUOUS)


@dataclass(frozen=True)
class TextPlaces:
    spaces: AddressSpaces
    files: list[str]
    symbols: list[tuple[str, int]]
    """What the columns `file` and `symbol` of a ROW stand for. The first of each is none."""
    frames_are_offsets: bool
    """In a call graph, perf 6.1 prints offsets in the file, and perf 6.12 addresses. False if unsure."""
    binary: StrPath | None

    def by_mappings(self, pid: Integers, line: Integers, address: Integers) -> Located:
        """Text may lack forks, or be out of order, so other processes' mappings are tried too."""
        found = self.spaces.locate(pid, line, address)
        rows = np.flatnonzero((found.module == NoFile.UNMAPPED) & (pid != ANY_PROCESS))
        again = self.spaces.locate(np.full(len(rows), ANY_PROCESS), line[rows], address[rows])
        found.module[rows], found.offset[rows], found.is_moved[rows] = again
        return found

    def locate(self, samples: np.ndarray) -> Located:
        """`samples` are of ROW."""
        found = self.by_mappings(samples["pid"], samples["line"], self._addresses(samples))
        if self.frames_are_offsets:
            is_offset = (samples["is_frame"] > 0) & (samples["address"] < LARGEST_OFFSET)
            found.module[is_offset & ~found.is_moved & (found.module > 0)] = NoFile.UNMAPPED
        build_ids = {each.path: each.build_id for each in self.spaces.loaded}
        for number in np.unique(samples["file"]).tolist():
            if path := self.files[number].removesuffix(" (deleted)"):
                rows = np.flatnonzero((samples["file"] == number) & (found.module != NoFile.KERNEL))
                self._in_file(path, build_ids.get(path, ""), samples, rows, found)
        # A frame of inlined code names no file, nor does any line without the field dso.
        for path in (*sorted({*build_ids, *self.files}), str(self.binary or "")):
            rows = np.flatnonzero((samples["file"] == 0) & (samples["symbol"] > 0))
            if len(rows := rows[np.isin(found.module[rows], _UNPLACED)]) and _is_readable(path):
                offsets = self._offsets(path, samples[rows], is_sure=False)
                rows, offsets = rows[offsets >= 0], offsets[offsets >= 0]
                path = str(Path(path).absolute())
                found.module[rows] = self.spaces.number(path, build_ids.get(path, ""))
                found.offset[rows] = offsets
        return found

    def _addresses(self, samples: np.ndarray) -> Integers:
        """A frame's offset in a memfd or the like says nothing, so it is turned back into an address."""
        addresses: Integers = samples["address"].copy()
        numbers = {path: number for number, path in enumerate(self.files)}
        is_own = np.zeros(len(samples), bool)
        for mapped in self.spaces.mappings if samples["is_frame"].any() else ():
            if mapped.path in numbers and may_be_copy(mapped) and mapped.offset < LARGEST_OFFSET:
                into = samples["address"] - mapped.offset
                is_held = (samples["file"] == numbers[mapped.path]) & (into >= 0) & (into < mapped.size_bytes)
                is_held &= (samples["is_frame"] > 0) & ((samples["pid"] == mapped.pid) | ~is_own)
                addresses[is_held] = mapped.start + into[is_held]
                is_own |= is_held & (samples["pid"] == mapped.pid)
        return addresses

    def _in_file(self, path: str, build_id: str, samples: np.ndarray, rows: Integers, found: Located) -> None:
        """Places the samples whose lines name another file than the mappings do."""
        if cause := no_file(path, build_id):
            unplaced = rows[np.isin(found.module[rows], _UNPLACED)]
            found.module[unplaced] = NoFile.ANONYMOUS if cause is NoFile.GENERATED else cause
            return
        agreeing = [number for each, number in self.spaces.numbers.items() if each.path == path]
        rows = rows[~found.is_moved[rows]]
        is_frame = (samples["is_frame"][rows] > 0) & (samples["address"][rows] < LARGEST_OFFSET)
        is_open = ~np.isin(found.module[rows], agreeing)
        if not is_open.any():
            return
        address, offsets = samples["address"][rows], found.offset[rows]
        is_offset = self.frames_are_offsets
        if (asked := is_open & ~(is_frame & is_offset)).any():
            offsets[asked] = self._offsets(path, samples[rows[asked]], is_sure=True)
            is_offset = is_offset or bool((offsets[is_frame] < 0).any() or agreeing)
        if is_offset:
            offsets[is_frame] = address[is_frame]
        found.module[rows[is_open]] = self.spaces.number(path, build_id)
        found.module[rows[offsets < 0]] = NoFile.UNKNOWN_BASE
        found.offset[rows] = offsets.clip(0)

    def _offsets(self, path: str, samples: np.ndarray, *, is_sure: bool) -> Integers:
        is_given = self.binary and (Path(self.binary).name == Path(path).name or not _is_readable(path))
        with suppress(RunshapeError):
            program = Program(ElfFile(self.binary if self.binary and is_given else path))
            return offsets_by_symbols(
                program, self.symbols, samples["symbol"], samples["address"], is_sure=is_sure
            )
        return np.full(len(samples), -1)


def _is_readable(path: str) -> bool:
    return os.access(path, os.R_OK)
