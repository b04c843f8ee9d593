"""Runs a command with one build after another in the binary's place, for its output and its time."""

import hashlib
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from runshape.base.progress import Progress
from runshape.base.speedup import in_shuffled_turns
from runshape.engines.launch import Launch, find_program
from runshape.pgo.builds import put_in_place

STDOUT = "its output"


class Outcome(NamedTuple):
    exit_status: int
    digests: dict[str, bytes | None]
    """Of the output, and of each file that is compared; None if that is missing."""
    seconds: float
    last_message: str


@dataclass(frozen=True)
class Trials:
    binary: Path
    directory: Path
    environment: Mapping[str, str]
    stdin: Path | None
    compared: Sequence[Path]

    @contextmanager
    def opened_stdin(self) -> Iterator[BinaryIO]:
        with (self.stdin or Path("/dev/null")).open("rb") as file:
            yield file

    def run(self, build: Path, command: Sequence[str]) -> Outcome:
        put_in_place(build, self.binary)
        program = find_program(command[0], self.directory, self.environment)
        with (
            self.opened_stdin() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            start = time.perf_counter()
            process = Launch(self.directory, self.environment, stdin, stdout, stderr).start(program, command)
            status = _waited_for(process)
            seconds = time.perf_counter() - start
            stdout.seek(0)
            stderr.seek(max(stderr.tell() - 200, 0))
            digests = {STDOUT: hashlib.file_digest(stdout, "sha256").digest()}
            message = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        return Outcome(
            status, {**digests, **{str(path): _digest(path) for path in self.compared}}, seconds, message
        )

    def in_turns(
        self, builds: Mapping[str, Path], command: Sequence[str], turns: int, progress: Progress
    ) -> dict[str, list[Outcome]]:
        runs = [partial(self.run, build, command) for build in builds.values()]
        return dict(zip(builds, in_shuffled_turns(runs, turns, progress), strict=True))


def _waited_for(process: "subprocess.Popen[bytes]") -> int:
    try:
        status = process.wait()
    except BaseException:
        process.kill()
        process.wait()
        raise
    return 128 - status if status < 0 else status


def _digest(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
