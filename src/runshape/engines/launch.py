"""Runs the user's program as a shell would: its streams, signals and exit status are its own."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from runshape.base.errors import LaunchError
from runshape.runs.recording.manifest import RunEnd

Redirect = int | IO[Any] | None

STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_TICK_SECONDS = 0.25


@dataclass(frozen=True)
class Launch:
    """What a program is started with."""

    directory: Path
    environment: Mapping[str, str]
    stdin: Redirect
    stdout: Redirect
    stderr: Redirect

    def start(self, program: Path, command: Sequence[str], **variables: str) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            command,
            executable=program,
            cwd=self.directory,
            env={**self.environment, **variables},
            stdin=self.stdin,
            stdout=self.stdout,
            stderr=self.stderr,
            close_fds=False,  # The program may have been given /dev/fd/N as a file name.
        )


def program_environment() -> dict[str, str]:
    """Ours, less the LC_CTYPE that Python adds in the C locale, which would change what programs do."""
    environment = dict(os.environ)
    with suppress(OSError):
        inherited = b"\0" + Path("/proc/self/environ").read_bytes()
        if environment.get("LC_CTYPE") == "C.UTF-8" and b"\0LC_CTYPE=" not in inherited:
            del environment["LC_CTYPE"]
    return environment


def find_program(name: str, directory: Path, environment: Mapping[str, str]) -> Path:
    """The file that `name` would run, or a LaunchError that says why there is none."""
    folders = [""] if "/" in name else os.get_exec_path(environment)
    found = [path for folder in folders if name and os.access(path := directory / folder / name, os.F_OK)]
    for path in found:
        if path.is_file() and os.access(path, os.X_OK):
            _check_interpreter(name, path, directory)
            return path
    if found and found[0].is_dir():
        raise LaunchError(f"Cannot run {name}: it is a folder. Name a program.", 126)
    if found:
        raise LaunchError(f"Cannot run {name}: it is not executable. Run `chmod +x` on it.", 126)
    if "/" in name:
        raise LaunchError(f"Cannot run {name}: the program was not found. Check the path.", 127)
    fix = f"Write ./{name} for the one in this folder" if (directory / name).is_file() else "Give its path"
    raise LaunchError(f"Cannot run {name}: the program was not found on PATH. {fix}.", 127)


def _check_interpreter(name: str, path: Path, directory: Path) -> None:
    try:
        with path.open("rb") as file:
            line = file.readline(256)
    except OSError as error:
        raise LaunchError(f"Cannot run {name}: {error.strerror}. It must be readable.", 126) from error
    if not line:
        raise LaunchError(f"Cannot run {name}: it is empty. Copy or build it again.", 126)
    if not line.startswith(b"#!"):
        return
    interpreter = os.fsdecode(line[2:].replace(b"\t", b" ").strip(b" \n").partition(b" ")[0])
    if interpreter.endswith("\r"):
        raise LaunchError(f"Cannot run {name}: it has Windows line ends. Convert them with dos2unix.", 126)
    if not os.access(directory / interpreter.replace("\0", ""), os.X_OK):
        raise LaunchError(
            f"Cannot run {name}: its interpreter, {interpreter}, was not found. Install it.", 126
        )


def supervise(process: "subprocess.Popen[bytes]", on_tick: Callable[[], None]) -> RunEnd:
    """Wait for `process`, passing on the signals that ask it to stop. It is killed if `on_tick` raises."""
    received: list[int] = []

    def forward(number: int) -> None:
        received.append(number)
        # A key typed at the terminal has reached the program already.
        if number not in (signal.SIGINT, signal.SIGQUIT) or not _is_in_foreground():
            process.send_signal(number)

    with handling(STOPPING_SIGNALS, forward):
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        try:
            while waiter.is_alive():
                on_tick()
                waiter.join(_TICK_SECONDS)
        except BaseException:
            process.kill()
            waiter.join()
            raise
    status = process.returncode
    if -status in STOPPING_SIGNALS:
        received.append(-status)
    interrupted_by = signal.Signals(received[0]).name if received else None
    return RunEnd(128 - status if status < 0 else status, interrupted_by)


@contextmanager
def handling(signals: Sequence[int], on_signal: Callable[[int], None]) -> Iterator[None]:
    """Ignored signals stay ignored. Only the main thread can handle any."""
    is_main = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda number, _frame: on_signal(number))
        for number in signals
        if is_main and signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _is_in_foreground() -> bool:
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
