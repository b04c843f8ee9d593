"""Starts one attempt at a job and waits for it, in the same way here and on a cluster's worker."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened

AnyJob = TypeVar("AnyJob")
IsAbandoned = Callable[[], bool]

MAX_ATTEMPTS = 3
NFS_CACHE_SECONDS = 70
"""How long another machine's rename may take to show."""

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_TICK_SECONDS = 0.2
_LOG_TAIL_BYTES = 2000


@dataclass(frozen=True)
class Ended(Generic[AnyJob]):
    """A job is over. Its outcome is in the shared folder, unless `error` says why there is none."""

    job: AnyJob
    error: str | None


def run_attempt(module: str, folder: Path, job_line: str, is_abandoned: IsAbandoned) -> str:
    """Run `module` on `folder`, with the job as its input. Returns what to say if it left no outcome."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-m", module, folder],
            env=os.environ | _ONE_THREAD,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        assert process.stdin
        # The pipe stays open: the attempt stops when it ends, even if this process is killed.
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(job_line.encode())
            process.stdin.flush()
            while process.returncode is None and not is_abandoned():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_TICK_SECONDS)
        if process.wait() < 0:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        return shortened(_last_line(log.read()), 300) or f"It was stopped on {os.uname().nodename}."


def serve_attempt(main: Callable[[Path, bytes], None]) -> None:
    """The other end of `run_attempt`. `main` is given the folder and the job."""
    try:
        main(Path(sys.argv[1]), sys.stdin.buffer.readline())
    except RunshapeError as failure:
        sys.exit(str(failure))
    except OSError as failure:
        sys.exit(f"Cannot use {failure.filename}: {failure.strerror}.")


def last_words(*logs: Path) -> str:
    """The end of a sentence about a program's failure: the last line of the first log that has any."""
    for path in logs:
        with path.open("rb") as log:
            log.seek(max(0, path.stat().st_size - _LOG_TAIL_BYTES))
            if line := _last_line(log.read()):
                return f": {shortened(line, 200)}"
    return "."


def _last_line(text: bytes) -> str:
    return text.decode(errors="replace").strip().rpartition("\n")[2]
