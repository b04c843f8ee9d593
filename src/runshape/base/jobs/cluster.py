"""Runs jobs on a Dask cluster, one for each thread of its workers."""

import logging
import secrets
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from runshape.base.errors import RunshapeError
from runshape.base.jobs.process import MAX_ATTEMPTS, AnyJob, Ended, IsAbandoned
from runshape.base.version import __version__
from runshape.base.wording import shortened

SCHEDULER_WAIT_SECONDS = 60

_CONNECT_SECONDS = 10
_TICK_SECONDS = 1
_QUIET_SECONDS = 3
# Sent as text, since a worker that lacks Runshape would shut down on failing to unpickle a function of ours.
_TASK = "from {module} import work; work(job, version)"


class Task(NamedTuple):
    """How a job gets to a worker."""

    module: str
    """Its `work(job, version)` is called there."""
    job_text: Callable[[Any], str]


@contextmanager
def quiet_dask() -> Iterator[None]:
    """Dask logs tracebacks for the failures that are reported here in a line."""
    import distributed  # noqa: F401, as importing it sets the levels.

    names = ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio")
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for logger in levels:
            logger.setLevel(logging.CRITICAL + 1)
        try:
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client of a cluster object, or of the scheduler at an address."""
    import distributed

    connect: Any = distributed.Client
    try:
        client = connect(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError, AssertionError) as error:
        raise RunshapeError(
            f"Cannot reach a Dask scheduler at {scheduler}: {cause_text(error)}. "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from error
    try:
        yield client
    finally:
        with suppress(OSError):
            client.close()


def run_on_cluster(
    client: Any,
    jobs: Sequence[AnyJob],
    task: Task,
    at_once: int,
    wait_seconds: float,
    notify: Callable[[str], None],
    tend: Callable[[int | None], None] = lambda _: None,
) -> Generator[list[Ended[AnyJob]], None, None]:
    """As `run_here`. `tend` is called on each turn, with the number running once none is left to start."""
    import distributed

    wait: Any = distributed.wait
    address = client.scheduler.address
    waiting = list(reversed(jobs))
    running: dict[Any, AnyJob] = {}
    run, code = secrets.token_hex(6), _TASK.format(module=task.module)
    last_worker, has_said = time.monotonic(), False
    while waiting or running:
        slots = _slots(client, address)
        if slots:
            last_worker, has_said = time.monotonic(), False
        elif time.monotonic() - last_worker > wait_seconds:
            raise RunshapeError(
                f"The scheduler at {address} has had no workers for {wait_seconds:g} s. "
                "Start some, or raise --wait. Finished work is kept."
            )
        elif not has_said and time.monotonic() - last_worker > _QUIET_SECONDS:
            notify(f"Waiting for a worker to join {address}.")
            has_said = True
        # Given all at once, Dask would queue them behind one another on the first worker to join.
        while waiting and len(running) < min(slots, at_once):
            job = waiting.pop()
            key = f"runshape-{run}-{len(waiting)}"
            names = {"job": task.job_text(job), "version": __version__}
            running[client.submit(exec, code, names, key=key, retries=MAX_ATTEMPTS)] = job
        tend(None if waiting else len(running))
        if running:
            with suppress(TimeoutError, distributed.CancelledError), client.as_current():
                wait(list(running), _TICK_SECONDS, "FIRST_COMPLETED")
        else:
            time.sleep(_TICK_SECONDS / 4)
        done = [future for future in running if future.status in ("finished", "error", "cancelled")]
        if any(future.status == "cancelled" for future in done):
            _slots(client, address)
        yield [Ended(running.pop(future), _failure(future)) for future in done]


def abandonment_check(version: str) -> IsAbandoned:
    """For a task. Dask cannot stop one that has begun, so it looks for itself whether it is still wanted."""
    import distributed

    if version != __version__:
        raise RunshapeError(f"The worker has Runshape {__version__}. Install {version} there.")
    worker = distributed.get_worker()
    key = worker.get_current_task()

    def is_abandoned() -> bool:
        task = worker.state.tasks.get(key)
        return task is None or task.state == "cancelled" or worker.status.name in ("closing", "closed")

    return is_abandoned


def cause_text(error: BaseException) -> str:
    return shortened(" ".join(str(error).split()), 300).rstrip(".") or type(error).__name__


def _slots(client: Any, address: str) -> int:
    try:
        if client.status != "running":
            raise ConnectionError
        return sum(client.nthreads(callback_timeout=6 * _CONNECT_SECONDS).values())
    except (OSError, AttributeError, RuntimeError) as error:
        raise RunshapeError(
            f"The scheduler at {address} was lost. Finished work is kept: run the command again."
        ) from error


def _failure(future: Any) -> str | None:
    import distributed

    if future.status != "error":
        return None if future.status == "finished" else "The scheduler cancelled it."
    error = future.exception()
    if isinstance(error, RunshapeError):
        return str(error)
    if isinstance(error, distributed.KilledWorker):
        return "Each worker that took it died. Give the workers more time or memory."
    return f"The cluster could not run it: {cause_text(error)}. Is Runshape installed on every worker?"
