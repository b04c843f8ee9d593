"""The source lines and inlined calls of addresses, which native/kernels/dwarf_*.c reads."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.native import kernels
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import SourceLines
from runshape.binary.program import by_build_id

_SECTIONS = ("info", "abbrev", "str", "line_str", "str_offsets", "addr", "ranges", "rnglists", "line")
_SCOPE = np.dtype(
    [
        (name, np.int64)
        for name in ("parent", "call_line", "call_discriminator", "line", "linkage_name", "name")
    ]
)


def source_lines(debug: ElfFile, addresses: Integers) -> SourceLines:
    """Of distinct link-time addresses. Those without debug information have line 0 and scope -1."""
    locate = kernels().rs_dwarf_locate
    pointer, number = ctypes.c_void_p, ctypes.c_int64
    locate.argtypes, locate.restype = [pointer, pointer, number, pointer, pointer, pointer, number], number
    with ThreadPoolExecutor() as pool:  # Distributions compress their debug files.
        sections = [
            np.frombuffer(data, np.uint8)
            for file in (debug, _shared_file(debug))
            for data in pool.map(file.section if file else lambda _: b"", (f".debug_{n}" for n in _SECTIONS))
        ]
    own, shared = np.array([(each.ctypes.data, len(each)) for each in sections], np.uint64).reshape(2, -1)
    order = np.argsort(addresses, kind="stable")
    ascending, room = addresses[order], len(addresses) + 1
    while True:
        found, scopes = np.zeros((3, len(addresses)), np.int64), np.empty(room, _SCOPE)
        found[2] = -1
        places = (len(addresses), ascending.ctypes.data, found.ctypes.data)
        count = locate(own.ctypes.data, shared.ctypes.data, *places, scopes.ctypes.data, room)
        if count < 0:
            raise RunshapeError(f"The debug information of {debug.path} is damaged. Copy or build it again.")
        if count <= room:
            break
        room = count
    found[:, order], scopes = found.copy(), scopes[:count]
    pointers = np.where(scopes["linkage_name"], scopes["linkage_name"], scopes["name"]).tolist()
    names = {each: ctypes.string_at(each).decode(errors="replace") if each else "" for each in set(pointers)}
    return SourceLines(
        line=found[0],
        discriminator=found[1],
        scope=found[2],
        scope_parent=scopes["parent"],
        scope_call_line=scopes["call_line"],
        scope_call_discriminator=scopes["call_discriminator"],
        scope_line=scopes["line"],
        scope_name=tuple(names[each] for each in pointers),
        scope_has_linkage_name=scopes["linkage_name"] != 0,
    )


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
