"""Starts one attempt at a workload and waits for it, in the same way here and on a cluster's worker."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened
from runshape.io.plain_json import from_json, json_text
from runshape.suite.fingerprint import Subject
from runshape.suite.folder import SuiteFolder
from runshape.suite.result import Workload

MAX_ATTEMPTS = 3

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_TICK_SECONDS = 0.2


@dataclass(frozen=True)
class Job:
    workload: Workload
    environment: dict[str, str]
    """All of the program's. It is the same on every machine, since even its size changes the counts."""
    source: str
    output: str
    run: str

    @property
    def folder(self) -> SuiteFolder:
        return SuiteFolder(Path(self.output), self.run)

    @property
    def subject(self) -> Subject:
        folder = self.folder
        own = {self.source, *map(str, (folder.private, folder.index, folder.summary))}
        return Subject(self.workload, self.environment, lambda path: path in own or folder.is_attempt(path))


@dataclass(frozen=True)
class Ended:
    """A job is over. Its outcome is in the suite's folder, unless `error` says why there is none."""

    job: Job
    error: str | None


def parse_job(text: str | bytes) -> Job:
    return from_json(Job, json.loads(text))


def run_job(job: Job, is_abandoned: Callable[[], bool]) -> None:
    """Returns once the folder holds an outcome, good or bad. Raises a RunshapeError if it does not."""
    folder, name = job.folder, job.workload.name
    if not folder.is_claimed:
        raise RunshapeError(
            f"{os.uname().nodename} does not see this suite in {folder.path}. "
            "Every worker must share that folder, under the same path."
        )
    if folder.outcome(name):
        return
    attempt, lost = folder.new_attempt(name)
    if lost >= MAX_ATTEMPTS:
        raise RunshapeError(f"It was cut off {lost} times. Give the workers more time or memory.")
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-m", "runshape.suite.attempt", attempt],
            env=os.environ | _ONE_THREAD,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        assert process.stdin
        # The pipe stays open: the attempt stops when it ends, even if this process is killed.
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(json_text(job).encode())
            process.stdin.flush()
            while process.returncode is None and not is_abandoned():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_TICK_SECONDS)
        if process.wait() < 0:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        if not folder.outcome(name):
            log.seek(0)
            said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise RunshapeError(shortened(said, 300) or f"It was stopped on {os.uname().nodename}.")
