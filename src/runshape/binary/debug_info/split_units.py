"""Finds the halves of units that -gsplit-dwarf left in .dwo files, or that dwp packed into one file."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.binary.debug_info.libdw import Sections
from runshape.binary.elf import ElfFile

_SECTIONS = ("info", "abbrev", "str", "str_offsets", "rnglists")
_INDEX_COLUMNS = {1: "info", 3: "abbrev", 6: "str_offsets"}
_RANGES_COLUMN = 8
"""From version 5 of the index."""


class SplitFiles:
    """`binaries` are the program and its separate debug file, beside either of which a .dwp may lie."""

    def __init__(self, *binaries: ElfFile) -> None:
        paths = (path for each in binaries for path in (each.path, each.path.resolve()))
        self._paths = list(dict.fromkeys(paths))

    def candidates(self, unit_id: int, name: str, folder: str) -> Iterator[tuple[ElfFile, Sections]]:
        """Files that may hold the unit, with their sections. `folder` is where it was compiled."""
        for package in self._packages:
            if sections := package.sections_of(unit_id):
                yield package.file, sections
        beside = [path.parent / each for path in self._paths for each in (name, Path(name).name)]
        for file in _readable([Path(folder, name), *beside]):
            yield file, _sections(file)

    @cached_property
    def _packages(self) -> list["_Package"]:
        names = [f"{path}.dwp" for path in self._paths]
        names += [f"{str(path).removesuffix('.debug')}.dwp" for path in self._paths]
        return [_Package(file) for file in _readable(list(map(Path, names)))]


def _readable(paths: list[Path]) -> Iterator[ElfFile]:
    for path in dict.fromkeys(paths):
        file = None
        with suppress(RunshapeError):
            file = ElfFile(path)
        if file and file.has(".debug_info.dwo"):
            yield file


def _sections(file: ElfFile) -> dict[str, memoryview]:
    return {name: memoryview(file.section(f".debug_{name}.dwo")) for name in _SECTIONS}


class _Package:
    """A .dwp file. Its index gives each unit's share of every section but the strings."""

    def __init__(self, file: ElfFile) -> None:
        self.file, self._whole = file, _sections(file)
        with file.reading():
            words = np.frombuffer(file.section(".debug_cu_index"), "<u4")
            version, columns, units, slots = words[:4].tolist()
            ids, rows, kinds, table = np.split(words[4:], [2 * slots, 3 * slots, 3 * slots + columns])
            self._offsets, self._sizes = table[: 2 * units * columns].reshape(2, units, columns)
            self._rows = dict(zip(ids.view("<i8").tolist(), rows.tolist(), strict=True))
        names = _INDEX_COLUMNS | ({_RANGES_COLUMN: "rnglists"} if version >= 5 else {})
        self._columns = {names[kind]: column for column, kind in enumerate(kinds.tolist()) if kind in names}

    def sections_of(self, unit_id: int) -> Sections:
        if not (row := self._rows.get(unit_id)):
            return {}
        sections = dict(self._whole)
        with self.file.reading():
            for name, column in self._columns.items():
                start, size_bytes = int(self._offsets[row - 1, column]), int(self._sizes[row - 1, column])
                sections[name] = sections[name][start : start + size_bytes]
        return sections
