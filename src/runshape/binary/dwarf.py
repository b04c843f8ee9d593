"""The source lines and inlined calls of addresses."""

import os

import numpy as np

from runshape.base.arrays import Integers
from runshape.binary.debug_info.located import lines_of, located, strings
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import SourceLines


def source_lines(debug: ElfFile, addresses: Integers) -> SourceLines:
    """Of link-time addresses. Those without debug information have line 0 and scope -1."""
    with located(debug, addresses) as found:
        return lines_of(found)


def files_and_lines(debug: ElfFile, addresses: Integers) -> list[tuple[str, int]]:
    """Of link-time addresses: the innermost, where code was inlined; ("", 0) where none is known."""
    with located(debug, addresses) as (places, _, units, _):
        folders, files = strings(np.append(units["folder"], 0)[places["unit"]]), strings(places["file"])
    rows = zip(folders, files, places["line"].tolist(), strict=True)
    return [(_full_name(folder, file), line) if line else ("", 0) for folder, file, line in rows]


def _full_name(folder: bytes, file: bytes) -> str:
    """libdw puts the compilation folder before the files in it, but not before other relative names."""
    # A second "./" is harmless, and binutils and LLVM print it too.
    has_folder = not folder or (folder != b"." and file.startswith(folder + b"/"))
    return os.fsdecode(file if has_folder or file.startswith(b"/") else folder + b"/" + file)
