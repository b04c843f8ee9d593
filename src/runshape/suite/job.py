"""A workload as a job, and the start of an attempt at it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.jobs.process import MAX_ATTEMPTS, IsAbandoned, run_attempt
from runshape.io.plain_json import from_json, json_text
from runshape.suite.fingerprint import Subject
from runshape.suite.folder import SuiteFolder
from runshape.suite.result import Workload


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


def parse_job(text: str | bytes) -> Job:
    return from_json(Job, json.loads(text))


def run_job(job: Job, is_abandoned: IsAbandoned) -> None:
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
    said = run_attempt("runshape.suite.attempt", attempt, json_text(job), is_abandoned)
    if not folder.outcome(name):
        raise RunshapeError(said)
