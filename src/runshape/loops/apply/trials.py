"""Runs builds of the program, for their output, their time and their races."""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.progress import Progress
from runshape.base.speedup import in_shuffled_turns

_RACE = "ThreadSanitizer: data race"
_SANITIZER = "halt_on_error=1 ignore_noninstrumented_modules=1 history_size=7"
"""With a shorter history, it drops a race whose first access it can no longer describe."""


class Run(NamedTuple):
    status: int | None
    """None if it was stopped for taking too long."""
    output: str
    errors: str
    seconds: float


class Trials:
    """In the current folder, with no input."""

    def __init__(self, arguments: Sequence[str], threads: int, folder: Path) -> None:
        self._arguments, self._times = arguments, folder / "times"
        self._environment = {
            **os.environ,
            "OMP_NUM_THREADS": str(threads),
            "RUNSHAPE_TIMES": str(self._times),
        }
        self.most_seconds: float | None = None

    def run(self, program: Path, most_seconds: float | None = None, **variables: str) -> Run:
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            start, status = time.perf_counter(), None
            process = subprocess.Popen(
                [program.name, *self._arguments],
                executable=program,
                env={**self._environment, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            try:
                status = _waited_for(process, most_seconds or self.most_seconds)
            finally:
                seconds = time.perf_counter() - start
                process.send_signal(signal.SIGKILL)
                process.wait()
            for file in (output, errors):
                file.seek(0)
            printed, said = (file.read().decode(errors="replace") for file in (output, errors))
            return Run(status, printed, said, seconds)

    def loop_seconds(self, program: Path, loops: int, schedule: str) -> Floats | None:
        """Of a timed build: a row for the loops, and one for the code after each. None if it failed."""
        self._times.write_text("")
        self.run(program, OMP_SCHEDULE=schedule)
        seconds = np.array(self._times.read_text().split(), float)
        is_whole = len(seconds) and not len(seconds) % (2 * loops)
        return seconds.reshape(-1, loops, 2).sum(axis=0).T if is_whole else None

    def in_turns(self, programs: Sequence[Path], turns: int, progress: Progress) -> list[list[Run]]:
        return in_shuffled_turns([partial(self.run, each) for each in programs], turns, progress)

    def sanitized(self, program: Path, most_seconds: float, archer: str) -> tuple[Run, str | None]:
        """Also gives the sanitizer's summary, if it found a race. Archer tells it of OpenMP's barriers."""
        run = self.run(program, most_seconds, TSAN_OPTIONS=_SANITIZER, OMP_TOOL_LIBRARIES=archer)
        found = [line.rpartition(_RACE)[2].strip() for line in run.errors.splitlines() if _RACE in line]
        return run, found[-1].rpartition("/")[2] if found else None


def _waited_for(process: "subprocess.Popen[bytes]", seconds: float | None) -> int | None:
    """Popen's own time limit would poll, and so add to short runs."""
    with suppress(OSError):
        descriptor = os.pidfd_open(process.pid)
        try:
            if not select.select([descriptor], [], [], seconds)[0]:
                return None
        finally:
            os.close(descriptor)
    status = process.wait()
    return 128 - status if status < 0 else status
