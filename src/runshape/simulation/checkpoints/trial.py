"""Runs a new checkpoint once, so that none is handed over that does not end as recorded."""

import subprocess
import time
from pathlib import Path
from threading import Event

from runshape.base.errors import RunshapeError

_CANNOT_START = 2
_LEAST_SECONDS, _SECONDS_PER_INSTRUCTION = 60, 1e-7
_TICK_SECONDS = 0.1


class NotAsRecorded(RunshapeError):
    """Its text completes "In interval N, ..."."""


def try_out(path: Path, instructions: int, likely_cause: str, cancelled: Event) -> tuple[str, ...]:
    """A warning if this machine does not let it start."""
    try:
        process = subprocess.Popen(
            [path, "--confine"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
    except OSError as error:
        return (_untried(f"{error.strerror}."),)
    deadline = time.monotonic() + _LEAST_SECONDS + _SECONDS_PER_INSTRUCTION * instructions
    said = None
    with process:
        while said is None and not cancelled.is_set() and time.monotonic() < deadline:
            try:
                said = process.communicate(timeout=_TICK_SECONDS)[1].strip()
            except subprocess.TimeoutExpired:
                continue
        process.kill()
    if process.returncode == _CANNOT_START:
        return (_untried(said or ""),)
    if process.returncode:
        cause = (said or "The checkpoint did not come to its end.").rstrip(".")
        raise NotAsRecorded(f"{cause[0].lower()}{cause[1:]} when it was tried. {likely_cause}")
    return ()


def _untried(cause: str) -> str:
    return f"The checkpoints could not be tried here: {cause} Run each once, and see that it exits with 0."
