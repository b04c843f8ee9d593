"""Samples a command, or a process that is already running, into a file."""

import os
import resource
import signal
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.progress import Progress
from runshape.binary.elf import ElfFile
from runshape.engines.launch import Launch, find_program, handling, supervise
from runshape.engines.native.bursts import start_traced, wait_for_tracer
from runshape.engines.perf.events import CALLER, RING_BYTES, Events, open_events
from runshape.io.files import atomic_output
from runshape.runs.recording.manifest import RunEnd
from runshape.runs.samples import chunks
from runshape.runs.samples.chunks import Named, Notes, SamplingStart
from runshape.runs.samples.mappings import Mapped

_TICK_SECONDS = 0.1


class _Writer:
    """Appends whole chunks with no buffer between, so that a kill loses only the last moment."""

    def __init__(self, path: Path, events: Events, progress: Progress) -> None:
        self._path, self._events, self._progress = path, events, progress
        self._identities: dict[tuple[int, ...], str] = {}
        self._samples = 0
        self._failure: OSError | None = None

    def start(self, command: Sequence[str], frequency_hz: int) -> None:
        started = datetime.now(UTC).isoformat(timespec="seconds")
        start = SamplingStart(tuple(command), started, os.uname().machine, self._events.event, frequency_hz)
        with atomic_output(self._path) as file:
            file.write(chunks.encode_start(start))

    def append(self, data: bytes) -> None:
        """A full disk does not stop the user's program: it is reported at the end."""
        try:
            if data and not self._failure:
                with self._path.open("ab") as file:
                    file.write(data)
        except OSError as error:
            self._failure = error

    def drain(self) -> None:
        notes, rows, count = self._events.drain(self.identify)
        self.append(chunks.encode_batch(notes, rows))
        self._samples += count
        self._progress("Taking samples", self._samples, None)

    def finish(self, end: RunEnd | None) -> None:
        self.drain()
        self.append(chunks.encode_end(end))
        if self._failure:
            raise RunshapeError(
                f"Cannot write all of {self._path}: {self._failure.strerror}. "
                "Its whole chunks are kept. Make room and sample again."
            )

    def identify(self, pid: int, path: str) -> str:
        """The identity of a file that `pid` has mapped, perhaps in a container, or since replaced."""
        places = [f"/proc/{pid}/root{path}", path] if path.startswith("/") else []
        with suppress(OSError):
            program = str(Path(f"/proc/{pid}/exe").readlink())
            if program.removesuffix(" (deleted)") == path.removesuffix(" (deleted)"):
                places.insert(0, f"/proc/{pid}/exe")
        for place in places:
            with suppress(OSError, RunshapeError):
                status = Path(place).stat()
                key = (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size)
                if key not in self._identities:
                    self._identities[key] = ElfFile(place).identity
                return self._identities[key]
        return ""


def sample_command(
    command: Sequence[str],
    path: Path,
    launch: Launch,
    *,
    event: str | None,
    frequency_hz: int,
    bursts: bool,
    burst_frequency_hz: int | None,
    progress: Progress,
) -> None:
    program = find_program(command[0], launch.directory, launch.environment)
    ring_bytes = RING_BYTES // 2 if bursts else RING_BYTES  # The tracer needs locked memory too.
    with closing(open_events(event, frequency_hz, [CALLER], ring_bytes)) as events:
        writer = _Writer(path, events, progress)
        writer.start(command, frequency_hz)
        try:
            if bursts:
                process = start_traced(program, command, launch, path, burst_frequency_hz)
            else:
                process = launch.start(program, command)
        except OSError as error:
            path.unlink()
            raise LaunchError(
                f"Cannot run {command[0]}: {error.strerror}. Is it a program for this machine?", 126
            ) from error
        end = supervise(process, writer.drain)
        if bursts:
            wait_for_tracer(path)
        writer.finish(end)


def sample_process(
    pid: int, path: Path, *, event: str | None, frequency_hz: int, seconds: float | None, progress: Progress
) -> None:
    """Until the time is up, the process ends, or the user interrupts. The process is never signalled."""
    if not _is_running(pid):
        raise RunshapeError(f"There is no process {pid}. Check the pid.")
    family = _family(pid)
    threads = {int(task.name): task for member in family for task in Path(f"/proc/{member}/task").glob("*")}
    with _many_open_files(), closing(open_events(event, frequency_hz, list(threads))) as events:
        deadline = time.monotonic() + (seconds or float("inf"))
        writer = _Writer(path, events, progress)
        stop: list[int] = []
        with handling((signal.SIGINT, signal.SIGTERM, signal.SIGHUP), stop.append):
            writer.start(_read(Path(f"/proc/{pid}/cmdline")).rstrip("\0").split("\0"), frequency_hz)
            mapped = tuple(each for member in family for each in _present_mappings(member, writer))
            named = tuple(Named(thread, _read(task / "comm").strip()) for thread, task in threads.items())
            writer.append(chunks.encode_batch(Notes(mapped=mapped, named=named), b""))
            while not stop and _is_running(pid) and (left := deadline - time.monotonic()) > 0:
                time.sleep(min(left, _TICK_SECONDS))
                writer.drain()
            writer.finish(None)


def _read(path: Path) -> str:
    """A file in /proc, which goes when its process does."""
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def _status_fields(pid: int | str) -> list[str]:
    """Its state, its parent, and so on."""
    return _read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()


def _is_running(pid: int) -> bool:
    fields = _status_fields(pid)
    # A process whose first thread has left shows as a zombie while the others run.
    return bool(fields) and (fields[0] not in "ZX" or int(fields[17]) > 1)


def _family(pid: int) -> list[int]:
    """The process and its descendants, but for ourselves."""
    children = defaultdict(list)
    for entry in Path("/proc").glob("[0-9]*"):
        if (fields := _status_fields(entry.name)) and int(entry.name) != os.getpid():
            children[int(fields[1])].append(int(entry.name))
    family = [pid]
    for member in family:
        family += children.pop(member, [])
    return family


def _present_mappings(pid: int, writer: _Writer) -> Iterator[Mapped]:
    for line in _read(Path(f"/proc/{pid}/maps")).splitlines():
        span, permissions, offset, _, _, *named = line.split(maxsplit=5)
        if "x" in permissions:
            start, end = (int(bound, 16) for bound in span.split("-"))
            path = "".join(named)
            yield Mapped(0, pid, start, end - start, int(offset, 16), path, writer.identify(pid, path))


@contextmanager
def _many_open_files() -> Iterator[None]:
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
