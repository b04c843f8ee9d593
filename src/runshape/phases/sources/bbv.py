"""Basic block vector files: a `T:id:count ...` line per interval. docs/reference/bbv.md has the dialects."""

import codecs
import ctypes
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.native import kernels
from runshape.base.progress import Progress, no_progress
from runshape.base.vectors import VectorBatch
from runshape.io.compression import first_bytes, input_name, open_stream
from runshape.io.text import encoding_of
from runshape.phases.sources.bbv_parser import RowParser, quote
from runshape.phases.sources.bbv_siblings import other_thread_warnings

MAX_LINE_BYTES = 32 << 20
FREE_BYTES = 256 << 20
"""A steady loop repeats its row exactly, and so compresses as well as any bomb."""
_MAX_OTHER_LINE_BYTES = 4 << 20
_MAX_UNKNOWN_LINES_BEFORE_ROWS = 1000
_CHUNK_BYTES = 1 << 18

_KNOWN_LINE = re.compile(rb"#|[IPCGSM]:|Dynamic instruction count|SliceSize:|Block id:|End of bb|\x1a?$")
_STATED_LENGTH = re.compile(rb"(?:SliceSize:|#\s*Total intervals: \d+ \(Interval Size)\s*(\d{1,18})\b")
_STRAY_PAIRS = re.compile(rb"(?:\b[Tt]|^\d*|\s):\d+:\d+(?:\s+:|\s*$)|\bT:\d+:\d")
_NOT_BBV = "A BBV file has a line such as T:1:100 :4:50 for each interval. Is it the right file?"


class BbvReader:
    """Reads a BBV file of any dialect in one pass.

    Columns are numbered by first appearance, and the new ids of one row in ascending order.
    A row's pairs stay in the file's order.
    """

    def __init__(self, path: StrPath, progress: Progress = no_progress) -> None:
        self.path = path
        self._progress = progress
        self._name = input_name(path)
        self._reset()

    def _reset(self) -> None:
        self.warnings: tuple[str, ...] = ()
        """Complete after the pass."""
        self.interval_length: int | None = None
        """After the pass: the nominal length, if Pin's or Valgrind's trailer states it."""
        self._parser = RowParser(self._name, self._other_line)
        self._unknown_lines = 0
        self._first_unknown = ""

    @property
    def ids(self) -> NDArray[np.uint64]:
        """The file's id of each column met so far, as a new array."""
        return self._parser.ids()

    def batches(self) -> Iterator[VectorBatch]:
        """The intervals in order. Raises RunshapeError at a fault, or if the file holds no counts."""
        self._reset()
        total = 0
        with open_stream(self.path, self._progress, FREE_BYTES) as file:
            for text in self._whole_lines(_utf8_chunks(file)):
                batch = self._parser.parse(text)
                total += sum(batch.instructions.tolist())
                if total >= 1 << 63:
                    raise RunshapeError(f"{self._name}: its counts add up to 2^63 or more. Is it damaged?")
                if len(batch):
                    yield batch
        if not self._parser.rows:
            raise self._no_rows()
        if not total:
            raise RunshapeError(f"{self._name} counts no instructions in any interval. Make it again.")
        if self._unknown_lines:
            more = f", and {self._unknown_lines - 1:,} more" if self._unknown_lines > 1 else ""
            self.warnings += (f"{self._name}: skipped {self._first_unknown}{more}: not a BBV line.",)
        self.warnings += other_thread_warnings(self.path)

    def _whole_lines(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        pending = bytearray()
        for chunk in chunks:
            # A carriage return at the very end may be half of a line break.
            end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if end:
                yield b"".join((pending, memoryview(chunk)[:end]))
                pending.clear()
            pending += memoryview(chunk)[end:]
            if len(pending) > MAX_LINE_BYTES:
                raise self._parser.error(
                    f"the line is over the limit of {MAX_LINE_BYTES >> 20} MiB. {_NOT_BBV}"
                )
            if len(pending) > _MAX_OTHER_LINE_BYTES and not re.match(rb"\s*T\s*:", pending):
                raise self._parser.error(f"{quote(bytes(pending[:50]))} is not a row. {_NOT_BBV}")
        if pending:
            rows = self._parser.rows
            yield bytes(pending) + b"\n"
            if self._parser.rows > rows and re.search(rb":\d+\Z", pending[-24:]):
                self.warnings += (
                    f"{self._name}, line {self._parser.line - 1}: the file ends at a digit, with no line "
                    "break. If it was cut short, its last interval is incomplete.",
                )

    def _other_line(self, line: bytes) -> None:
        line = line.strip()
        if b"\0" in line:
            if self._parser.rows:
                raise self._parser.error("binary data follows the rows. The file is damaged; make it again.")
            raise self._parser.error(f"this is binary data, not text. {_NOT_BBV}")
        if _KNOWN_LINE.match(line):
            if stated := _STATED_LENGTH.match(line):
                self.interval_length = int(stated[1]) or None
            return
        if _STRAY_PAIRS.search(line):
            raise self._parser.error(
                f"{quote(line)} holds counts but does not start with T. Put each row on one line of its own."
            )
        if not self._unknown_lines:
            self._first_unknown = f"line {self._parser.line}, {quote(line)}"
        self._unknown_lines += 1
        if not self._parser.rows and self._unknown_lines > _MAX_UNKNOWN_LINES_BEFORE_ROWS:
            raise self._no_rows()

    def _no_rows(self) -> RunshapeError:
        if self._unknown_lines:
            return RunshapeError(
                f"{self._name} is not a BBV file: {self._first_unknown}, is no row. {_NOT_BBV}"
            )
        cause = "is empty" if self._parser.line == 1 else "is empty but for comments or blank lines"
        return RunshapeError(
            f"{self._name} {cause}: it has no intervals. If the run was short, use a shorter interval."
        )


def _utf8_chunks(file: BinaryIO) -> Iterator[bytes]:
    """Rows are ASCII, so what cannot be decoded spoils at most a comment."""
    encoding = encoding_of(first_bytes(file))
    chunks = iter(lambda: file.read(_CHUNK_BYTES), b"")
    return chunks if encoding == "utf-8" else map(str.encode, codecs.iterdecode(chunks, encoding, "replace"))


def write_bbv(batches: Iterable[VectorBatch], file: BinaryIO) -> None:
    """Write a row per interval, with id = column + 1. Values are rounded; a repeated column adds up."""
    format_rows = kernels().rs_bbv_format
    format_rows.argtypes = [*[ctypes.c_void_p] * 3, ctypes.c_int64, *[ctypes.c_void_p] * 2]
    format_rows.restype = ctypes.c_int64
    totals = np.zeros(0, np.uint64)
    for batch in batches:
        offsets, columns, values = batch.checked_arrays()
        if len(values) and not 0 <= values.min() <= values.max() <= 2.0**63:
            raise ValueError("A BBV file can only hold counts from 0 to 2^63")
        if len(totals) < batch.width:
            totals = np.zeros(2 * batch.width, np.uint64)
        counts = np.rint(values).astype(np.uint64)
        text = np.empty(33 * len(columns) + 2 * len(batch), np.uint8)
        inputs = (array.ctypes.data for array in (offsets, columns, counts))
        size = format_rows(*inputs, len(batch), totals.ctypes.data, text.ctypes.data)
        file.write(text[:size].data)
