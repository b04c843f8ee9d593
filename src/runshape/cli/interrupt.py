"""Ctrl-C, for every verb.

It raises KeyboardInterrupt as usual, and starts the clock in native/interrupt/deadline.c. Whether the verb
unwinds in time or is stuck in a library, `leftovers` ends the process. Code that sets its own handler, as
the engines do while the user's program runs, thereby takes the place of all this.
"""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from runshape.base.native import find_native
from runshape.cli import leftovers

_MAKES_TEMPORARY = frozenset({"tempfile.mkstemp", "tempfile.mkdtemp", "runshape.temporary"})
"""Audit events that give a path. The last is from io/files.py and io/locks.py."""


class _Watch:
    def __init__(self, library: Path) -> None:
        self._library = ctypes.CDLL(str(library))
        self._ledger: int = self._library.rs_interrupt_open_ledger()
        # A shell that runs `runshape ... > >(tee log)` leaves us a child.
        self._inherited = leftovers.descendants()
        words = [sys.executable, "-P", "-S", leftovers.__file__, *map(str, [self._ledger, *self._inherited])]
        self._cleaner = (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words), None)
        self._is_interrupted = False

    def note_temporary(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _MAKES_TEMPORARY:
            with suppress(OSError):
                os.write(self._ledger, os.fsencode(Path(arguments[0]).absolute()) + b"\0")

    def set_deadline(self) -> None:
        signal.signal(signal.SIGINT, self._at_interrupt)
        self._library.rs_interrupt_set_deadline(self._cleaner)
        self.adopt_orphans(True)

    def adopt_orphans(self, adopts: bool) -> None:
        self._library.rs_interrupt_adopt_orphans(adopts)

    def exit_if_interrupted(self) -> None:
        if self._is_interrupted:
            signal.alarm(0)
            leftovers.clean_up_and_exit(self._ledger, self._inherited)

    def _at_interrupt(self, _number: int, _frame: object) -> None:
        if self._is_interrupted:
            return  # The unwinding is not to be cut short by another.
        self._is_interrupted = True
        # These would print a traceback, if it is raised in a finalizer or a callback from C.
        sys.unraisablehook = lambda _: None
        threading.excepthook = lambda _: None
        raise KeyboardInterrupt


_watch: _Watch | None = None


def watch() -> None:
    """Once, as the process starts. If Ctrl-C is ignored, as in a script's background job, it stays so."""
    global _watch
    library = find_native("librunshape_interrupt.so")
    if library and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        _watch = _Watch(library)
        sys.addaudithook(_watch.note_temporary)
        _watch.set_deadline()


def restore_deadline() -> None:
    """For long work after an engine has had its own handler."""
    if _watch:
        _watch.set_deadline()


def release_orphans() -> None:
    """For a verb that observes a program, whose orphans must fare as they would without Runshape."""
    if _watch:
        _watch.adopt_orphans(False)


def unwind_at_any_stop() -> None:
    """For a verb that stops its own jobs, however long that takes. A kill or hang-up acts as Ctrl-C does."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    if _watch:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _watch.adopt_orphans(False)


@contextmanager
def exiting_if_interrupted() -> Iterator[None]:
    """However the block ends: a library may have turned KeyboardInterrupt into another error, or lost it."""
    try:
        yield
    finally:
        if _watch:
            _watch.exit_if_interrupted()
