"""Records under Valgrind."""

import subprocess
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.engines.launch import Launch
from runshape.engines.recorder import Findings
from runshape.engines.valgrind.limits import read_messages
from runshape.engines.valgrind.tool import (
    Tool,
    common_options,
    lasting_options,
    users_options,
    valgrind_version,
)
from runshape.runs.recording.files import MESSAGES_NAME


class ValgrindRecorder:
    name = "valgrind"

    def __init__(self, command: Sequence[str], launch: Launch, cpu: str) -> None:
        self.description = f"on Valgrind {valgrind_version()}"
        self._tool, self._cpu = Tool(command, launch), cpu

    def started(
        self, folder: Path, options: Sequence[str]
    ) -> AbstractContextManager["subprocess.Popen[bytes]"]:
        try:
            (folder / MESSAGES_NAME).touch()
        except OSError as error:
            raise RunshapeError(
                f"Cannot write {folder}: {error.strerror}. Choose a place that is writable and has room."
            ) from error
        own = [*common_options("runshape", folder, self._cpu), f"--share={folder}", "--layout=common"]
        return self._tool.started([*own, *options, *users_options()])

    def findings(self, folder: Path, *, program_failed: bool, have_ended: bool) -> Findings:
        log = folder / MESSAGES_NAME
        found = read_messages(log, lasting_options(), program_failed=program_failed)
        with suppress(OSError):
            if have_ended and not log.stat().st_size:
                log.unlink()
        return found
