"""Joins a description to the program in native/checkpoint, as an ELF file that any loader takes.

It has only two segments. The program maps the region's memory itself, since loaders refuse many segments, or
one where they keep a stack.
"""

import struct
from pathlib import Path

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.native import find_native
from runshape.binary.elf import ElfFile
from runshape.simulation.checkpoints.description import DESCRIPTION, RUNTIME_END, Description
from runshape.simulation.checkpoints.memory import PAGE_BYTES

_MARGIN_BYTES = 1 << 20
"""Mapped around the pages, for loads whose result is unused, which Valgrind drops."""
_TOOL_ADDRESSES = 0x5800_0000, 0x6000_0000
"""Kept free, so that Valgrind can run a checkpoint too."""

_HEADER = struct.Struct("<4s4B8xHHIQQQI6H")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_ENTRY_OFFSET = 24
_LOAD, _STACK, _READ_WRITE, _ALL_ACCESS = 1, 0x6474E551, 6, 7


class Runtime:
    def __init__(self) -> None:
        path = find_native("runshape-checkpoint")
        if path is None:
            raise RunshapeError(
                "The program for checkpoints is not built. Run `pip install .` in the source folder."
            )
        elf = ElfFile(path)
        (self._entry,) = struct.unpack_from("<Q", elf.data, _ENTRY_OFFSET)
        self._image = bytearray(RUNTIME_END - DESCRIPTION)
        for each in (each for each in elf.segments if each.kind == _LOAD):
            first = each.address - DESCRIPTION
            self._image[first : first + each.size_bytes] = elf.read(each.address, each.size_bytes)
        self._image = self._image.rstrip(b"\0")

    def write(self, description: Description, path: Path) -> None:
        """Only its owner may read the file, since it holds the program's memory."""
        address = _first_gap(description.mappings, len(description.encode(0)[1]))
        described, tables = description.encode(address)
        image = described + self._image[len(described) :]
        image += bytes(-len(image) % PAGE_BYTES)
        segments = (
            _segment(_ALL_ACCESS, PAGE_BYTES, DESCRIPTION, len(image), RUNTIME_END - DESCRIPTION),
            _segment(_READ_WRITE, PAGE_BYTES + len(image), address, len(tables), len(tables)),
            _SEGMENT.pack(_STACK, _READ_WRITE, 0, 0, 0, 0, 0, 16),
        )
        # A 64-bit, little-endian Linux executable for x86-64, without sections.
        sizes = _HEADER.size, _SEGMENT.size, len(segments), 0, 0, 0
        header = _HEADER.pack(b"\x7fELF", 2, 1, 1, 3, 2, 62, 1, self._entry, _HEADER.size, 0, 0, *sizes)
        path.touch(0o700)
        with path.open("wb") as file:
            file.writelines(((header + b"".join(segments)).ljust(PAGE_BYTES, b"\0"), image, tables))


def mappings_of(pages: Integers) -> Integers:
    """Rows of an address and a size that hold the sorted pages."""
    if pages[0] < RUNTIME_END:
        raise RunshapeError(f"the program has memory at {pages[0]:#x}, where a checkpoint has its own")
    is_apart = np.diff(pages) > 4 * _MARGIN_BYTES
    starts = np.maximum(pages[np.append(True, is_apart)] - _MARGIN_BYTES, RUNTIME_END)
    return np.column_stack((starts, pages[np.append(is_apart, True)] + _MARGIN_BYTES - starts))


def _first_gap(mappings: Integers, size_bytes: int) -> int:
    address = RUNTIME_END
    for start, end in sorted(
        [*((start, start + size) for start, size in mappings.tolist()), _TOOL_ADDRESSES]
    ):
        if address + size_bytes <= start:
            break
        address = max(address, end)
    return address


def _segment(access: int, offset: int, address: int, file_bytes: int, memory_bytes: int) -> bytes:
    """gem5 loads it at its physical address, so that is the same."""
    return _SEGMENT.pack(_LOAD, access, offset, address, address, file_bytes, memory_bytes, PAGE_BYTES)
