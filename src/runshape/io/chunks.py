"""The append-only container of captured files: a magic number, a version, then checksummed chunks."""

import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from runshape.base.errors import RunshapeError

MAX_CHUNK_BYTES = 1 << 29

_FILE_HEADER = struct.Struct("<8sI")
_CHUNK_HEADER = struct.Struct("<4sIII")


@dataclass(frozen=True)
class FileKind:
    name: str
    magic: bytes
    version: int
    """The newest that can be read, and the one that is written."""

    def header(self) -> bytes:
        return _FILE_HEADER.pack(self.magic, self.version)


@dataclass(frozen=True)
class Chunk:
    tag: bytes
    offset: int
    """Of the payload, in its file."""
    payload: bytes


def encode_chunk(tag: bytes, payload: bytes) -> bytes:
    fields = struct.pack("<4sII", tag, len(payload), zlib.crc32(payload))
    return fields + struct.pack("<I", zlib.crc32(fields)) + payload


class ChunkReader:
    """Yields a file's whole chunks, up to its end or its first fault. A later pass goes on from there."""

    def __init__(self, path: Path, kind: FileKind) -> None:
        self.path = path
        self.kind = kind
        self.version = kind.version
        self.is_cut = False
        self.damage: str | None = None
        """Names the damaged chunk at which reading stopped."""
        self._number = 0
        self._offset = 0
        self._next_offset = _FILE_HEADER.size

    def __iter__(self) -> Iterator[Chunk]:
        try:
            with self.path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                self._check_header(file.read(_FILE_HEADER.size))
                file.seek(self._next_offset)
                while (start := self._next_offset) < size:
                    self._number, self._offset = self._number + 1, start
                    if len(header := file.read(_CHUNK_HEADER.size)) < _CHUNK_HEADER.size:
                        self.is_cut = True
                        return
                    tag, length, payload_crc, header_crc = _CHUNK_HEADER.unpack(header)
                    if zlib.crc32(header[:-4]) != header_crc or length > MAX_CHUNK_BYTES:
                        self.mark_damaged("its header")
                        return
                    if len(payload := file.read(length)) < length:
                        self.is_cut = True
                        return
                    if zlib.crc32(payload) != payload_crc:
                        self.mark_damaged(f"{tag.decode('ascii', 'replace').strip()}, wrong checksum")
                        return
                    self._next_offset = file.tell()
                    yield Chunk(tag, start + _CHUNK_HEADER.size, payload)
        except OSError as error:
            raise RunshapeError(f"Cannot read {self.path}: {error.strerror}. Check the path.") from error

    def mark_damaged(self, cause: str) -> None:
        """Blame the chunk that was read last."""
        self.damage = f"{self.path}: chunk {self._number}, at byte {self._offset:,}, is damaged ({cause})"

    def _check_header(self, header: bytes) -> None:
        if not self.kind.magic.startswith(header[: len(self.kind.magic)]):
            raise RunshapeError(f"{self.path} is not {self.kind.name}, or its first bytes are damaged.")
        if len(header) < _FILE_HEADER.size:
            self.is_cut = True
            return
        self.version = _FILE_HEADER.unpack(header)[1]
        if self.version > self.kind.version:
            raise RunshapeError(
                f"{self.path} has format version {self.version}, and this Runshape reads up to "
                f"{self.kind.version}. Upgrade Runshape."
            )


class Fields:
    """Takes unsigned LEB128 numbers and sized strings from a payload. Raises ValueError past its end."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self.position = 0

    def number(self) -> int:
        value = 0
        for place, byte in enumerate(self._payload[self.position : self.position + 10]):
            value |= (byte & 0x7F) << 7 * place
            if byte < 0x80 and value < 1 << 64:
                self.position += place + 1
                return value
        raise ValueError("a number is cut short")

    def raw(self) -> bytes:
        size = self.number()
        self.position += size
        if self.position > len(self._payload):
            raise ValueError("a string is cut short")
        return self._payload[self.position - size : self.position]

    def text(self) -> str:
        return self.raw().decode(errors="surrogateescape")
