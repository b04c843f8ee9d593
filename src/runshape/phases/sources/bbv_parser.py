"""The C parser of `T:id:count` rows, and the words for what it refuses."""

import ctypes
import re
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.errors import RunshapeError
from runshape.base.native import kernels
from runshape.base.vectors import VectorBatch

MAX_IDS = 1 << 26

_DONE, _OTHER_LINE, _BAD_PAIR, _TOO_LARGE, _TOO_MANY_IDS, _NO_MEMORY = range(6)
_LINE = re.compile(rb"[^\r\n]*")
_WORD = re.compile(rb"[^ \t\r\n]{0,100}")


class _State(ctypes.Structure):
    """struct rs_bbv of native/kernels/bbv_parse.c."""

    _fields_ = (
        ("text", ctypes.c_char_p),
        *((name, ctypes.c_int64) for name in ("size", "max_width")),
        *((name, ctypes.c_void_p) for name in ("offsets", "instructions", "columns", "values")),
        *((name, ctypes.c_int64) for name in ("position", "lines", "rows", "pairs", "width")),
        ("ids", ctypes.POINTER(ctypes.c_uint64)),
        *((name, ctypes.c_void_p) for name in ("small", "slots")),
        ("bits", ctypes.c_int64),
    )


def quote(text: bytes) -> str:
    """The start of a piece of the input, safe to print."""
    return ascii(text[:40].decode(errors="replace")) + ("..." if len(text) > 40 else "")


class RowParser:
    """Parses one file, piece by piece. `other_line` is given each line that is neither a row nor blank."""

    def __init__(self, name: str, other_line: Callable[[bytes], None]) -> None:
        self._name = name
        self._other_line = other_line
        self._state = _State(max_width=MAX_IDS)
        self._scratch: dict[str, NDArray[Any]] = {}
        self._room_bytes = -1
        self._earlier_rows = 0
        weakref.finalize(self, kernels().rs_bbv_deinit, ctypes.byref(self._state))

    @property
    def line(self) -> int:
        """The number of the line being read, from 1."""
        return int(self._state.lines) + 1

    @property
    def rows(self) -> int:
        return self._earlier_rows + int(self._state.rows)

    def ids(self) -> NDArray[np.uint64]:
        """The file's id of each column so far."""
        if not self._state.width:
            return np.empty(0, np.uint64)
        return np.array(np.ctypeslib.as_array(self._state.ids, (self._state.width,)), np.uint64)

    def error(self, message: str) -> RunshapeError:
        return RunshapeError(f"{self._name}, line {self.line}: {message}")

    def parse(self, text: bytes) -> VectorBatch:
        """The rows of some whole lines."""
        if not text.endswith((b"\n", b"\r")):
            raise ValueError("The text must end with a line break")
        state = self._state
        self._make_room(len(text))
        self._earlier_rows = self.rows
        state.text, state.size = text, len(text)
        state.position = state.rows = state.pairs = 0
        while (status := kernels().rs_bbv_parse(ctypes.byref(state))) == _OTHER_LINE:
            line = _take(_LINE, text, state.position)
            self._other_line(line)
            state.position += len(line)
        if status != _DONE:
            raise self.error(_explain(status, _take(_WORD, text, state.position)))
        return VectorBatch(
            offsets=self._scratch["offsets"][: state.rows + 1].copy(),
            columns=self._scratch["columns"][: state.pairs].copy(),
            values=self._scratch["values"][: state.pairs].copy(),
            instructions=self._scratch["instructions"][: state.rows].copy(),
            width=state.width,
        )

    def _make_room(self, text_bytes: int) -> None:
        if text_bytes <= self._room_bytes:
            return
        self._room_bytes = text_bytes + text_bytes // 4
        rows, pairs = self._room_bytes // 2 + 1, self._room_bytes // 4 + 1
        self._scratch = {
            "offsets": np.zeros(rows + 1, np.int64),
            "instructions": np.empty(rows, np.int64),
            "columns": np.empty(pairs, np.int32),
            "values": np.empty(pairs, np.float64),
        }
        for name, array in self._scratch.items():
            setattr(self._state, name, array.ctypes.data)


def _take(pattern: re.Pattern[bytes], text: bytes, position: int) -> bytes:
    match = pattern.match(text, position)
    return match[0] if match else b""


def _explain(status: int, pair: bytes) -> str:
    if status == _NO_MEMORY:
        return "there is not enough memory for this many block ids. Free some and try again."
    if status == _TOO_MANY_IDS:
        return f"there are more than {MAX_IDS:,} different block ids, the limit. Is it the right file?"
    if status == _TOO_LARGE:
        cause = "is too large: an id must fit in 64 bits, and a row's sum in 63"
    elif re.fullmatch(rb"(:\w+){4}", pair):
        return (
            f"{quote(pair)} has four fields, like the :pc1:pc2:id:count that one build of NEMU writes. "
            "Keep only :id:count of each."
        )
    elif re.match(rb":\d+:-\d|:-\d", pair):
        cause = "holds a negative number"
    elif re.fullmatch(rb":\d*|:\d+:", pair):
        return f"{quote(pair)} is half a pair, with no count. The file may be cut short; make it again."
    elif re.match(rb":\d+:\d*[.,eE][-+]?\d", pair):
        cause = "has a count that is not written as a whole number"
    else:
        cause = "is not a pair of whole numbers"
    return f"{quote(pair)} {cause}. A row must read T:id:count :id:count ..."
