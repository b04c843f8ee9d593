"""Sets a recorded command up to run again. Its output is dropped, but goes to streams of the same kinds as
before, since programs buffer by what they write to."""

import os
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.engines.launch import Launch, Redirect
from runshape.engines.private_file import InputFile, Invocation

_KEPT_BYTES = 4096


class _Sink:
    def __init__(self, kind: str, folder: Path, stack: ExitStack) -> None:
        self._pieces: deque[bytes] = deque(maxlen=16)
        self._is_file = kind == "file"
        self.descriptor = subprocess.DEVNULL
        if self._is_file:
            self.descriptor = tempfile.mkstemp(dir=folder)[0]
            stack.callback(os.close, self.descriptor)
        elif kind != "nothing":
            reader, self.descriptor = os.openpty() if kind == "terminal" else os.pipe()
            stack.callback(os.close, self.descriptor)
            threading.Thread(target=self._drain, args=[reader], daemon=True).start()

    def last_line(self) -> str:
        if self._is_file:
            offset = max(os.fstat(self.descriptor).st_size - _KEPT_BYTES, 0)
            self._pieces.append(os.pread(self.descriptor, _KEPT_BYTES, offset))
        return b"".join(list(self._pieces)).decode(errors="replace").strip().rpartition("\n")[2]

    def _drain(self, reader: int) -> None:
        with suppress(OSError):  # A terminal's end reads as an error.
            while piece := os.read(reader, 1 << 16):
                self._pieces.append(piece[-_KEPT_BYTES:])
        os.close(reader)


@dataclass(frozen=True)
class SecondLaunch:
    launch: Launch
    warnings: tuple[str, ...]
    _errors: _Sink

    def last_error(self) -> str:
        """The last line that the program wrote to stderr."""
        return self._errors.last_line()


@contextmanager
def second_launch(invocation: Invocation, scratch: Path) -> Iterator[SecondLaunch]:
    """Input that came from a pipe or a terminal now comes from our own standard input."""
    directory = Path(invocation.directory)
    if not directory.is_dir():
        raise RunshapeError(f"The program ran in {directory}, which is gone. Give its command after --.")
    with ExitStack() as stack:
        stdin: Redirect = subprocess.DEVNULL if invocation.streams[0] == "nothing" else None
        warnings: tuple[str, ...] = ()
        if invocation.input_file:
            stdin, warnings = _reopened(invocation.input_file, stack)
        output, errors = (_Sink(kind, scratch, stack) for kind in invocation.streams[1:])
        launch = Launch(directory, invocation.environment, stdin, output.descriptor, errors.descriptor)
        yield SecondLaunch(launch, warnings, errors)


def _reopened(recorded: InputFile, stack: ExitStack) -> tuple[Redirect, tuple[str, ...]]:
    try:
        descriptor = os.open(recorded.path, os.O_RDONLY)
    except OSError as error:
        raise RunshapeError(
            f"The program's standard input was {recorded.path}: {error.strerror}. "
            "Put it back, or give the command after -- and redirect the input to `cut`."
        ) from error
    stack.callback(os.close, descriptor)
    os.lseek(descriptor, recorded.offset, os.SEEK_SET)
    status = os.fstat(descriptor)
    if (status.st_size, status.st_mtime_ns) == (recorded.size_bytes, recorded.modified_ns):
        return descriptor, ()
    return descriptor, (
        f"The program's standard input, {recorded.path}, was modified after it was recorded.",
    )
