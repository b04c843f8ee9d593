"""Running jobs side by side, each in a process of its own, so that one that crashes loses only itself."""

import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar

from runshape.base.errors import RunshapeError

Job = TypeVar("Job")
Result = TypeVar("Result")

_RECURSION_LIMIT = 4_000


def run_isolated(
    work: Callable[[Job], Result], jobs: Sequence[Job], processes: int
) -> Iterator[tuple[int, Result | RunshapeError]]:
    """Each job's index and its result or failure, as they finish."""
    # A forked process needs no `if __name__ == "__main__"` in the user's script, and imports nothing again.
    context = multiprocessing.get_context("fork")
    waiting = list(enumerate(jobs))[::-1]
    running: dict[Connection, tuple[int, BaseProcess]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < processes:
                index, job = waiting.pop()
                receiver, sender = context.Pipe(duplex=False)
                child = context.Process(target=_serve, args=(work, job, sender), daemon=True)
                with _interrupts_held():
                    child.start()
                    running[receiver] = (index, child)
                sender.close()
            for ready in wait(list(running)):
                assert isinstance(ready, Connection)
                index, process = running.pop(ready)
                with ready:
                    try:
                        outcome = ready.recv()
                    except (EOFError, OSError):
                        process.join()
                        outcome = RunshapeError(
                            f"The analysis ended with status {process.exitcode}: "
                            "the input is damaged, or memory ran out."
                        )
                process.join()
                yield index, outcome
    finally:
        for _, process in running.values():
            process.terminate()
            process.join()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child that met Ctrl-C before `_serve` would print a traceback."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(work: Callable[[Job], Result], job: Job, sender: Connection) -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.set_threshold(200_000, 20, 100)
    try:
        sender.send(work(job))
    except RunshapeError as error:
        sender.send(RunshapeError(str(error)))
    except RecursionError:
        sender.send(RunshapeError(f"It nests past the limit of {_RECURSION_LIMIT:,} levels. Simplify it."))
    except Exception as error:
        sender.send(RunshapeError(f"Runshape failed on this file ({error!r:.200}). Please report it."))
