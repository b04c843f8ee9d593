"""Every reason to think that a recording lacks part of its run, or holds part of another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from runshape.base.wording import command_text, plural, shortened
from runshape.runs.recording.manifest import Manifest
from runshape.runs.recording.process import ProcessFile
from runshape.runs.recording.roster import ProcessId, Roster

_MAX_NAMED_FAULTS = 5


class Contents(Protocol):
    """What was found in a recording's folder."""

    folder: Path
    manifest: Manifest
    roster: Roster | None
    processes: list[ProcessFile]
    strays: list[Path]
    failed_writes: list[Path]
    unsupported: list[str]
    is_being_written: bool


def find_faults(recording: Contents) -> list[str]:
    if recording.is_being_written:
        return [
            f"The recording is incomplete: {recording.folder} is still being written. "
            "Read it again when all of its processes have ended."
        ]
    faults = list(_of_run(recording))
    if not recording.failed_writes:
        if recording.roster:
            faults += _against_roster(recording, recording.roster)
        faults += _of_processes(recording.processes, recording.roster)
    if len(faults) > _MAX_NAMED_FAULTS:
        faults[_MAX_NAMED_FAULTS:] = [f"There are {len(faults) - _MAX_NAMED_FAULTS:,} more such faults."]
    return faults


def _of_run(recording: Contents) -> Iterator[str]:
    manifest = recording.manifest
    for damage in (manifest.damage, *(process.damage for process in recording.processes)):
        if damage:
            yield f"{damage}. What follows it is left out; copy the recording again, or record again."
    yield from recording.unsupported
    if recording.failed_writes:
        yield (
            "The recording is incomplete: the disk or a file size limit filled up while it was written. "
            "Make room, or use a longer --interval, and record again."
        )
    if manifest.end and manifest.end.interrupted_by:
        yield f"The recording is incomplete: the run was interrupted by {manifest.end.interrupted_by}."
    elif not manifest.end and not manifest.damage and not recording.failed_writes:
        yield "The recording is incomplete: `runshape` was killed, or this is a copy of a run under way."
    if not recording.processes and not recording.failed_writes:
        yield "The recording is incomplete: it has no process file."
    if recording.strays:
        yield (
            f"The recording is mixed with {plural(len(recording.strays), 'process file')} that its run did "
            f"not write, such as {recording.strays[0]}. Those are left out; move them away."
        )


def _against_roster(recording: Contents, roster: Roster) -> Iterator[str]:
    if roster.damage and recording.manifest.end:
        yield f"The recording may lack processes: {roster.damage}. Copy it again, or record again."
    held = {process.id for process in recording.processes}
    for process, program in roster.programs.items():
        who = _process_text(process, [program])
        if process not in held:
            yield (
                f"The recording is incomplete: the file of {who} is missing. "
                "Copy the recording again, or record again."
            )
        if lost := roster.lost_children(process):
            yield (
                f"The recording is incomplete: it has nothing of {plural(lost, 'child', 'children')} "
                f"of {who}. A child was killed as it started, or had no room to write."
            )


def _of_processes(processes: Sequence[ProcessFile], roster: Roster | None) -> Iterator[str]:
    later_files = Counter(process.pid for process in processes)
    for process in processes:
        later_files[process.pid] -= 1
        is_continued = later_files[process.pid] > 0
        if roster and not roster.damage:
            is_continued = process.id in roster.continued
        who = _process_text(process.id, process.command)
        if not process.has_ended and not process.damage:
            yield (
                f"The recording of {who} is incomplete: it was killed or is still running, "
                f"or {process.path.name} is cut short. Its whole intervals are kept."
            )
        elif process.has_ended and process.ended_by_exec and not is_continued:
            yield (
                f"The recording is incomplete: {who} went on as a program that it does not hold. "
                "The recorder cannot follow an exec of a 32-bit or setuid program, nor any under QEMU, "
                "nor one after a chroot, "
                "a change of user, or a `ulimit` or TMPDIR under which it cannot start."
            )


def _process_text(process: ProcessId, command: Sequence[str]) -> str:
    return f"process {process.pid} ({shortened(command_text(command), 60)})"
