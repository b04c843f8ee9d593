"""A warm process that runs one command after another, under caps on memory, time and the size of files.

Starting Python for each of a thousand bad files would take minutes.
"""

import faulthandler
import importlib
import io
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

MEMORY_BYTES = 10**9
_LIBRARY_BYTES = 400_000_000
_FILE_BYTES = 256 << 20
_CPU_SECONDS = 20
_WALL_SECONDS = 300


class Outcome(NamedTuple):
    status: int | None
    """None for a traceback, a crash or a hang."""
    stdout: str
    stderr: str

    @property
    def has_crashed(self):
        signs = ("Traceback", "Out of memory", "memory ran out", "MemoryError", "Please report it")
        return self.status is None or any(sign in self.stderr for sign in signs)


class Capped:
    def __init__(self):
        self._process = None

    def run(self, folder, words, *, memory_bytes=MEMORY_BYTES, file_bytes=_FILE_BYTES):
        """`words` follow `runshape`, or are `module:function` and its arguments."""
        if self._process is None:
            # Each thread of BLAS, and each arena of malloc, reserves address space that it never uses.
            few = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"), "1")
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self._process = subprocess.Popen(
                [sys.executable, __file__], env=os.environ | few, text=True, errors="replace", **pipes
            )
        request = [str(folder), list(map(str, words)), memory_bytes, file_bytes]
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if reply := self._process.stdout.readline():
            return Outcome(*json.loads(reply))
        return Outcome(None, "", self.close())

    def close(self):
        process, self._process = self._process, None
        return f"{process.communicate()[1]}Ended with status {process.returncode}" if process else ""


@contextmanager
def _limit(kind, value):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (value or before[0] if kind == resource.RLIMIT_AS else value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def _inherited_bytes():
    """The address space that earlier commands left behind, beyond what one command's libraries take."""
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    return max(pages * resource.getpagesize() - _LIBRARY_BYTES, 0)


def _status(words):
    from runshape.base.errors import RunshapeError
    from runshape.cli.main import main

    module, _, function = words[0].partition(":")
    try:
        if function:
            try:
                getattr(importlib.import_module(module), function)(*words[1:])
            except RunshapeError:
                return 1
        else:
            sys.argv = ["runshape", *words]
            main()
    except SystemExit as stop:
        return stop.code or 0
    except Exception:
        traceback.print_exc(limit=-4)
        return None
    return 0


def _serve():
    requests, replies, last_words = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w"), os.dup(2)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable(last_words)
    for timer in (signal.SIGPROF, signal.SIGALRM):
        faulthandler.register(timer, last_words, chain=True)
    warnings.simplefilter("error", RuntimeWarning)
    for request in requests:
        folder, words, memory_bytes, file_bytes = json.loads(request)
        os.chdir(folder)
        streams = [
            io.TextIOWrapper(io.BytesIO(), "utf-8", errors) for errors in ("strict", "backslashreplace")
        ]
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        signal.alarm(_WALL_SECONDS)
        with tempfile.TemporaryFile() as of_children:
            os.dup2(of_children.fileno(), 1)
            os.dup2(of_children.fileno(), 2)
            with (
                _limit(resource.RLIMIT_AS, memory_bytes and memory_bytes + _inherited_bytes()),
                _limit(resource.RLIMIT_FSIZE, file_bytes),
                redirect_stdout(streams[0]),
                redirect_stderr(streams[1]),
            ):
                status = _status(words)
            of_children.seek(0)
            stdout, stderr = (stream.detach().getvalue() for stream in streams)
            texts = [each.decode(errors="replace") for each in (stdout, of_children.read() + stderr)]
        signal.alarm(0)
        print(json.dumps([status, *texts]), file=replies, flush=True)


if __name__ == "__main__":
    _serve()
