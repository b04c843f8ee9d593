"""Opens DWARF with elfutils' libdw, and reads single entries of its trees."""

import ctypes
import functools
import struct
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.base.native import find_native
from runshape.binary.elf import ElfFile

Sections = Mapping[str, bytes | memoryview]
"""By what follows `.debug_` in their names."""
Die = ctypes.c_int64 * 4
"""libdw's Dwarf_Die. The first field is the entry's address in memory."""
_Attribute = ctypes.c_int64 * 3
_STRINGS, _PROGRAM_BITS = 3, 1


class Section(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("size_bytes", ctypes.c_uint64))

    @staticmethod
    def of(data: bytes | memoryview) -> "Section":
        """It points into `data`, which must outlive it."""
        return Section(np.frombuffer(data, np.uint8).ctypes.data, len(data))


@functools.cache
def library() -> ctypes.CDLL:
    """native/dwarf, through which libdw's own functions are found too."""
    if not (path := find_native("librunshape_dwarf.so")):
        raise RunshapeError(
            "Source lines need libdw, and Runshape was built without it. "
            "Run `sudo apt install pkg-config libdw-dev`, then install Runshape again."
        )
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as error:
        raise RunshapeError(f"Source lines need libdw ({error}). Run: sudo apt install libdw1") from error
    types: dict[str, Any] = {"p": ctypes.c_void_p, "n": ctypes.c_int64, "i": ctypes.c_int}
    types |= {"b": ctypes.c_bool, "s": ctypes.c_char_p, "-": None}
    signatures = {  # the result, then the arguments
        "rs_dwarf_open": "ppnpn",
        "rs_dwarf_close": "-p",
        "rs_dwarf_next_unit": "npppnp",
        "rs_dwarf_find_split": "bppp",
        "rs_dwarf_locate": "npnppppnpnn",
        "dwarf_setalt": "-pp",
        "dwarf_tag": "ip",
        "dwarf_child": "ipp",
        "dwarf_siblingof": "ipp",
        "dwarf_diecu": "ppppp",
        "dwarf_attr": "ppip",
        "dwarf_attr_integrate": "ppip",
        "dwarf_formref_die": "ppp",
        "dwarf_formstring": "sp",
        "dwarf_formudata": "ipp",
    }
    for name, letters in signatures.items():
        function = getattr(loaded, name)
        function.restype, *function.argtypes = (types[letter] for letter in letters)
    return loaded


def damaged(file: ElfFile) -> RunshapeError:
    return RunshapeError(f"The debug information of {file.path} is damaged. Copy or build it again.")


@contextmanager
def opened(file: ElfFile, sections: Sections) -> Iterator[int]:
    """libdw's handle for these sections of `file`."""
    image = np.frombuffer(_image([f".debug_{name}" for name in sections]), np.uint8).copy()
    contents = (Section * len(sections))(*map(Section.of, sections.values()))
    if not (handle := library().rs_dwarf_open(image.ctypes.data, len(image), contents, len(contents))):
        raise damaged(file)
    try:
        yield handle
    finally:
        library().rs_dwarf_close(handle)


def _image(names: list[str]) -> bytes:
    """An ELF file with empty sections of these names."""
    count, strings = len(names) + 2, "\0".join(["", *names, ""]).encode()

    def section(name: int, kind: int, size_bytes: int) -> bytes:
        return struct.pack("<II16xQQ8xQ8x", name, kind, 64 + 64 * count, size_bytes, 1)

    header = b"\x7fELF\2\1\1" + struct.pack("<9xH2xI16xQ4xH4xHHH", 2, 1, 64, 64, 64, count, count - 1)
    named = [section(strings.index(f"{name}\0".encode()), _PROGRAM_BITS, 0) for name in names]
    return b"".join((header, bytes(64), *named, section(0, _STRINGS, len(strings)), strings))


class At(IntEnum):
    NAME = 0x03
    LANGUAGE = 0x13
    CONSTANT = 0x1C
    ORIGIN = 0x31
    ARTIFICIAL = 0x34
    COLUMN = 0x39
    LINE = 0x3B
    EXTERNAL = 0x3F
    SPECIFICATION = 0x47
    TYPE = 0x49
    LINKAGE_NAME = 0x6E
    LVALUE_ONLY = 0x77
    RVALUE_ONLY = 0x78


class Entry:
    """One entry of a unit's tree. Those of an open file share `children`, which has what was listed."""

    def __init__(self, die: Any, children: dict[int, list["Entry"]]) -> None:
        self._die, self._children = die, children
        self.key: int = die[0]
        self.tag: int = library().dwarf_tag(die)

    def has(self, name: At) -> bool:
        return bool(library().dwarf_attr_integrate(self._die, name, _Attribute()))

    def text(self, name: At) -> str:
        found = library().dwarf_attr_integrate(self._die, name, attribute := _Attribute())
        return ((found and library().dwarf_formstring(attribute)) or b"").decode(errors="replace")

    def number(self, name: At) -> int | None:
        found = library().dwarf_attr_integrate(self._die, name, attribute := _Attribute())
        value = ctypes.c_int64()
        return (
            value.value if found and not library().dwarf_formudata(attribute, ctypes.byref(value)) else None
        )

    def link(self, name: At) -> "Entry | None":
        search = library().dwarf_attr_integrate if name is At.TYPE else library().dwarf_attr
        found, die = search(self._die, name, attribute := _Attribute()), Die()
        return Entry(die, self._children) if found and library().dwarf_formref_die(attribute, die) else None

    def children(self) -> list["Entry"]:
        if self.key not in self._children:
            found = self._children[self.key] = []
            status = library().dwarf_child(self._die, die := Die())
            while not status:
                found.append(Entry(die, self._children))
                status = library().dwarf_siblingof(found[-1]._die, die := Die())
        return self._children[self.key]

    def unit(self) -> "Entry":
        library().dwarf_diecu(self._die, die := Die(), None, None)
        return Entry(die, self._children)

    def ancestors(self) -> list["Entry"]:
        """The outermost first, without the unit's own entry."""
        path = [self.unit()]
        while path[-1].key != self.key:
            children = path[-1].children()
            if not (after := bisect_right(children, self.key, key=lambda each: each.key)):
                return []
            path.append(children[after - 1])
        return path[1:-1]
