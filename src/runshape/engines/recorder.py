"""Starts either engine, and makes sense of how it ended."""

import os
import resource
import subprocess
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import bytes_text
from runshape.engines.destination import Destination
from runshape.engines.instruction_meter import InstructionMeter
from runshape.engines.journal import settle_journal, wait_for_survivors
from runshape.engines.launch import supervise
from runshape.runs.machine import Machine
from runshape.runs.recording.files import MANIFEST_NAME, MESSAGES_NAME, PRIVATE_NAME
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.manifest import RunEnd, RunStart, append_end


@dataclass(frozen=True)
class Findings:
    fatal: list[str]
    """Limits at which the engine ended a process."""
    refusals: list[str]
    """Limits at which the program was refused something, and so may have run differently."""
    failure: str | None
    """Any other failure of the engine's own."""


class Recorder(Protocol):
    """An engine, with a command that it has found fit to record."""

    name: str
    description: str

    def started(
        self, folder: Path, options: Sequence[str]
    ) -> AbstractContextManager["subprocess.Popen[bytes]"]:
        """`options` are those of native/recording/settings.h."""

    def findings(self, folder: Path, *, program_failed: bool, have_ended: bool) -> Findings:
        """`have_ended` says whether all processes have."""


def run_recorder(
    recorder: Recorder,
    start: RunStart,
    destination: Destination,
    *,
    one_core: bool,
    notify: Callable[[str], None],
    progress: Progress,
) -> Recording:
    """The destination has begun. If the engine fails, what it wrote stays, and the failure is raised."""
    folder = destination.folder
    absolute = Path(os.path.realpath(folder))
    meter = InstructionMeter(folder)

    def show_progress() -> None:
        if progress is not no_progress:
            progress("Recording instructions", meter.read(), None)

    with recorder.started(absolute, _options(start, one_core)) as process:
        outcome = supervise(process, show_progress)
        destination.check_in_place()
        have_ended = wait_for_survivors(absolute, is_interrupted=bool(outcome.interrupted_by), notify=notify)
    destination.check_in_place()

    found = recorder.findings(folder, program_failed=outcome.exit_status != 0, have_ended=have_ended)
    with suppress(OSError):  # On a full disk the recording is marked incomplete by the lack of its end.
        if have_ended:
            settle_journal(folder)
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
            (folder / PRIVATE_NAME).unlink()
            (folder / MANIFEST_NAME).unlink()
        cause = failure or _memory_limit() or "it says why above"
        raise LaunchError(f"The recorder could not start {recording.info.command[0]}: {cause}.", 126)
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


def _options(start: RunStart, one_core: bool) -> list[str]:
    options = [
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
    return options


def _machine_option(machine: Machine) -> str:
    numbers = [machine.line_bytes]
    for level in (machine.l1i, machine.l1d, machine.l2, machine.ll):
        numbers += (machine.sets(level), level.ways) if level else (0, 0)
    numbers += machine.branches.counters, machine.branches.history_bits, machine.branches.targets
    return f"--machine={','.join(map(str, numbers))}"
