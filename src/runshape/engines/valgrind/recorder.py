"""Starts the recorder, and makes sense of how it ended."""

import os
import re
import resource
import shlex
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.native import find_native
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import bytes_text
from runshape.binary.elf import MAGIC, ElfFile, architecture_of
from runshape.engines.destination import Destination
from runshape.engines.launch import Launch, find_program, supervise
from runshape.engines.valgrind.instruction_meter import InstructionMeter
from runshape.engines.valgrind.journal import settle_journal, wait_for_survivors
from runshape.engines.valgrind.limits import Findings, read_messages
from runshape.runs.machine import Machine
from runshape.runs.recording.files import MANIFEST_NAME, MESSAGES_NAME
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.manifest import RunEnd, RunStart, append_end

MISSING_RECORDER = (
    "The recorder is not built: Valgrind's development files were missing when Runshape was installed. "
    "Run `sudo apt install valgrind pkg-config`, then `pip install --force-reinstall --no-cache-dir .` "
    "in Runshape's source folder."
)

_MAX_STACK_BYTES = 1 << 30
_RECORDER_ADDRESS = 0x5800_0000
_ALLOCATED = 2


def valgrind_version() -> str | None:
    """Of the core that the recorder was linked with; None if there is no recorder."""
    path = find_native("valgrind-version")
    return path.read_text().strip() if path else None


def run_recorder(
    start: RunStart,
    launch: Launch,
    destination: Destination,
    *,
    force: bool,
    one_core: bool,
    notify: Callable[[str], None],
    progress: Progress,
) -> Recording:
    """If the recorder itself fails, what it wrote stays, and the failure is raised."""
    launcher = find_native("runshape-launcher")
    if launcher is None:
        raise RunshapeError(MISSING_RECORDER)
    program = find_program(start.command[0], launch.directory, launch.environment)
    _check_program(start.command[0], program)
    folder = destination.folder
    absolute = Path(os.path.realpath(folder))
    options = ["--die-with-parent", *_options(start, absolute, one_core)]
    destination.begin(start, force=force)

    # Valgrind would take a name that starts with a dash for an option.
    command = [str(program), *start.command[1:]] if start.command[0].startswith("-") else start.command
    meter = InstructionMeter(folder)

    def show_progress() -> None:
        if progress is not no_progress:
            progress("Recording instructions", meter.read(), None)

    with _library_folder(launcher.parent) as library:
        process = launch.start(launcher, [str(launcher), *options, *command], VALGRIND_LIB=str(library))
        outcome = supervise(process, show_progress)
        destination.check_in_place()
        have_ended = wait_for_survivors(absolute, is_interrupted=bool(outcome.interrupted_by), notify=notify)
    destination.check_in_place()

    log = folder / MESSAGES_NAME
    found = read_messages(log, options, program_failed=outcome.exit_status != 0)
    with suppress(OSError):  # On a full disk the recording is marked incomplete by the lack of its end.
        if have_ended:
            settle_journal(folder)
            if not log.stat().st_size:
                log.unlink()
        append_end(folder, outcome, found.fatal + found.refusals)
    recording = Recording(folder, progress)
    _raise_failure(recording, outcome, found)
    return recording


def _raise_failure(recording: Recording, outcome: RunEnd, found: Findings) -> None:
    folder, failure = recording.folder, found.failure
    if found.fatal:
        raise RunshapeError(found.fatal[0])
    if not recording.processes and not recording.failed_writes and not outcome.interrupted_by:
        if not (folder / MESSAGES_NAME).exists():
            (folder / MANIFEST_NAME).unlink()
        cause = failure or _memory_limit() or "it says why above"
        raise LaunchError(f"Valgrind could not start {recording.info.command[0]}: {cause}.", 126)
    if failure and not recording.info.complete:
        raise RunshapeError(f"The recorder failed: {failure}")
    if recording.failed_writes or recording.info.exit_status is None:
        raise RunshapeError(
            f"Cannot write all of {folder}: the disk or a file size limit is full. "
            "It is marked incomplete, and its whole intervals are kept. Make room and record again."
        )
    if recording.unsupported and outcome.exit_status:
        raise RunshapeError(recording.unsupported[0])


def _memory_limit() -> str | None:
    """Under a low one, Valgrind dies without a word."""
    limit_bytes = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit_bytes == resource.RLIM_INFINITY:
        return None
    return f"unless it says why above, `ulimit -v`, at {bytes_text(limit_bytes)}, is too low"


def _check_program(name: str, program: Path) -> None:
    with program.open("rb") as file:
        header = file.read(20)
    if header.startswith(MAGIC) and architecture_of(header) != os.uname().machine:
        raise LaunchError(f"Cannot record {name}: it is not a 64-bit {os.uname().machine} program.", 126)
    if header.startswith(MAGIC) and _is_cut(program):
        raise LaunchError(f"Cannot record {name}: it is cut short. Copy or build it again.", 126)
    if header.startswith(MAGIC) and (size_bytes := _size_if_over_recorder(program)):
        raise LaunchError(
            f"Cannot record {name}: its code and static data take {bytes_text(size_bytes)}, and Valgrind's "
            f"limit is {bytes_text(_RECORDER_ADDRESS)}. Allocate its large arrays at run time.",
            126,
        )
    if program.stat().st_mode & 0o6000:
        raise LaunchError(f"Cannot record {name}: it is setuid or setgid. Record a plain copy of it.", 126)


def _is_cut(program: Path) -> bool:
    try:
        return ElfFile(program).is_cut
    except RunshapeError:
        return True


def _size_if_over_recorder(program: Path) -> int:
    """What it takes in memory, if that reaches across the address at which the recorder is loaded."""
    with suppress(RunshapeError):
        loaded = [each for each in ElfFile(program).sections.values() if each.flags & _ALLOCATED]
        start = min((each.address for each in loaded), default=0)
        end = max((each.address + each.size_bytes for each in loaded), default=0)
        if start < _RECORDER_ADDRESS < end:
            return end - start
    return 0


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
        f"--share={folder}",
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
