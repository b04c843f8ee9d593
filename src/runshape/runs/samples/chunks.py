"""The chunks that `runshape sample` writes. docs/reference/file-formats.md describes them."""

from dataclasses import dataclass
from typing import Any

from runshape.io.chunks import FileKind, encode_chunk
from runshape.io.plain_json import json_text
from runshape.runs.recording.manifest import RunEnd
from runshape.runs.samples.mappings import Forked, Mapped

SAMPLES = FileKind("a Runshape samples file", b"\x89RUNSMP\n", version=1)


@dataclass(frozen=True)
class SamplingStart:
    command: tuple[str, ...]
    started: str
    architecture: str
    event: str
    frequency_hz: int


@dataclass(frozen=True)
class Named:
    thread: int
    name: str


@dataclass(frozen=True)
class Notes:
    """What the kernel told of besides samples."""

    mapped: tuple[Mapped, ...] = ()
    forked: tuple[Forked, ...] = ()
    named: tuple[Named, ...] = ()
    lost: int = 0
    throttled: int = 0

    @property
    def changes(self) -> tuple[Mapped | Forked, ...]:
        return (*self.forked, *self.mapped)


def encode_start(start: SamplingStart) -> bytes:
    return SAMPLES.header() + _json_chunk(b"RUN ", start)


def encode_batch(notes: Notes, rows: bytes) -> bytes:
    """The notes come first, so that a file that is cut anywhere has the mappings of its samples."""
    noted = _json_chunk(b"NOTE", notes) if notes != Notes() else b""
    return noted + encode_chunk(b"SMPL", rows) if rows else noted


def encode_end(end: RunEnd | None) -> bytes:
    return _json_chunk(b"DONE", end)


def _json_chunk(tag: bytes, data: Any) -> bytes:
    return encode_chunk(tag, json_text(data).encode())
