"""The kernel's records, as they lie in a ring buffer and in a perf.data file."""

import ctypes
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from runshape.base.native import kernels
from runshape.runs.samples.chunks import Named, Notes
from runshape.runs.samples.mappings import NO_PARENT, Forked, Mapped
from runshape.runs.samples.samples_file import SAMPLE_ROW

_MMAP, _LOST, _COMM, _THROTTLE, _FORK, _SAMPLE, _MMAP2 = 1, 2, 3, 5, 7, 9, 10
_IS_DATA, _IS_EXEC, _HAS_BUILD_ID = 1 << 13, 1 << 13, 1 << 14
_WINDOW_BYTES = 1 << 24

Identify = Callable[[int, str], str]
"""Gives the build id of the file that a pid has mapped under a path."""


@dataclass(frozen=True)
class Layout:
    """Where the fields are that every record has, in 8-byte words."""

    words_before_address: int = 1
    words_after_time: int = 0
    """In a record that is no sample."""


def read_records(
    records: bytes | memoryview, layout: Layout, identify: Identify
) -> tuple[Notes, np.ndarray, int]:
    """The notes, the samples as SAMPLE_ROW, and the size in bytes of the whole records."""
    split = kernels().rs_sampler_split
    split.argtypes, split.restype = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p], ctypes.c_int64
    words = np.frombuffer(records, np.uint64, len(records) // 8)
    room = np.empty(min(len(words), _WINDOW_BYTES // 8), np.int64)
    size = SAMPLE_ROW.itemsize
    row_at = np.ndarray(max(len(words) - 2, 0), f"V{size}", words, strides=8)
    rows, others, done = [row_at[:0]], [], 0
    while count := split(words[done:].ctypes.data, 8 * min(len(room), len(words) - done), room.ctypes.data):
        starts = done + room[:count] // 8
        is_sample = words[starts].astype(np.uint32) == _SAMPLE
        rows.append(row_at[starts[is_sample] + layout.words_before_address])
        others += (8 * starts[~is_sample]).tolist()
        done = int(starts[-1]) + (int(words[starts[-1]]) >> 48) // 8
    return _notes(records, others, layout, identify), np.concatenate(rows).view(SAMPLE_ROW), 8 * done


def _notes(records: bytes | memoryview, starts: list[int], layout: Layout, identify: Identify) -> Notes:
    mapped, forked, named, lost, throttled = [], [], [], 0, 0
    for start in starts:
        kind, flags, size_bytes = struct.unpack_from("<IHH", records, start)
        body = bytes(records[start + 8 : start + size_bytes])
        time_ns = int.from_bytes(body[-8 * (layout.words_after_time + 1) :][:8], "little", signed=True)
        if kind in (_MMAP, _MMAP2) and not flags & _IS_DATA:
            pid, address, length, offset = struct.unpack_from("<i4xQQQ", body)
            path = text_at(body, 64 if kind == _MMAP2 else 32)
            build_id = body[36:][: body[32]].hex() if flags & _HAS_BUILD_ID else identify(pid, path)
            mapped.append(Mapped(time_ns, pid, address, length, offset, path, build_id))
        elif kind == _FORK:
            pid, parent = struct.unpack_from("<ii", body)
            if pid != parent:
                forked.append(Forked(time_ns, pid, parent))
        elif kind == _COMM:
            pid, thread = struct.unpack_from("<ii", body)
            named.append(Named(thread, text_at(body, 8)))
            if flags & _IS_EXEC:
                forked.append(Forked(time_ns, pid, NO_PARENT))
        elif kind == _LOST:
            lost += struct.unpack_from("<8xQ", body)[0]
        elif kind == _THROTTLE:
            throttled += 1
    return Notes(tuple(mapped), tuple(forked), tuple(named), lost, throttled)


def text_at(body: bytes, start: int) -> str:
    return os.fsdecode(body[start:].partition(b"\0")[0])
