"""The source lines and inlined calls of addresses, which native/dwarf asks of elfutils' libdw."""

import ctypes
import functools
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.native import find_native
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import SourceLines
from runshape.binary.program import by_build_id

_SECTIONS = [
    f".debug_{name}"
    for name in ("info", "abbrev", "str", "line_str", "str_offsets", "addr", "ranges", "rnglists", "line")
]
_PLACE_FIELDS = ("address", "line", "discriminator", "scope", "folder", "file")
_SCOPE_FIELDS = ("parent", "call_line", "call_discriminator", "line", "linkage_name", "name")
_Rows = NDArray[Any]


class _Section(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("data", ctypes.c_void_p), ("size_bytes", ctypes.c_uint64))


def source_lines(debug: ElfFile, addresses: Integers) -> SourceLines:
    """Of link-time addresses. Those without debug information have line 0 and scope -1."""
    with _located(debug, addresses) as (places, scopes):
        names = _strings(np.where(scopes["linkage_name"], scopes["linkage_name"], scopes["name"]))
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


def files_and_lines(debug: ElfFile, addresses: Integers) -> list[tuple[str, int]]:
    """Of link-time addresses: the innermost, where code was inlined; ("", 0) where none is known."""
    with _located(debug, addresses) as (places, _):
        folders, files = _strings(places["folder"]), _strings(places["file"])
    rows = zip(folders, files, places["line"].tolist(), strict=True)
    return [(_full_name(folder, file), line) if line else ("", 0) for folder, file, line in rows]


def _full_name(folder: bytes, file: bytes) -> str:
    """libdw puts the compilation folder before the files in it, but not before other relative names."""
    # A second "./" is harmless, and binutils and LLVM print it too.
    has_folder = not folder or (folder != b"." and file.startswith(folder + b"/"))
    return os.fsdecode(file if has_folder or file.startswith(b"/") else folder + b"/" + file)


@contextmanager
def _located(debug: ElfFile, addresses: Integers) -> Iterator[tuple[_Rows, _Rows]]:
    """Each address's place, and the scopes. They point to strings that last as long as the context."""
    distinct, place_of_address = np.unique(addresses, return_inverse=True)
    places = _rows(len(distinct), _PLACE_FIELDS)
    places["address"], places["scope"] = distinct, -1
    if not debug.has(".debug_info"):
        yield places[place_of_address], _rows(0, _SCOPE_FIELDS)
        return

    with ExitStack() as stack:
        own = stack.enter_context(_opened(debug))
        shared_file = _shared_file(debug)
        shared = stack.enter_context(_opened(shared_file)) if shared_file else None

        def locate(scopes: _Rows) -> int:
            arrays = (places.ctypes.data, len(places), scopes.ctypes.data, len(scopes))
            if (count := int(_library().rs_dwarf_locate(own, shared, *arrays))) < 0:
                raise _damaged(debug)
            return count

        scopes = _rows(len(places), _SCOPE_FIELDS)
        if (scope_count := locate(scopes)) > len(scopes):
            locate(scopes := _rows(scope_count, _SCOPE_FIELDS))
        yield places[place_of_address], scopes[:scope_count]


@contextmanager
def _opened(file: ElfFile) -> Iterator[int]:
    """libdw's handle."""
    with ThreadPoolExecutor() as pool:  # Distributions compress their debug files.
        contents = [np.frombuffer(data, np.uint8) for data in pool.map(file.section, _SECTIONS)]
    sections = (_Section * len(_SECTIONS))()
    for index, (name, data) in enumerate(zip(_SECTIONS, contents, strict=True)):
        sections[index] = _Section(name.encode(), data.ctypes.data, len(data))
    with file.path.open("rb") as stream:
        if not (handle := _library().rs_dwarf_open(stream.fileno(), sections, len(sections))):
            raise _damaged(file)
        try:
            yield handle
        finally:
            _library().rs_dwarf_close(handle)


@functools.cache
def _library() -> ctypes.CDLL:
    if not (path := find_native("librunshape_dwarf.so")):
        raise RunshapeError(
            "Source lines need libdw, and Runshape was built without it. "
            "Run `sudo apt install pkg-config libdw-dev`, then install Runshape again."
        )
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise RunshapeError(f"Source lines need libdw ({error}). Run: sudo apt install libdw1") from error
    pointer, number = ctypes.c_void_p, ctypes.c_int64
    library.rs_dwarf_open.argtypes = [ctypes.c_int, pointer, number]
    library.rs_dwarf_open.restype = pointer
    library.rs_dwarf_close.argtypes = [pointer]
    library.rs_dwarf_locate.argtypes = [pointer, pointer, pointer, number, pointer, number]
    library.rs_dwarf_locate.restype = number
    return library


def _rows(count: int, fields: tuple[str, ...]) -> _Rows:
    return np.zeros(count, [(name, np.int64) for name in fields])


def _strings(pointers: Integers) -> list[bytes]:
    found = {each: ctypes.string_at(each) if each else b"" for each in np.unique(pointers).tolist()}
    return [found[each] for each in pointers.tolist()]


def _damaged(file: ElfFile) -> RunshapeError:
    return RunshapeError(f"The debug information of {file.path} is damaged. Copy or build it again.")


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
