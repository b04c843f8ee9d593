"""Starts the recorder, and makes sense of how it ended."""

import os
import re
import resource
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.native import find_native
from runshape.base.progress import Progress, no_progress
from runshape.binary.elf import MAGIC, ElfFile, architecture_of
from runshape.engines.launch import Launch, find_program, supervise
from runshape.engines.valgrind.instruction_meter import InstructionMeter
from runshape.runs.machine import Machine
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.manifest import MANIFEST_NAME, RunStart, append_end, is_recording, write_start

MISSING_RECORDER = (
    "The recorder is not built: Valgrind's development files were missing when Runshape was installed. "
    "Run `sudo apt install valgrind pkg-config`, then `pip install --force-reinstall --no-cache-dir .` "
    "in Runshape's source folder."
)

_MAX_STACK_BYTES = 1 << 30
_VALGRIND_FAILURE = re.compile(
    r"^(?:valgrind|vex|runshape): .*|Valgrind's memory management: out of memory|the program has over .*",
    re.MULTILINE,
)


def valgrind_version() -> str | None:
    """Of the core that the recorder was linked with; None if there is no recorder."""
    path = find_native("valgrind-version")
    return path.read_text().strip() if path else None


def run_recorder(
    start: RunStart, launch: Launch, folder: Path, *, force: bool, one_core: bool, progress: Progress
) -> Recording:
    """Record into `folder`. If the recorder itself fails, what it wrote stays, and the failure is raised."""
    launcher = find_native("runshape-launcher")
    if launcher is None:
        raise RunshapeError(MISSING_RECORDER)
    program = find_program(start.command[0], launch.directory, launch.environment)
    _check_program(start.command[0], program)
    _prepare(folder, start, force)

    # Valgrind would take a name that starts with a dash for an option.
    command = [str(program), *start.command[1:]] if start.command[0].startswith("-") else start.command
    meter = InstructionMeter(folder)

    def show_progress() -> None:
        if progress is not no_progress:
            progress("Recording instructions", meter.read(), None)

    with _library_folder(launcher.parent) as library:
        options = ["--die-with-parent", *_options(start, folder.resolve(), one_core)]
        process = launch.start(launcher, [str(launcher), *options, *command], VALGRIND_LIB=str(library))
        outcome = supervise(process, show_progress)
    with suppress(OSError):  # On a full disk the recording is marked incomplete by the lack of this.
        append_end(folder, outcome)

    failure = _take_logs(folder)
    recording = Recording(folder, progress)
    if not recording.processes and not recording.failed_writes and not outcome.interrupted_by:
        if not failure:
            (folder / MANIFEST_NAME).unlink()
        raise LaunchError(
            f"Valgrind could not start {start.command[0]}: {failure or 'it says why above'}.", 126
        )
    if failure and not recording.info.complete:
        raise RunshapeError(f"The recorder failed: {failure}")
    if recording.failed_writes or recording.info.exit_status is None:
        raise RunshapeError(
            f"Cannot write all of {folder}: the disk or a file size limit is full. "
            "It is marked incomplete, and its whole intervals are kept. Make room and record again."
        )
    if recording.unsupported and outcome.exit_status:
        raise RunshapeError(recording.unsupported[0])
    return recording


def _check_program(name: str, program: Path) -> None:
    with program.open("rb") as file:
        header = file.read(20)
    if header.startswith(MAGIC) and architecture_of(header) != os.uname().machine:
        raise LaunchError(f"Cannot record {name}: it is not a 64-bit {os.uname().machine} program.", 126)
    if header.startswith(MAGIC) and _is_cut(program):
        raise LaunchError(f"Cannot record {name}: it is cut short. Copy or build it again.", 126)
    if program.stat().st_mode & 0o6000:
        raise LaunchError(f"Cannot record {name}: it is setuid or setgid. Record a plain copy of it.", 126)


def _is_cut(program: Path) -> bool:
    try:
        return ElfFile(program).is_cut
    except RunshapeError:
        return True


def _prepare(folder: Path, start: RunStart, force: bool) -> None:
    try:
        if is_recording(folder):
            if not force:
                raise RunshapeError(f"{folder} already holds a recording. Name another, or add --force.")
            for pattern in ("*.process", "*.process.failed", "valgrind-*.log"):
                for path in folder.glob(pattern):
                    path.unlink()
        elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise RunshapeError(f"{folder} exists and is not a recording. Name a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        write_start(folder, start)
    except OSError as error:
        raise RunshapeError(
            f"Cannot write {folder}: {error.strerror}. Choose a folder that is writable and has room."
        ) from error


def _options(start: RunStart, folder: Path, one_core: bool) -> list[str]:
    stack_bytes = resource.getrlimit(resource.RLIMIT_STACK)[0]
    options = [
        "--tool=runshape",
        "--command-line-only=yes",
        "--quiet",
        "--vgdb=no",
        "--trace-children=yes",
        # Without fair turns, a thread that spins on a lock can keep its holder from running.
        "--fair-sched=try",
        f"--main-stacksize={stack_bytes if 0 < stack_bytes < _MAX_STACK_BYTES else _MAX_STACK_BYTES}",
        f"--log-file={str(folder).replace('%', '%%')}/valgrind-%p.log",
        f"--folder={folder}",
        f"--interval={start.interval_length}",
        f"--skip={start.skip_instructions}",
        f"--length={start.length_instructions or 0}",
    ]
    if one_core:
        options.append("--second-core=no")
    if start.machine:
        options.append(_machine_option(start.machine))
    if start.from_function:
        options.append(f"--from-function={start.from_function}")
    return options + shlex.split(os.environ.get("RUNSHAPE_VALGRIND_OPTIONS", ""))


def _machine_option(machine: Machine) -> str:
    numbers = [machine.line_bytes]
    for level in (machine.l1i, machine.l1d, machine.l2, machine.ll):
        numbers += (machine.sets(level), level.ways) if level else (0, 0)
    numbers += machine.branches.counters, machine.branches.history_bits, machine.branches.targets
    return f"--machine={','.join(map(str, numbers))}"


@contextmanager
def _library_folder(installed: Path) -> Iterator[Path]:
    """Valgrind puts this folder into LD_PRELOAD, where a space or colon would split it."""
    if not re.search(r"[\s:]", str(installed)):
        yield installed
        return
    with tempfile.TemporaryDirectory(prefix="runshape-") as temporary:
        link = Path(temporary) / "lib"
        link.symlink_to(installed)
        yield link


def _take_logs(folder: Path) -> str | None:
    """Delete Valgrind's empty logs. Return the first failure of its own that the others report."""
    failure = None
    for log in sorted(folder.glob("valgrind-*.log")):
        text = log.read_text(errors="replace")
        if not text:
            log.unlink()
        elif not failure and (found := _VALGRIND_FAILURE.search(text)):
            failure = f"{found[0].strip()} (see {log})"
    return failure
