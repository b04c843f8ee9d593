"""A recording's `run` file: how the run was started and, once it is over, how it ended."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.io.chunks import ChunkReader, encode_chunk
from runshape.io.plain_json import from_json
from runshape.runs.machine import Machine
from runshape.runs.machine_toml import machine_problems
from runshape.runs.recording.files import MANIFEST_NAME, RECORDING
from runshape.runs.recording.roster import ROSTER_TAGS, Roster

CPUS = ("valgrind", "baseline", "host")


@dataclass(frozen=True)
class RunStart:
    command: list[str]
    directory: str
    started: str
    architecture: str
    recorder: str
    detail: str
    interval_length: int
    skip_instructions: int
    length_instructions: int | None
    from_function: str | None
    machine: Machine | None = None
    """The modelled one, if there is memory detail."""
    cpu: str = "valgrind"
    """What the program was told that it runs on."""
    engine: str = "valgrind"
    layout: str = "valgrind"
    """Of the program's memory: `common` to both engines, or the one that Valgrind gives by itself."""


@dataclass(frozen=True)
class RunEnd:
    exit_status: int
    """128 plus the signal, if one ended the program."""
    interrupted_by: str | None
    """The signal, such as SIGINT, with which the user stopped the run."""


@dataclass(frozen=True)
class Manifest:
    version: int
    start: RunStart
    end: RunEnd | None
    damage: str | None
    roster: Roster | None
    """Empty while it is still in the journal. The first release kept none."""
    limits: tuple[str, ...]
    """Those of the engine that the run met, in words."""


def is_recording(folder: Path) -> bool:
    try:
        with (folder / MANIFEST_NAME).open("rb") as file:
            return file.read(len(RECORDING.magic)) == RECORDING.magic
    except (OSError, ValueError):
        return False


def write_start(folder: Path, start: RunStart) -> None:
    chunk = encode_chunk(b"RUN ", json.dumps(asdict(start)).encode()) + encode_chunk(b"ROST", b"")
    try:
        (folder / MANIFEST_NAME).write_bytes(RECORDING.header() + chunk)
    except OSError:
        (folder / MANIFEST_NAME).unlink(missing_ok=True)
        raise


def append_end(folder: Path, end: RunEnd, limits: Sequence[str] = ()) -> None:
    with (folder / MANIFEST_NAME).open("ab") as file:
        file.writelines(encode_chunk(b"LIMT", limit.encode()) for limit in limits)
        file.write(encode_chunk(b"DONE", json.dumps(asdict(end)).encode()))


def read_manifest(folder: Path) -> Manifest:
    reader = ChunkReader(folder / MANIFEST_NAME, RECORDING)
    start = end = roster = None
    limits = []
    for chunk in reader:
        try:
            if chunk.tag == b"RUN ":
                start = _read_start(chunk.payload)
            elif chunk.tag == b"DONE":
                end = from_json(RunEnd, json.loads(chunk.payload))
            elif chunk.tag == b"ROST":
                roster = Roster()
            elif chunk.tag in ROSTER_TAGS and roster:
                roster.take(chunk)
            elif chunk.tag == b"LIMT":
                limits.append(chunk.payload.decode())
        except (ValueError, RecursionError):
            reader.mark_damaged("malformed")
            break
    if start is None:
        cause = reader.damage or f"{reader.path} is cut short"
        raise RunshapeError(f"{cause}. Copy the recording again, or record again.")
    return Manifest(reader.version, start, end, reader.damage, roster, tuple(limits))


def _read_start(payload: bytes) -> RunStart:
    start = from_json(RunStart, json.loads(payload))
    if not 0 < start.interval_length < 1 << 63:
        raise ValueError("the interval is impossible")
    if start.cpu not in CPUS or start.layout not in ("common", "valgrind"):
        raise ValueError("the CPU or the layout is unknown")
    if start.machine and (problem := next(machine_problems(start.machine), None)):
        raise ValueError(problem)
    return start
