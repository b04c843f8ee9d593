"""Has native/dwarf find the unit, the line and the scopes of addresses."""

import ctypes
import os
import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.binary.debug_info.libdw import Die, Section, Sections, damaged, library, opened
from runshape.binary.debug_info.split_units import SplitFiles
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import SourceLines
from runshape.binary.program import by_build_id

Rows = NDArray[Any]


def _layout(*names: str) -> list[Any]:
    return [(name, np.int64, (4,) if name in ("entry", "declaration") else ()) for name in names]


_UNIT = _layout(
    *("entry", "version", "split_id", "addresses_offset", "ranges_offset", "folder", "split_name", "producer")
)
_PLACE = _layout(
    "address",
    "unit",
    "scope",
    "line",
    "discriminator",
    "row_address",
    "opening_line",
    "ends_prologue",
    "sequence_line",
    "file",
)
_SCOPE = _layout(
    *("unit", "parent", "call_line", "call_discriminator", "is_part", "line", "entry_address"),
    *("linkage_name", "name", "file", "declaration"),
)
_SECTIONS = (
    "info",
    "types",
    "abbrev",
    "str",
    "line_str",
    "str_offsets",
    "addr",
    "ranges",
    "rnglists",
    "line",
)
_RANGES_PADDING = 16
"""libdw cannot be told to start a list of ranges at offset 0."""


class Located(NamedTuple):
    """As in native/dwarf/search.h."""

    places: Rows
    """One for each address."""
    scopes: Rows
    units: Rows
    missing_files: tuple[str, ...]
    """The .dwo files that were needed, and are gone or from another build."""


@contextmanager
def located(debug: ElfFile, addresses: Integers, binary: ElfFile | None = None) -> Iterator[Located]:
    """What it points to lasts as long as the context. `binary` is the program, if `debug` is apart."""
    distinct, place_of_address = np.unique(addresses, return_inverse=True)
    with ExitStack() as stack:
        search = _Search(debug, distinct, SplitFiles(binary or debug, debug), stack)
        if debug.has(".debug_info"):
            search.run()
        units = np.concatenate([np.zeros(0, _UNIT), *search.units])
        scopes = search.scopes[: search.scope_count]
        yield Located(search.places[place_of_address], scopes, units, tuple(search.missing_files))


def lines_of(found: Located) -> SourceLines:
    places, scopes = found.places, found.scopes
    names = strings(np.where(scopes["linkage_name"], scopes["linkage_name"], scopes["name"]))
    return SourceLines(
        line=places["line"],
        discriminator=places["discriminator"],
        scope=places["scope"],
        scope_parent=scopes["parent"],
        scope_call_line=scopes["call_line"],
        scope_call_discriminator=scopes["call_discriminator"],
        scope_line=scopes["line"],
        scope_name=tuple(name.decode(errors="replace") for name in names),
        scope_has_linkage_name=scopes["linkage_name"] != 0,
    )


def strings(pointers: Integers) -> list[bytes]:
    found = {each: ctypes.string_at(each) if each else b"" for each in np.unique(pointers).tolist()}
    return [found[each] for each in pointers.tolist()]


def roots(parents: Integers) -> Integers:
    """Each scope's outermost, and a last -1 for instructions without one."""
    root = np.where(parents < 0, np.arange(len(parents)), parents)
    while not np.array_equal(root, root[root]):
        root = root[root]
    return np.append(root, -1)


