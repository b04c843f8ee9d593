"""Starts the recorder, and makes sense of how it ended."""

import os
import resource
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import bytes_text
from runshape.engines.destination import Destination
from runshape.engines.launch import Launch, supervise
from runshape.engines.private_file import invocation_of
from runshape.engines.valgrind.instruction_meter import InstructionMeter
from runshape.engines.valgrind.journal import settle_journal, wait_for_survivors
from runshape.engines.valgrind.limits import Findings, read_messages
from runshape.engines.valgrind.tool import Tool, common_options, lasting_options, users_options
from runshape.runs.machine import Machine
from runshape.runs.recording.files import MANIFEST_NAME, MESSAGES_NAME, PRIVATE_NAME
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.manifest import RunEnd, RunStart, append_end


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
    tool = Tool(start.command, launch)
    folder = destination.folder
    absolute = Path(os.path.realpath(folder))
    options = _options(start, absolute, one_core)
    destination.begin(start, invocation_of(start.command, launch, lasting_options()), force=force)
    meter = InstructionMeter(folder)

    def show_progress() -> None:
        if progress is not no_progress:
            progress("Recording instructions", meter.read(), None)

    with tool.started(options) as process:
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
            (folder / PRIVATE_NAME).unlink()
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


def _options(start: RunStart, folder: Path, one_core: bool) -> list[str]:
    options = [
        *common_options("runshape", folder, start.cpu),
        f"--share={folder}",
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
    return options + users_options()


def _machine_option(machine: Machine) -> str:
    numbers = [machine.line_bytes]
    for level in (machine.l1i, machine.l1d, machine.l2, machine.ll):
        numbers += (machine.sets(level), level.ways) if level else (0, 0)
    numbers += machine.branches.counters, machine.branches.history_bits, machine.branches.targets
    return f"--machine={','.join(map(str, numbers))}"
