"""Runs work in a child process, and sees to it that nothing which the work started outlives it.

A process group is not enough, since a program may leave it. The keeper adopts all orphans below it.
"""

import ctypes
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NoReturn, TypeVar, cast

from runshape.base.errors import RunshapeError

T = TypeVar("T")

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TICK_SECONDS = 0.5


def run_kept(work: Callable[[], T], timeout_seconds: float | None = None) -> T:
    """The result of `work`, or its RunshapeError, or a TimeoutError.

    This process exits instead if it is told to stop or its standard input ends, as when its parent dies.
    """
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    for number in _STOPPING_SIGNALS:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    receiver, sender = multiprocessing.Pipe(duplex=False)
    if not os.fork():
        _serve(work, sender)
    sender.close()
    deadline = time.monotonic() + (timeout_seconds or float("inf"))
    try:
        while not (ready := wait([receiver, 0], _TICK_SECONDS)):
            _reap()
            if time.monotonic() > deadline:
                raise TimeoutError
        if receiver not in ready:
            sys.exit(1)
        outcome = receiver.recv()
    except EOFError as error:
        raise RunshapeError("Runshape's process was killed, perhaps for lack of memory.") from error
    finally:
        _kill_descendants()
    if isinstance(outcome, RunshapeError):
        raise outcome
    return cast(T, outcome)


def _serve(work: Callable[[], object], sender: Connection) -> NoReturn:
    try:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for number in _STOPPING_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        sender.send(work())
    except RunshapeError as error:
        sender.send(RunshapeError(str(error)))
    except OSError as error:
        sender.send(RunshapeError(f"Cannot use {error.filename or 'a file'}: {error.strerror}."))
    except MemoryError:
        sender.send(RunshapeError("Out of memory. Give it more, or a longer interval."))
    except Exception as error:
        sender.send(RunshapeError(f"Runshape failed ({error!r:.200}). Please report it."))
    finally:
        os._exit(0)


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _reap() -> bool:
    """Whether any child is left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _kill_descendants() -> None:
    """A generation at a time: the children of the killed become ours."""
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING_SIGNALS)
    deadline = time.monotonic() + 30  # A process that waits for a lost file server cannot die.
    while _reap() and time.monotonic() < deadline:
        for status in Path("/proc").glob("[0-9]*"):
            with suppress(OSError, IndexError):
                if int((status / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                    os.kill(int(status.name), signal.SIGKILL)
        time.sleep(0.005)
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
