"""Simulating a folder of regions."""

import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from runshape.base.arguments import StrPath, path_list, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.extras import require_extra
from runshape.base.jobs.cluster import SCHEDULER_WAIT_SECONDS, connected, quiet_dask, run_on_cluster
from runshape.base.jobs.local import run_here
from runshape.base.jobs.process import Ended
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import duration_text, plural
from runshape.outputs import check_outputs
from runshape.simulation.cutting.result import Regions
from runshape.simulation.cutting.saved import load_regions
from runshape.simulation.running.folder import ResultsFolder
from runshape.simulation.running.job import TASK, Job, run_job
from runshape.simulation.running.ledger import Ledger
from runshape.simulation.running.native import processor_name
from runshape.simulation.running.result import CHAMPSIM, COMMAND, NATIVE, Simulation
from runshape.simulation.running.saved import check_replaceable
from runshape.simulation.running.setup import set_up

DEFAULT_REPEATS = 5
MAX_REPEATS = 1000
_REWRITE_SECONDS = 5

Notify = Callable[[str], None]


def simulate(
    regions: StrPath | Regions,
    output: StrPath,
    *,
    champsim: StrPath | None = None,
    command: str | None = None,
    native: bool = False,
    repeats: int | None = None,
    depends: StrPath | Sequence[StrPath] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    wait: float = SCHEDULER_WAIT_SECONDS,
    timeout: float | None = None,
    force: bool = False,
    notify: Notify = lambda line: None,
    progress: Progress = no_progress,
) -> Simulation:
    """Run each of the `regions` that `cut` wrote, and keep the simulator's output in the folder `output`.

    Give one of `champsim`, its program; `command`, a template with {file}, {warmup}, {length}, {interval},
    {start} and {out}; and `native`, which times each checkpoint `repeats` times, by default 5. They run here,
    or on the Dask cluster of `scheduler`, which is given up after `wait` seconds without a worker. At most
    `jobs` run at once: by default one for each core or worker's thread, but natively one. A run fails after
    `timeout` seconds.

    A finished run is kept unless its region, the simulator, a file in `depends` or the command has changed,
    or `force` is set; then it moves to `earlier` in the folder. A region that fails is no error here: see the
    result's `failed`. `notify` is called with a line about each event.
    """
    kind, given = _chosen(champsim, command, native, scheduler)
    if repeats is not None and not native:
        raise RunshapeError("Only native runs are repeated. Leave out the repeats.")
    repeats = whole_number("repeats", DEFAULT_REPEATS if repeats is None else repeats, most=MAX_REPEATS)
    repeats = repeats if native else 1
    jobs = (1 if native else None) if jobs is None else whole_number("jobs", jobs)
    if timeout is not None and not 0 < timeout < 1e9:
        raise RunshapeError(f"The timeout must be a positive number of seconds, not {timeout!r}.")
    if scheduler is not None:
        if not scheduler.strip():
            raise RunshapeError("The scheduler's address is empty. Give one such as tcp://node1:8786.")
        require_extra("cluster", "distributed")
    cut = regions if isinstance(regions, Regions) else load_regions(regions)
    folder = ResultsFolder(Path(os.path.realpath(output)))
    setup, warnings = set_up(kind, given, cut, depends=path_list(depends), timeout=timeout)
    ledger = Ledger(cut, setup, folder, Path(output), warnings)

    with ExitStack() as stack:
        with _writing(output):
            check_outputs([folder.listing], setup.states)
            check_replaceable(Path(output), is_marked=folder.private.is_dir())
            client = _client(scheduler, stack)
            stack.enter_context(folder.claimed(Path(output)))
            ledger.plan(repeats, progress)
            ledger.resume(repeats, force, notify)
        ledger.write()
        for interval, error in ledger.errors():
            notify(f"Interval {interval} failed. {error}")
        if waiting := ledger.waiting():
            some = len({job.region.file for job in waiting})
            times = f", to have {plural(repeats, 'repeat')} of each" if native else ""
            notify(f"Running {some:,} of {plural(len(cut.regions), 'region')}{times}.")
            if client:
                turns = run_on_cluster(client, waiting, TASK, jobs or len(waiting), wait, notify)
            else:
                turns = run_here(waiting, run_job, jobs or len(os.sched_getaffinity(0)))
            _follow(turns, waiting, ledger, notify, progress)
        return ledger.write()


def _chosen(
    champsim: StrPath | None, command: str | None, native: bool, scheduler: str | None
) -> tuple[str, str]:
    if (champsim is not None) + (command is not None) + bool(native) != 1:
        raise RunshapeError("Give one of champsim, command and native.")
    if champsim is not None:
        return CHAMPSIM, os.fspath(champsim)
    if native:
        return NATIVE, "a cluster" if scheduler else processor_name()
    if not isinstance(command, str):
        raise RunshapeError("The command must be one string, such as './simulator --trace {file}'.")
    return COMMAND, command


def _client(scheduler: str | None, stack: ExitStack) -> Any:
    """Before the folder is touched, so that a wrong address changes nothing."""
    if not scheduler:
        return None
    stack.enter_context(quiet_dask())
    return stack.enter_context(connected(scheduler))


def _follow(
    turns: Generator[list[Ended[Job]], None, None],
    jobs: Sequence[Job],
    ledger: Ledger,
    notify: Notify,
    progress: Progress,
) -> None:
    """Until all jobs have ended. If that is cut short, the listing still has all that did."""
    running = {job.name: job for job in jobs}
    due = 0.0
    try:
        with closing(turns):
            for ended in turns:
                for each in ended:
                    job = running[each.job.name]
                    receipt = job.folder.outcome(job.name, is_expected=not each.error)
                    error = ledger.add(job, receipt, each.error)
                    del running[job.name]
                    event = f"[{len(jobs) - len(running)}/{len(jobs)}] Interval {job.region.interval}"
                    if error:
                        notify(f"{event} failed. {error}")
                    elif receipt and (nanoseconds := receipt.run.figures.get("nanoseconds")):
                        notify(f"{event} took {duration_text(nanoseconds)} of CPU time.")
                    elif receipt:
                        notify(f"{event} finished in {duration_text(receipt.run.seconds * 1e9)}.")
                progress("Simulating", len(jobs) - len(running), len(jobs))
                if ended and running and time.monotonic() > due:
                    ledger.write()
                    due = time.monotonic() + _REWRITE_SECONDS
    except BaseException:
        for job in running.values():
            if receipt := job.folder.outcome(job.name):
                ledger.add(job, receipt, None)
        results = ledger.write().results
        finished = sum(each.is_finished for each in results)
        notify(
            f"Finished and kept: {finished:,} of {plural(len(results), 'region')}. The same command resumes."
        )
        raise


@contextmanager
def _writing(output: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunshapeError(
            f"Cannot write {output}: {error.strerror}. Choose a folder that is writable and has room."
        ) from error
