"""Opens an input, whether it is a file or a pipe, and plain or compressed."""

import bz2
import io
import lzma
import os
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property
from itertools import chain, tee
from pathlib import Path
from typing import Any, BinaryIO, cast

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress

MAX_RATIO = 200
FREE_BYTES = 16 << 20
"""What any stretch of a compressed input may unpack to beyond the ratio."""
# Short lines take far more memory and time than their bytes suggest.
MAX_LINES_PER_BYTE = 5
FREE_LINES = 1_000_000
_MAX_XZ_MEMORY_BYTES = 1 << 29
_CHUNK_BYTES = 1 << 18
HEAD_BYTES = 8192
_HELD_BYTES = 48 << 20
_MAGIC = {
    "gzip": rb"\x1f\x8b",
    "xz": rb"\xfd7zXZ\x00",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}


def input_name(path: StrPath) -> str:
    """What messages call this input."""
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


class Peekable(os.PathLike[str]):
    """A path whose first bytes have been seen. If it is a pipe, `open_stream` still gives all of it."""

    def __init__(self, path: StrPath, progress: Progress = no_progress) -> None:
        self._path = os.fspath(path)
        self.progress = progress
        self.unread: Iterator[bytes] | None = None

    def __fspath__(self) -> str:
        return self._path

    def __str__(self) -> str:
        return self._path

    @property
    def is_file(self) -> bool:
        """Whether it can be read again, unlike a pipe."""
        return self._path != "-" and Path(self._path).is_file()

    @cached_property
    def head(self) -> bytes:
        """Unpacked. The file's own reader decides how far it may unpack beyond them."""
        chunks: Iterator[bytes] = _stored_chunks(self, self.progress)
        if not self.is_file:
            chunks, self.unread = tee(chunks)
        pieces = _unpacked(chunks, input_name(self), free_bytes=None)
        return io.BufferedReader(_ChunkStream(pieces)).read(HEAD_BYTES)


@contextmanager
def open_stream(
    path: StrPath, progress: Progress = no_progress, free_bytes: int = FREE_BYTES
) -> Iterator[BinaryIO]:
    """The bytes of a file, a pipe or `-` (standard input), decompressed if they are gzip, xz, bzip2 or zstd.

    The stream cannot seek. Opening and reading raise RunshapeError. Progress is in bytes as stored.
    A reader that keeps nothing can afford more `free_bytes`.
    """
    with closing(_stored_chunks(path, progress)) as stored:
        chunks = path.unread if isinstance(path, Peekable) and path.unread else stored
        yield io.BufferedReader(_ChunkStream(_unpacked(chunks, input_name(path), free_bytes)))


def first_bytes(file: BinaryIO) -> bytes:
    """The start of a file from `open_stream`, which stays to be read."""
    return cast(io.BufferedReader, file).peek()


def read_bytes(path: StrPath, limit_bytes: int) -> bytes:
    """A small file, whole."""
    data = io.BytesIO()
    with open_stream(path) as file:
        while data.write(file.read(_CHUNK_BYTES)):
            if data.tell() > limit_bytes:
                raise RunshapeError(
                    f"{input_name(path)} is larger than the limit of {limit_bytes:,} bytes. "
                    "Is it the right file?"
                )
    return data.getvalue()


def _stored_chunks(path: StrPath, progress: Progress) -> Generator[bytes, None, None]:
    name = input_name(path)
    try:
        with nullcontext(sys.stdin.buffer) if os.fspath(path) == "-" else Path(path).open("rb") as file:
            done, total = 0, Path(name).stat().st_size if Path(name).is_file() else None
            while chunk := file.read(_CHUNK_BYTES):
                done += len(chunk)
                progress(f"Reading {Path(name).name}", done, total)
                yield chunk
    except IsADirectoryError as error:
        raise RunshapeError(f"Cannot read {name}: it is a folder. Name a file.") from error
    except OSError as error:
        fix = "Check its permissions." if isinstance(error, PermissionError) else "Check the path."
        raise RunshapeError(f"Cannot read {name}: {error.strerror}. {fix}") from error


