"""The file of a recording that only its user can read: what a second run needs, which may hold secrets."""

import hashlib
import json
import os
import stat
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from runshape.engines.launch import Launch, Redirect
from runshape.io.chunks import ChunkReader, Fields, encode_chunk
from runshape.io.plain_json import from_json
from runshape.runs.recording.files import PRIVATE_NAME, RECORDING

# As in native/recorder/chance.h and chance_notes.c.
CHANCE_KINDS, RANDOM_KINDS = 17, 2
MOST_CHANCE_BYTES = 1 << 20

Chance = list[bytes]
"""What one process got by chance, by kind: random bytes, random words, and then the clocks."""


@dataclass(frozen=True)
class InputFile:
    path: str
    offset: int
    size_bytes: int
    modified_ns: int


@dataclass(frozen=True)
class Invocation:
    command: list[str]
    directory: str
    environment: dict[str, str]
    streams: list[str]
    """Whether stdin, stdout and stderr were each a "terminal", a "pipe", a "file" or "nothing"."""
    input_file: InputFile | None
    engine_options: list[str]
    origin: str
    """A digest of the user and the machine."""


@dataclass(frozen=True)
class Private:
    invocation: Invocation
    chance: dict[tuple[int, int], Chance]
    """By a process's pid and start."""


def invocation_of(command: Sequence[str], launch: Launch, engine_options: list[str]) -> Invocation:
    stdin, stdout = _descriptor(launch.stdin, 0), _descriptor(launch.stdout, 1)
    stderr = stdout if launch.stderr == subprocess.STDOUT else _descriptor(launch.stderr, 2)
    streams = [_stream_kind(each) for each in (stdin, stdout, stderr)]
    input_file = _input_file(stdin) if streams[0] == "file" else None
    environment = {os.fsdecode(name): os.fsdecode(value) for name, value in launch.environment.items()}
    return Invocation(
        command=list(command),
        directory=str(launch.directory),
        environment=environment,
        streams=streams,
        input_file=input_file,
        engine_options=engine_options,
        origin=_origin(),
    )


def write_private(folder: Path, invocation: Invocation) -> None:
    descriptor = os.open(folder / PRIVATE_NAME, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "wb") as file:
        file.write(RECORDING.header() + encode_chunk(b"CALL", json.dumps(asdict(invocation)).encode()))


def read_private(folder: Path) -> Private | None:
    """None unless this user made it on this machine, and nobody else can have changed it.

    A command in anyone else's file must not be run, though unpacking an archive makes its files one's own.
    """
    path = folder / PRIVATE_NAME
    if not path.is_file() or path.stat().st_uid != os.geteuid() or path.stat().st_mode & 0o022:
        return None
    invocation = None
    chance: dict[tuple[int, int], Chance] = defaultdict(lambda: [b""] * CHANCE_KINDS)
    try:
        for chunk in ChunkReader(path, RECORDING):
            if chunk.tag == b"CALL":
                invocation = from_json(Invocation, json.loads(chunk.payload))
            elif chunk.tag == b"LUCK":
                fields = Fields(chunk.payload)
                process = fields.number(), fields.number()
                chance[process] = [earlier + fields.raw() for earlier in chance[process]]
    except (ValueError, RecursionError):
        return None
    return Private(invocation, dict(chance)) if invocation and invocation.origin == _origin() else None


def _origin() -> str:
    identity = Path("/etc/machine-id")
    machine = identity.read_bytes().strip() if identity.is_file() else b""
    user = f"runshape {os.geteuid()} ".encode()
    return hashlib.sha256(user + (machine or os.fsencode(os.uname().nodename))).hexdigest()


def _descriptor(redirect: Redirect, own: int) -> int:
    """Or one of subprocess's negative constants."""
    return own if redirect is None else redirect if isinstance(redirect, int) else redirect.fileno()


def _stream_kind(descriptor: int) -> str:
    if descriptor < 0:
        return "pipe" if descriptor == subprocess.PIPE else "nothing"
    try:
        mode = os.fstat(descriptor).st_mode
    except OSError:
        return "nothing"
    if stat.S_ISCHR(mode):
        return "terminal" if os.isatty(descriptor) else "nothing"
    return "file" if stat.S_ISREG(mode) else "pipe"


def _input_file(descriptor: int) -> InputFile:
    status, offset = os.fstat(descriptor), os.lseek(descriptor, 0, os.SEEK_CUR)
    return InputFile(
        os.path.realpath(f"/proc/self/fd/{descriptor}"), offset, status.st_size, status.st_mtime_ns
    )
