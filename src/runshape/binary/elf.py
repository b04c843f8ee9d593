"""The sections, segments and build id of a 64-bit ELF file.

Tables are viewed as arrays: a large program has 100,000 symbols, which pyelftools takes seconds to list.
"""

import hashlib
import mmap
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.compression import FREE_BYTES, MAX_RATIO

if TYPE_CHECKING:
    from runshape.base.arrays import Integers

MAGIC = b"\x7fELF"
MAX_SECTION_BYTES = 1 << 32
CODE_DIGEST = "code:"
"""Starts the identity of a file that has no build id."""

_HEADER = struct.Struct("<16xH14xQQ6xHHHHH")
_MACHINES = {62: "x86_64", 183: "aarch64", 243: "riscv64"}
_FIXED_EXECUTABLE = 2
_LOAD, _NOTE, _NO_BITS = 1, 4, 8
_COMPRESSED = 0x800
_GNU_COMPRESSED = b"ZLIB\0\0"
_ZLIB = 1
_BUILD_ID_NOTE = 3


class Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    size_bytes: int


class Section(NamedTuple):
    kind: int
    flags: int
    address: int
    offset: int
    size_bytes: int


class ElfFile:
    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        try:
            if self.path.exists() and not self.path.is_file():
                raise RunshapeError(f"{path} is not a file. Name the program or library that was sampled.")
            with self.path.open("rb") as file:
                if file.read(4) != MAGIC:
                    raise RunshapeError(f"{path} is not an ELF file. Name the program or library itself.")
                self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise RunshapeError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        except ValueError as error:
            raise RunshapeError(f"Cannot read {path}: no file can have that name. Check the path.") from error
        with self.reading():
            kind, segments_at, sections_at, entry_bytes, count, *sizes = _HEADER.unpack_from(self.data)
            if not (architecture := architecture_of(self.data[:20])):
                raise RunshapeError(f"{path} is not an x86-64, arm64 or riscv64 program or library.")
            self.architecture = architecture
            self.is_fixed = kind == _FIXED_EXECUTABLE
            """Whether it is always loaded at its link-time addresses."""
            self.segments = [
                Segment(*struct.unpack_from("<IIQQ8xQ", self.data, segments_at + i * entry_bytes))
                for i in range(count)
            ]
            self._section_table = (sections_at, *sizes)
        self.code_segments = [each for each in self.segments if each.kind == _LOAD and each.flags & 1]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Blames the file for tables that point outside it."""
        try:
            yield
        except (struct.error, ValueError, IndexError, OverflowError, zlib.error) as error:
            raise RunshapeError(f"{self.path} is cut short or damaged. Copy or build it again.") from error

    @property
    def is_cut(self) -> bool:
        """Whether the file ends before the segments that are loaded do."""
        loaded = (each for each in self.segments if each.kind == _LOAD and each.size_bytes)
        return any(each.offset + each.size_bytes > len(self.data) for each in loaded)

    @cached_property
    def sections(self) -> dict[str, Section]:
        start, entry_bytes, count, names_row = self._section_table
        with self.reading():
            rows = [struct.unpack_from("<IIQQQQ", self.data, start + i * entry_bytes) for i in range(count)]
            *_, names_at, names_bytes = rows[names_row] if rows else (0, 0)
            names = self.data[names_at : names_at + names_bytes]
        # With -gz=zlib-gnu, and from older Go, a compressed .debug_info is called .zdebug_info.
        return {string_at(names, name).replace(".zdebug_", ".debug_"): Section(*rest) for name, *rest in rows}

    @cached_property
    def build_id(self) -> str:
        """In hexadecimal, or empty."""
        named = self.sections.get(".note.gnu.build-id")
        for place in [named] if named else [each for each in self.segments if each.kind == _NOTE]:
            notes = self.data[place.offset : place.offset + place.size_bytes]
            while len(notes) >= 16:
                name_size, size, kind = struct.unpack_from("<III", notes)
                start = 12 + (name_size + 3 & ~3)
                if kind == _BUILD_ID_NOTE and notes[12:16] == b"GNU\0":
                    return notes[start : start + size].hex()
                notes = notes[start + (size + 3 & ~3) :]
        return ""

    @cached_property
    def identity(self) -> str:
        """The build id, or else a digest of the code, which stripping leaves alone."""
        if self.build_id:
            return self.build_id
        digest = hashlib.sha256()
        for segment in self.code_segments:
            digest.update(self.data[max(segment.offset, 64) : segment.offset + segment.size_bytes])
        return CODE_DIGEST + digest.hexdigest()[:32]

    def has(self, name: str) -> bool:
        return name in self.sections and self.sections[name].kind != _NO_BITS

    def section(self, name: str) -> bytes | memoryview:
        """A section's bytes, decompressed. Empty if there is none."""
        if not self.has(name):
            return b""
        section = self.sections[name]
        stored = memoryview(self.data)[section.offset : section.offset + section.size_bytes]
        with self.reading():
            if len(stored) < section.size_bytes:
                raise ValueError
            if section.flags & _COMPRESSED:
                (method, size_bytes), packed = struct.unpack_from("<I4xQ", stored), stored[24:]
            elif name.startswith(".debug_") and stored[:6] == _GNU_COMPRESSED:
                method, size_bytes, packed = _ZLIB, int.from_bytes(stored[4:12]), stored[12:]
            else:
                return stored
            if size_bytes > (limit := min(MAX_SECTION_BYTES, FREE_BYTES + MAX_RATIO * len(stored))):
                raise RunshapeError(
                    f"{self.path}: {name} unpacks to more than its limit of {limit:,} bytes. "
                    "If it is the right file, run `objcopy --decompress-debug-sections` on it."
                )
            return _decompress(packed, method, size_bytes)

    def read(self, address: int, size_bytes: int) -> bytes:
        """Up to so many bytes from a link-time address."""
        for segment in self.segments:
            if segment.kind == _LOAD and 0 <= (into := address - segment.address) < segment.size_bytes:
                end = min(into + size_bytes, segment.size_bytes)
                return self.data[segment.offset + into : segment.offset + end]
        return b""

    def code_addresses(self, offsets: "Integers") -> "Integers":
        """The link-time address of code at each offset in the file, or -1.

        Only executable segments count: in a small file, and with lld, several segments share a page.
        """
        spans = [(each.offset, each.address, each.size_bytes) for each in self.code_segments]
        return self._moved(offsets, spans)

    def code_offsets(self, addresses: "Integers") -> "Integers":
        spans = [(each.address, each.offset, each.size_bytes) for each in self.code_segments]
        return self._moved(addresses, spans)

    def _moved(self, places: "Integers", spans: list[tuple[int, int, int]]) -> "Integers":
        moved = places.copy()  # Without importing numpy, which `record` does not need.
        moved.fill(-1)
        with self.reading():
            for start, new_start, size_bytes in spans:
                inside = (places >= start) & (places < start + size_bytes)
                moved[inside] = places[inside] + (new_start - start)
        return moved


def architecture_of(header: bytes) -> str | None:
    """From the first 20 bytes of an ELF file. None unless it is little-endian x86-64, arm64 or riscv64."""
    return _MACHINES.get(int.from_bytes(header[18:20], "little")) if header[4:6] == b"\2\1" else None


def string_at(table: bytes, start: int) -> str:
    return table[start : table.find(b"\0", start)].decode(errors="replace")


def _decompress(stored: memoryview, method: int, size_bytes: int) -> bytes:
    if not size_bytes:
        raise ValueError
    if method == _ZLIB:
        return zlib.decompressobj().decompress(stored, size_bytes)
    import zstandard

    try:
        return zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True).read(size_bytes)
    except zstandard.ZstdError as error:
        raise ValueError from error
