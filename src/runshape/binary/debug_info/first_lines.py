"""The lines on which functions are declared, where the debug information leaves them out."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from runshape.base.arrays import Flags
from runshape.binary.debug_info.located import Located, roots, strings
from runshape.binary.machine_code import MachineCode

_RUST_FUNCTION = re.compile(rb'[ \t]*(?:(?:pub(?:\([^)]*\))?|const|unsafe|extern|"\w+") +)*fn +(\w+)')
_MOST_SOURCE_BYTES = 1 << 26


def with_rust_functions(found: Located, code: MachineCode, is_rust: Flags) -> Located:
    """Adds their scopes: rustc's line tables describe no function that inlines nothing."""
    places, function = found.places, code.graphs.function[code.block]
    first = places[code.instruction_offsets[code.graphs.entries]]
    absent = np.flatnonzero(is_rust & (first["scope"] < 0))
    added = np.zeros(len(absent), found.scopes.dtype)
    added["parent"], added["unit"] = -1, first["unit"][absent]
    is_adopted = np.isin(function, absent) & (places["scope"] < 0)
    places["scope"][is_adopted] = len(found.scopes) + np.searchsorted(absent, function[is_adopted])
    return found._replace(scopes=np.concatenate((found.scopes, added)))


def first_lines(found: Located, code: MachineCode, compilers: list[str]) -> dict[int, int]:
    """By scope: for rustc's line tables, Go before 1.20 and GCC's OpenMP regions.

    Their prologues have that line. clang's have the line of the brace, which may be a later one.
    """
    bounds = code.instruction_offsets[np.append(code.graphs.entries, code.graphs.size)].tolist()
    outermost = roots(found.scopes["parent"])[found.places["scope"][bounds[:-1]]].tolist()
    lines, source = {}, cache(_source_lines)
    for function, scope in enumerate(outermost):
        if scope < 0 or found.scopes["line"][scope] or compilers[function] not in ("rustc", "Go", "GCC"):
            continue
        places = found.places[bounds[function] : bounds[function + 1]]
        if compilers[function] != "rustc" or not places["ends_prologue"][0]:
            lines[scope] = int(places["opening_line"][0])
        elif len(own := places[(places["scope"] == scope) & (places["line"] > 0)][:1]):  # It has no prologue.
            (folder,), (file,) = strings(found.units["folder"][own["unit"]]), strings(own["file"])
            before = source(Path(os.fsdecode(folder), os.fsdecode(file)))[: int(own["line"][0])]
            lines[scope] = _rust_declaration(before, code.names[function])
    return lines


def _source_lines(path: Path) -> list[bytes]:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _MOST_SOURCE_BYTES:
            return path.read_bytes().split(b"\n")
    return []


def _rust_declaration(lines: list[bytes], symbol: str) -> int:
    """The last of these lines that declares the function, or 0."""
    for number in range(len(lines), 0, -1):
        if found := _RUST_FUNCTION.match(lines[number - 1]):
            is_closure = symbol.startswith("_RNC") or "$u7b$closure" in symbol
            if f"{len(found[1])}{found[1].decode()}" in symbol and not is_closure:
                return number
    return 0