def _unpacked(chunks: Iterator[bytes], name: str, free_bytes: int | None) -> Iterator[bytes]:
    """`free_bytes` is None for a look at the start, which unpacks only what is read."""
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    for kind, magic in _MAGIC.items():
        if re.match(magic, head):
            if free_bytes is None:
                return filter(None, _decompress(chunks, kind, name, _Allowance(name, sys.maxsize)))
            return _held_back(_decompress(chunks, kind, name, _Allowance(name, free_bytes)))
    return chunks


class _Allowance:
    """Refuses a decompression bomb. Nothing is saved up, so an ordinary start does not pay for one."""

    def __init__(self, name: str, free_bytes: int) -> None:
        self._name, self._free_bytes = name, free_bytes
        self._bytes, self._lines = free_bytes, FREE_LINES

    def earn(self, stored_bytes: int) -> None:
        self._bytes = min(self._bytes, self._free_bytes) + MAX_RATIO * stored_bytes
        self._lines = min(self._lines, FREE_LINES) + MAX_LINES_PER_BYTE * stored_bytes

    def spend(self, unpacked: bytes) -> bytes:
        self._bytes -= len(unpacked)
        self._lines -= unpacked.count(b"\n") or unpacked.count(b"\r")
        if self._bytes < 0 or self._lines < 0:
            limit = f"{MAX_RATIO} bytes" if self._bytes < 0 else f"{MAX_LINES_PER_BYTE} lines"
            raise RunshapeError(
                f"{self._name} unpacks to more than the limit of {limit} for each byte stored. "
                "If it is the right file, unpack it first."
            )
        return unpacked


def _held_back(pieces: Iterator[bytes | None]) -> Iterator[bytes]:
    """Unpacks a stored chunk, which None ends, before any of it is parsed. So a bomb is refused at once."""
    held: deque[bytes] = deque()
    size_bytes = 0
    for piece in pieces:
        if piece:
            held.append(piece)
            size_bytes += len(piece)
        while held and (piece is None or size_bytes > _HELD_BYTES):
            size_bytes -= len(held[0])
            yield held.popleft()


def _decompress(
    chunks: Iterator[bytes], kind: str, name: str, allowance: _Allowance
) -> Iterator[bytes | None]:
    """Every member in turn, with None after each chunk.

    The libraries' own file readers will not do: zstandard's accepts a cut file, and those of lzma and bz2
    stop without a word at a later member whose start is damaged.
    """
    start, errors = _codec(kind)
    # zstandard cannot limit its output, so it is given little input at a time: this makes 32 MiB at most.
    step = 1024 if kind == "zstd" else 1 << 14
    member = None
    for chunk in chunks:
        for first in range(0, len(chunk), step):
            data = chunk[first : first + step]
            allowance.earn(len(data))
            # Zeros may pad a member.
            while data := data if member else data.lstrip(b"\0"):
                member = member or start()
                try:
                    yield from map(allowance.spend, _feed(member, kind, data))
                except errors as error:
                    raise RunshapeError(
                        f"{name} holds damaged {kind} data ({error}). Copy or make it again."
                    ) from error
                data, member = (member.unused_data, None) if member.eof else (b"", member)
        yield None
    if member:
        raise RunshapeError(
            f"{name} is cut short: its {kind} data ends early. Copy it again, or let its writer finish."
        )


def _codec(kind: str) -> tuple[Callable[[], Any], type[Exception]]:
    """How to start on a member, and what damage raises."""
    if kind == "gzip":
        return lambda: zlib.decompressobj(wbits=31), zlib.error
    if kind == "xz":
        return lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ, _MAX_XZ_MEMORY_BYTES), lzma.LZMAError
    if kind == "bzip2":
        return bz2.BZ2Decompressor, OSError
    import zstandard

    return zstandard.ZstdDecompressor(max_window_size=1 << 31).decompressobj, zstandard.ZstdError


def _feed(member: Any, kind: str, data: bytes) -> Iterator[bytes]:
    if kind == "zstd":
        yield member.decompress(data)
        return
    while not member.eof and (output := member.decompress(data, _CHUNK_BYTES)):
        yield output
        data = member.unconsumed_tail if kind == "gzip" else b""


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count] = rest[:count]
        self._rest = rest[count:]
        return count
