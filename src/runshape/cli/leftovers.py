"""Ends an interrupted command: stops the processes that it started, and removes its temporary files.

It is also run as a program, in place of a command that missed its deadline. So it imports none of Runshape.
"""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

INTERRUPTED = 130
_ASK_SECONDS = 0.15
_GIVE_UP_SECONDS = 5
"""A process that waits for a lost file server cannot die."""
# A progress bar may still be there, with the cursor hidden.
_CLEAR_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"


def clean_up_and_exit(ledger: int, inherited: Collection[int]) -> NoReturn:
    """`ledger` is an open file of paths, each ended by a null. `inherited` children are not ours to stop."""
    try:
        _stop_descendants(inherited)
        _remove_listed(ledger)
        draws = os.isatty(2) and os.environ.get("TERM", "dumb") != "dumb"
        os.write(2, (_CLEAR_LINE_AND_SHOW_CURSOR if draws else b"") + b"runshape: Interrupted.\n")
    finally:
        os._exit(INTERRUPTED)


def descendants(spared: Collection[int] = ()) -> list[int]:
    """The living processes below this one, but for `spared` and those below them."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return []
    children: dict[int, list[int]] = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z" and int(process.name) not in spared:
                children.setdefault(int(parent), []).append(int(process.name))
    family = [os.getpid()]
    for member in family:
        family += children.pop(member, [])
    return family[1:]


def _stop_descendants(inherited: Collection[int]) -> None:
    """They are asked first, so that a compiler can remove its own temporary files."""
    started, asked = time.monotonic(), set()
    while (waited := time.monotonic() - started) < _GIVE_UP_SECONDS and (living := descendants(inherited)):
        for pid in living:
            with suppress(ProcessLookupError, PermissionError):
                if waited > _ASK_SECONDS:
                    os.kill(pid, signal.SIGKILL)
                elif pid not in asked:
                    os.kill(pid, signal.SIGTERM)
        asked.update(living)
        time.sleep(0.01)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _remove_listed(ledger: int) -> None:
    import shutil

    for name in os.pread(ledger, os.fstat(ledger).st_size, 0).split(b"\0")[:-1]:
        path = Path(os.fsdecode(name))
        with suppress(OSError):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                _remove_unless_locked(path)


def _remove_unless_locked(path: Path) -> None:
    """A lock file that we let go may be another command's by now."""
    with path.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return
        except OSError:
            pass  # This file system has no locks.
        path.unlink()


if __name__ == "__main__":
    clean_up_and_exit(int(sys.argv[1]), set(map(int, sys.argv[2:])))
