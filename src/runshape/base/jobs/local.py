"""Runs jobs side by side on this machine."""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

from runshape.base.errors import RunshapeError
from runshape.base.jobs.process import AnyJob, Ended, IsAbandoned

_TICK_SECONDS = 1


def run_here(
    jobs: Sequence[AnyJob], run_job: Callable[[AnyJob, IsAbandoned], None], at_once: int
) -> Generator[list[Ended[AnyJob]], None, None]:
    """Those that have ended, at least once a second. Closing it stops the rest."""
    stopped = threading.Event()

    def run(job: AnyJob) -> Ended[AnyJob]:
        try:
            run_job(job, stopped.is_set)
        except (RunshapeError, OSError) as error:
            return Ended(job, str(error))
        return Ended(job, None)

    pool = ThreadPoolExecutor(at_once)
    try:
        running = {pool.submit(run, job) for job in jobs}
        while running:
            done, running = wait(running, _TICK_SECONDS, FIRST_COMPLETED)
            yield [future.result() for future in done]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stopped.set()
        pool.shutdown()