class _Search:
    def __init__(self, debug: ElfFile, addresses: Integers, split: SplitFiles, stack: ExitStack) -> None:
        self._debug, self._split_files, self._stack = debug, split, stack
        self.places = np.zeros(len(addresses), _PLACE)
        self.places["address"], self.places["unit"], self.places["scope"] = addresses, -1, -1
        self.scopes, self.scope_count = np.zeros(1024, _SCOPE), 0
        self.units: list[Rows] = []
        self.missing_files: list[str] = []

    def run(self) -> None:
        handle = self._open(self._debug, self._sections)
        if shared := _shared_file(self._debug):
            library().dwarf_setalt(handle, self._open(shared, _unpacked(shared)))
        cursor, places = ctypes.byref(ctypes.c_void_p()), (self.places.ctypes.data, len(self.places))
        while True:
            unit = np.zeros(1, _UNIT)
            if not self._checked(library().rs_dwarf_next_unit(handle, cursor, *places, unit.ctypes.data)):
                return
            self._locate(unit, *(self._other_half(unit) if unit["split_name"][0] else (None, None)))
            self.units.append(unit)

    def _open(self, file: ElfFile, sections: Sections) -> int:
        return self._stack.enter_context(opened(file, {**sections, "line": _without_rows(sections["line"])}))

    def _locate(self, unit: Rows, split_entry: Any, split_ranges: Any) -> None:
        lines = ctypes.byref(Section.of(self._sections["line"]))
        described = (unit.ctypes.data, len(self.units), lines, split_entry, split_ranges)
        while True:
            places = (self.places.ctypes.data, len(self.places))
            scopes = (self.scopes.ctypes.data, self.scope_count, len(self.scopes))
            count = self._checked(library().rs_dwarf_locate(*described, *places, *scopes))
            if count <= len(self.scopes):
                self.scope_count = count
                return
            self.scopes = np.concatenate((self.scopes, np.zeros(count, _SCOPE)))

    def _other_half(self, unit: Rows) -> tuple[Any, Any]:
        """Its first entry and its ranges, or None twice."""
        name, folder = (os.fsdecode(strings(unit[field])[0]) for field in ("split_name", "folder"))
        addresses = memoryview(self._sections["addr"])[int(unit["addresses_offset"][0]) :]
        for file, own in self._split_files.candidates(int(unit["split_id"][0]), name, folder):
            sections, is_old = {**own, "addr": addresses}, unit["version"][0] < 5
            if is_old:
                sections["ranges"] = self._padded_ranges
            handle, entry = self._stack.enter_context(opened(file, sections)), Die()
            if library().rs_dwarf_find_split(handle, unit.ctypes.data, entry):
                unit["ranges_offset"] += _RANGES_PADDING if is_old else 0
                return entry, ctypes.byref(Section.of(sections["ranges" if is_old else "rnglists"]))
        self.missing_files.append(str(Path(folder, name)))
        return None, None

    def _checked(self, status: int) -> int:
        if status < 0:
            raise damaged(self._debug)
        return status

    @cached_property
    def _sections(self) -> Sections:
        return _unpacked(self._debug)

    @cached_property
    def _padded_ranges(self) -> bytes:
        return bytes(_RANGES_PADDING) + self._sections["ranges"]


def _without_rows(line_tables: bytes | memoryview) -> memoryview:
    """libdw is asked only for files. It would sort the rows too, and refuse discriminators over 24 bits."""
    tables, start = bytearray(line_tables), 0
    with suppress(struct.error, OverflowError):
        while True:
            is_wide = tables[start : start + 4] == b"\xff" * 4
            offset, start = struct.Struct("<Q" if is_wide else "<I"), start + 4 * is_wide
            (length,), (version,) = (
                offset.unpack_from(tables, start),
                struct.unpack_from("<H", tables, start + offset.size),
            )
            before_header = 4 if version >= 5 else 2
            (header_bytes,) = offset.unpack_from(tables, start + offset.size + before_header)
            offset.pack_into(tables, start, min(length, before_header + offset.size + header_bytes))
            start += offset.size + length
    return memoryview(tables)


def _unpacked(file: ElfFile) -> Sections:
    with ThreadPoolExecutor() as pool:  # Distributions compress their debug files.
        return dict(zip(_SECTIONS, pool.map(file.section, [f".debug_{n}" for n in _SECTIONS]), strict=True))


def _shared_file(debug: ElfFile) -> ElfFile | None:
    """The file into which dwz moved names and declarations that several binaries share."""
    name, _, build_id = bytes(debug.section(".gnu_debugaltlink")).partition(b"\0")
    if not name:
        return None
    named = debug.path.resolve().parent / name.decode(errors="surrogateescape")
    # A package that was unpacked anywhere keeps it beside its .build-id folder.
    unpacked = [folder / ".dwz" / named.parent.name / named.name for folder in debug.path.resolve().parents]
    for path in (named, by_build_id(build_id.hex()), *unpacked):
        with suppress(RunshapeError):
            if (shared := ElfFile(path)).build_id == build_id.hex():
                return shared
    raise RunshapeError(
        f"Part of the debug information of {debug.path} is in {named}. Install or copy that too."
    )
