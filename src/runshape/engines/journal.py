"""Waits for a run's last process, then puts what the journal holds where it belongs."""

import itertools
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from runshape.base.wording import plural, shortened
from runshape.engines.launch import STOPPING_SIGNALS, handling
from runshape.io.chunks import ChunkReader, Fields, encode_chunk
from runshape.io.locks import is_locked
from runshape.runs.recording.files import JOURNAL_NAME, MANIFEST_NAME, RECORDING
from runshape.runs.recording.roster import ROSTER_TAGS, ProcessId

IDLE_SECONDS = 10.0
"""Processes that do no work for this long are taken for servers, which may never end."""

_QUIET_SECONDS = 1.0
_TICK_SECONDS = 0.05
_WORKING_TICKS = 10


def wait_for_survivors(folder: Path, *, is_interrupted: bool, notify: Callable[[str], None]) -> bool:
    """Whether all that the program started have ended. Until then they hold the journal's lock."""
    stop: list[int] = []

    def have_ended_within(seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while (is_held := is_locked(folder / JOURNAL_NAME)) and not stop and time.monotonic() < deadline:
            time.sleep(_TICK_SECONDS)
        return not is_held

    with handling(STOPPING_SIGNALS, stop.append):
        if have_ended_within(_QUIET_SECONDS):
            return True
        if is_interrupted or stop:
            return False
        before = _cpu_ticks(folder)
        pids = shortened(", ".join(map(str, sorted(before))), 60)
        who = f"{plural(len(before), 'process', 'processes')} ({pids})" if before else "processes"
        notify(f"The program has ended. Waiting for {who} that it left running; Ctrl-C stops waiting.")
        while not have_ended_within(IDLE_SECONDS):
            now = _cpu_ticks(folder)
            worked = sum(ticks - before.get(pid, 0) for pid, ticks in now.items())
            if stop or (worked < _WORKING_TICKS and now.keys() == before.keys()):
                return False
            before = now
    return True


def _cpu_ticks(folder: Path) -> dict[int, int]:
    """Of the processes that hold the journal and their ended children, by their pid in our namespace."""
    journal, found = str(folder / JOURNAL_NAME), {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if any(os.path.realpath(each) == journal for each in (process / "fd").iterdir()):
                fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
                found[int(process.name)] = sum(map(int, fields[11:15]))
    return found


def stop_reasons(folder: Path) -> list[str]:
    """Why the native engine ended processes. Each goes on from "The program"."""
    reasons = []
    for chunk in ChunkReader(folder / JOURNAL_NAME, RECORDING):
        if chunk.tag == b"STOP":
            fields = Fields(chunk.payload)
            _pid, _started_us, reason = fields.number(), fields.number(), fields.text()
            reasons.append(reason)
    return list(dict.fromkeys(reasons))


def settle_journal(folder: Path) -> None:
    """Give each process that could make no file its own, and move the roster to the manifest.

    A journal that is not whole stays, and readers report it.
    """
    reader = ChunkReader(folder / JOURNAL_NAME, RECORDING)
    files: dict[ProcessId, Path] = {}
    roster = []
    for chunk in reader:
        if chunk.tag in ROSTER_TAGS:
            roster.append(encode_chunk(chunk.tag, chunk.payload))
        elif chunk.tag == b"HOLD":
            fields = Fields(chunk.payload)
            process = ProcessId(fields.number(), fields.number())
            if process not in files:
                names = (folder / f"{process.pid}-{number}.process" for number in itertools.count())
                files[process] = next(path for path in names if not os.path.lexists(path))
            with files[process].open("ab") as file:
                file.write(chunk.payload[fields.position :])
    if not reader.damage and not reader.is_cut:
        with (folder / MANIFEST_NAME).open("ab") as file:
            file.write(b"".join(roster))
        reader.path.unlink()
