"""The names of a recording's files, and which files in its folder are its own."""

import re
from pathlib import Path

from runshape.io.chunks import FileKind

RECORDING = FileKind("part of a Runshape recording", b"\x89RUNREC\n", version=1)
MANIFEST_NAME = "run"
JOURNAL_NAME = "run.journal"
PRIVATE_NAME = "run.private"
MESSAGES_NAME = "valgrind-messages.log"
LOCK_NAME = ".runshape.lock"
PROCESS_FILES = "[0-9]*.process"
FAILED_WRITES = "[0-9]*.process.failed"
RESULT_NAMES = ("phases.json", "points.simpoints", "points.weights", "report.html", "whole-program.json")
"""What `run` and `suite` write beside a recording."""


def is_own_file(path: Path) -> bool:
    """Whether recording wrote this entry of a recording's folder."""
    if not path.is_file():
        return False
    if path.name in (MANIFEST_NAME, JOURNAL_NAME, PRIVATE_NAME) or path.match(PROCESS_FILES):
        with path.open("rb") as file:
            return RECORDING.magic.startswith(file.read(len(RECORDING.magic)))
    if path.match(FAILED_WRITES):
        return not path.stat().st_size
    if older_log := re.fullmatch(r"valgrind-(\d+)\.log", path.name):
        return any(path.parent.glob(f"{older_log[1]}-*.process"))
    return path.name in (MESSAGES_NAME, LOCK_NAME)
