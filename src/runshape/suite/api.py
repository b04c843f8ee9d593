"""Running a suite of workloads."""

import math
import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from runshape.base.arguments import StrPath, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.extras import require_extra
from runshape.base.jobs.cluster import SCHEDULER_WAIT_SECONDS, Task, connected, quiet_dask, run_on_cluster
from runshape.base.jobs.local import run_here
from runshape.base.jobs.process import Ended
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import plural
from runshape.engines.launch import program_environment
from runshape.io.files import write_together
from runshape.io.plain_json import json_text, public_fields
from runshape.outputs import check_outputs
from runshape.suite.batch import batch_jobs
from runshape.suite.folder import Receipt, SuiteFolder, Vectors, is_whole, read_receipt
from runshape.suite.job import Job, run_job
from runshape.suite.result import Suite, SuitePlan, Workload, WorkloadResult
from runshape.suite.suite_toml import read_suite

_TASK = Task("runshape.suite.cluster", json_text)
_REWRITE_SECONDS = 30


def run_suite(
    suite: StrPath,
    output: StrPath,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    local: bool = False,
    wait: float | None = None,
    force: bool = False,
    notify: Callable[[str], None] = lambda line: None,
    progress: Progress = no_progress,
) -> Suite:
    """Record and analyse each workload of the TOML file `suite`, and compare them in the folder `output`.

    They run on the Dask cluster of `scheduler`, or else on the file's [cluster] unless `local` is set, or
    else here. At most `jobs` run at once: by default one for each core, or for each thread of the workers.
    A cluster is given up after `wait` seconds without a worker: by default 60, or never for a batch queue.

    Finished work is skipped unless it is outdated or `force` is set. A workload that fails is no error
    here: see the result's `failed`. `notify` is called with a line about each event.
    """
    jobs = None if jobs is None else whole_number("jobs", jobs)
    if scheduler is not None and (local or not scheduler.strip()):
        raise RunshapeError("Give either a scheduler's address, such as tcp://node1:8786, or local.")
    plan = read_suite(suite)
    if local or scheduler:
        plan = replace(plan, queue=None)
    if scheduler or plan.queue:
        require_extra("cluster", *(() if plan.queue else ("distributed",)))

    folder = SuiteFolder(Path(os.path.realpath(output)))
    ledger = _Ledger(plan, folder)
    with ExitStack() as stack:
        with _writing(output):
            check_outputs([folder.index, folder.summary], _inputs(plan))
            for workload in plan.workloads:
                folder.check_replaceable(workload.name)
            stack.enter_context(folder.claimed(notify))
            waiting = []
            for done, workload in enumerate(plan.workloads):
                progress("Checking finished work", done, len(plan.workloads))
                job = Job(workload, _environment(workload), plan.path, str(folder.path), folder.run)
                if not force and (receipt := _still_valid(job, notify)):
                    ledger.add(replace(receipt.result, status="cached"), receipt.vectors)
                else:
                    folder.check_may_run_again(workload.name)
                    waiting.append(job)
        if waiting:
            turns = stack.enter_context(_started(plan, waiting, jobs, scheduler, wait, notify))
            notify(f"Running {len(waiting):,} of {plural(len(plan.workloads), 'workload')}.")
            try:
                for ended in turns:
                    for each in ended:
                        result = ledger.add_ended(each)
                        notify(f"[{len(ledger.results)}/{len(plan.workloads)}] {_event_text(result)}")
                    progress("Running workloads", len(ledger.results), len(plan.workloads))
                    ledger.write_if_due()
            except (KeyboardInterrupt, RunshapeError):
                ledger.write()
                raise
        return ledger.write()


