"""Opens an input, whether it is a file or a pipe, and plain or compressed."""

import bz2
import codecs
import io
import lzma
import os
import re
import stat
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.io.files import StrPath

MAX_RATIO = 200
FREE_BYTES = 16 << 20
"""What any stretch of a compressed input may unpack to beyond the ratio."""
# Short lines take far more memory and time than their bytes suggest.
MAX_LINES_PER_BYTE = 5
FREE_LINES = 1_000_000
_MAX_XZ_MEMORY_BYTES = 1 << 29
_CHUNK_BYTES = 1 << 18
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


@contextmanager
def open_input(
    path: StrPath, progress: Progress = no_progress, free_bytes: int | None = FREE_BYTES
) -> Iterator[BinaryIO]:
    """The bytes of a file, a pipe or `-` (standard input), decompressed if they are gzip, xz, bzip2 or zstd.

    The stream cannot seek. Opening and reading raise RunshapeError. Progress is in bytes as stored.
    A reader that keeps nothing can afford more `free_bytes`. None is for a look at the start.
    """
    name = input_name(path)
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if os.fspath(path) == "-" else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise _unreadable(name, error) from error
        chunks = _stored_chunks(file, name, progress)
        head = next(chunks, b"")
        chunks = chain([head], chunks)
        for kind, magic in _MAGIC.items():
            if re.match(magic, head):
                allowance = _Allowance(name, sys.maxsize if free_bytes is None else free_bytes)
                pieces = _decompress(chunks, kind, name, allowance)
                chunks = filter(None, pieces) if free_bytes is None else _held_back(pieces)
        yield stack.enter_context(io.BufferedReader(_ChunkStream(chunks)))


def read_text(path: StrPath, limit_bytes: int) -> str:
    """A small text file, whole: UTF-8, UTF-16 or UTF-32, or else Windows-1252. Line breaks are left alone."""
    with open_input(path) as file:
        return text_of(file, input_name(path), limit_bytes)


def first_bytes(file: BinaryIO) -> bytes:
    """The start of a file from `open_input`, which stays to be read."""
    return cast(io.BufferedReader, file).peek()


def start_of(path: StrPath) -> bytes:
    """A file's first bytes, to tell its kind by. Its own reader decides how far it may unpack."""
    with open_input(path, free_bytes=None) as file:
        return first_bytes(file)


def text_of(file: BinaryIO, name: str, limit_bytes: int) -> str:
    """As `read_text`, of a file that is open."""
    data = bytes_of(file, name, limit_bytes)
    encoding = wide_encoding(bytes(data[:4]))
    try:
        text = data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        if encoding:
            raise RunshapeError(f"{name} is cut short or is not text. Save it again as UTF-8.") from error
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    if "\0" in text:
        raise RunshapeError(f"{name} is not a text file. Is it the right file?")
    return text


def bytes_of(file: BinaryIO, name: str, limit_bytes: int) -> bytearray:
    """The rest of a file that is open."""
    data = bytearray()
    while len(data) <= limit_bytes and (chunk := file.read(_CHUNK_BYTES)):
        data += chunk
    if len(data) > limit_bytes:
        raise RunshapeError(
            f"{name} is larger than the limit of {limit_bytes:,} bytes. Is it the right file?"
        )
    return data


def wide_encoding(head: bytes) -> str | None:
    """The codec of a text that starts with these bytes, if it is UTF-16 or UTF-32."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if re.match(rb"([\t-~]\0){2}", head):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(\0[\t-~]){2}", head) else None


def _unreadable(name: str, error: OSError) -> RunshapeError:
    if isinstance(error, IsADirectoryError):
        return RunshapeError(f"Cannot read {name}: it is a folder. Name a file.")
    fix = "Check its permissions." if isinstance(error, PermissionError) else "Check the path."
    return RunshapeError(f"Cannot read {name}: {error.strerror}. {fix}")


def _stored_chunks(file: BinaryIO, name: str, progress: Progress) -> Iterator[bytes]:
    try:
        status = os.fstat(file.fileno())
        total = status.st_size if stat.S_ISREG(status.st_mode) else None
    except OSError:
        total = None
    done = 0
    while True:
        try:
            chunk = file.read(_CHUNK_BYTES)
        except OSError as error:
            raise _unreadable(name, error) from error
        if not chunk:
            return
        done += len(chunk)
        progress(f"Reading {Path(name).name}", done, total)
        yield chunk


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
