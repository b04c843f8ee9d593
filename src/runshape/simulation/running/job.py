"""One run of one region as a job, and the start of an attempt at it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.jobs.cluster import Task, abandonment_check
from runshape.base.jobs.named_files import FileState
from runshape.base.jobs.process import MAX_ATTEMPTS, IsAbandoned, run_attempt
from runshape.io.plain_json import from_json, json_text
from runshape.simulation.cutting.result import Region
from runshape.simulation.running.folder import RegionKey, ResultsFolder
from runshape.simulation.running.setup import Setup

TASK = Task(__name__, json_text)


@dataclass(frozen=True)
class Job:
    name: str
    """Of its folder."""
    region: Region
    path: str
    """Of the region's file, absolute."""
    state: FileState
    """Of that file, when the command started."""
    setup: Setup
    output: str
    claim: str

    @property
    def folder(self) -> ResultsFolder:
        return ResultsFolder(Path(self.output), self.claim)

    @property
    def key(self) -> RegionKey:
        region = self.region
        return RegionKey(self.state.digest, region.interval, region.start, region.length, region.warmup)


def parse_job(text: str | bytes) -> Job:
    return from_json(Job, json.loads(text))


def run_job(job: Job, is_abandoned: IsAbandoned) -> None:
    """Returns once the folder holds an outcome, good or bad. Raises a RunshapeError if it does not."""
    folder = job.folder
    if not folder.is_claimed:
        raise RunshapeError(
            f"{os.uname().nodename} does not see this simulation in {folder.path}. "
            "Every worker must share that folder, under the same path."
        )
    if folder.outcome(job.name):
        return
    attempt, lost = folder.new_attempt(job.name)
    if lost >= MAX_ATTEMPTS:
        raise RunshapeError(f"It was cut off {lost} times. Give the workers more time or memory.")
    said = run_attempt("runshape.simulation.running.attempt", attempt, json_text(job), is_abandoned)
    if not folder.outcome(job.name):
        raise RunshapeError(said)


def work(job: str, version: str) -> None:
    """What a Dask worker is told to call."""
    is_abandoned = abandonment_check(version)
    run_job(parse_job(job), is_abandoned)