class _Ledger:
    """The results so far, which the index and the summary follow."""

    def __init__(self, plan: SuitePlan, folder: SuiteFolder) -> None:
        self.results: dict[str, WorkloadResult] = {}
        self._vectors: dict[str, Vectors] = {}
        self._plan = plan
        self._folder = folder
        self._written: int | None = None
        self._due = 0.0

    def add(self, result: WorkloadResult, vectors: Vectors) -> WorkloadResult:
        self.results[result.name] = result
        if vectors:
            self._vectors[result.name] = vectors
        return result

    def add_ended(self, ended: Ended[Job]) -> WorkloadResult:
        workload = ended.job.workload
        if receipt := self._folder.outcome(workload.name, is_expected=not ended.error):
            return self.add(receipt.result, receipt.vectors)
        with _writing(self._folder.path):
            self._folder.set_aside(workload.name)
            self._folder.forget_failure(workload.name)
        error = ended.error or "Its results did not appear. Every worker must share the suite's folder."
        return self.add(WorkloadResult(workload.name, "failed", workload.command, error=error), {})

    def write_if_due(self) -> None:
        if self._written != len(self.results) and time.monotonic() > self._due:
            self.write()

    def write(self) -> Suite:
        from runshape.suite.index_page import suite_page
        from runshape.suite.resemblance import compare_workloads

        names = [workload.name for workload in self._plan.workloads]
        suite = Suite(
            source=self._plan.path,
            workloads=tuple(self.results[name] for name in names if name in self.results),
            pending=tuple(name for name in names if name not in self.results),
            resemblance=compare_workloads(
                {name: self._vectors[name] for name in names if name in self._vectors}
            ),
        )
        summary = json_text({"schema": 1, **public_fields(suite)})
        write_together(
            [(self._folder.summary, summary), (self._folder.index, suite_page(suite, self._folder.path))]
        )
        self._written, self._due = len(self.results), time.monotonic() + _REWRITE_SECONDS
        return suite


@contextmanager
def _started(
    plan: SuitePlan,
    waiting: Sequence[Job],
    jobs: int | None,
    scheduler: str | None,
    wait: float | None,
    notify: Callable[[str], None],
) -> Iterator[Generator[list[Ended[Job]], None, None]]:
    at_once = min(jobs or len(waiting), len(waiting))
    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(quiet_dask())
            client = stack.enter_context(connected(scheduler))
            patience = SCHEDULER_WAIT_SECONDS if wait is None else wait
            turns = run_on_cluster(client, waiting, _TASK, at_once, patience, notify)
        elif plan.queue:
            stack.enter_context(quiet_dask())
            batch = stack.enter_context(batch_jobs(plan.queue, at_once, waiting[0].folder.private, plan.path))
            client = stack.enter_context(connected(batch.cluster))
            patience = math.inf if wait is None else wait
            turns = run_on_cluster(client, waiting, _TASK, at_once, patience, notify, batch.tend)
        else:
            turns = run_here(waiting, run_job, jobs or len(os.sched_getaffinity(0)))
        yield stack.enter_context(closing(turns))


def _inputs(plan: SuitePlan) -> Iterator[StrPath | None]:
    yield plan.path
    for workload in plan.workloads:
        yield from (workload.stdin, workload.machine, *workload.inputs)
        yield from (Path(workload.cwd, word) for word in workload.command)


def _environment(workload: Workload) -> dict[str, str]:
    """Ours, less the shell's notes about itself, in an order that does not depend on the shell."""
    ours = {name: value for name, value in program_environment().items() if name not in ("_", "OLDPWD")}
    return dict(sorted((ours | {"PWD": workload.cwd} | workload.env).items()))


def _still_valid(job: Job, notify: Callable[[str], None]) -> Receipt | None:
    folder, name = job.folder, job.workload.name
    reason = None
    for place in (folder.finished(name), folder.earlier(name)):
        receipt = read_receipt(place)
        if (
            not receipt
            or not receipt.fingerprint
            or receipt.result.name != name
            or not is_whole(place, receipt)
        ):
            reason = reason or ("its results are damaged" if place.exists() else None)
        elif change := job.subject.change_since(receipt.fingerprint):
            reason = reason or f"{change} changed"
        else:
            if place == folder.earlier(name):
                folder.restore(name)
            folder.forget_failure(name)
            return receipt
    if reason:
        notify(f"{name} runs again: {reason}.")
    return None


def _event_text(result: WorkloadResult) -> str:
    if result.error:
        return f"{result.name} failed. {result.error}"
    return f"{result.name} finished in {result.seconds:,.1f} s."


@contextmanager
def _writing(output: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunshapeError(
            f"Cannot write {output}: {error.strerror}. Choose a folder that is writable and has room."
        ) from error
