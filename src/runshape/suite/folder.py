"""A suite's output folder. Every change to it is one rename, so a kill at any moment loses nothing.

NAME/                            finished work
NAME.failed/                     the logs and recording of the last failure
.suite/attempts/RUN/NAME/ID/     work under way
.suite/earlier/NAME/             the finished work that was last replaced
"""

import errno
import fcntl
import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.jobs.process import NFS_CACHE_SECONDS
from runshape.io.files import write_text
from runshape.io.plain_json import check_schema, from_json, json_text
from runshape.outputs import check_outputs
from runshape.runs.recording.files import RESULT_NAMES, is_own_file
from runshape.suite.fingerprint import Fingerprint
from runshape.suite.result import WorkloadResult

SCHEMA = 1
RECEIPT_NAME = "workload.json"
STDOUT_NAME, STDERR_NAME = "stdout.log", "stderr.log"

_MAX_RECEIPT_BYTES = 256 << 20

Vectors = dict[str, dict[str, float]]
"""By structure, then by the name of a dimension: its share of the whole run."""


@dataclass(frozen=True)
class Receipt:
    """What an attempt leaves beside its results."""

    schema: int
    run: str
    result: WorkloadResult
    fingerprint: Fingerprint | None
    vectors: Vectors
    sizes: dict[str, int]
    """Of the results, to notice one that was deleted or cut."""


def write_receipt(folder: Path, receipt: Receipt) -> None:
    write_text(folder / RECEIPT_NAME, json_text(receipt))


def read_receipt(folder: Path) -> Receipt | None:
    """None if it is missing or damaged."""
    path = folder / RECEIPT_NAME
    try:
        with path.open("rb") as file:
            document = dict(json.loads(file.read(_MAX_RECEIPT_BYTES)))
        check_schema(document, str(path), SCHEMA)
        return from_json(Receipt, document)
    except (OSError, ValueError, TypeError, RecursionError):
        return None


def is_whole(folder: Path, receipt: Receipt) -> bool:
    try:
        return all((folder / name).stat().st_size == size for name, size in receipt.sizes.items())
    except OSError:
        return False


def _is_workload_folder(path: Path) -> bool:
    if not path.is_dir():
        return False
    # A damaged receipt is told from a user's file of that name by the log beside it.
    has_receipt = (path / RECEIPT_NAME).exists() and ((path / STDOUT_NAME).exists() or read_receipt(path))
    return bool(has_receipt) or not any(path.iterdir())


def _refuse_additions(folder: Path) -> None:
    ours = (RECEIPT_NAME, STDOUT_NAME, STDERR_NAME, *RESULT_NAMES)
    check_outputs(folder / name for name in RESULT_NAMES)
    added = [path for path in folder.glob("*") if path.name not in (*ours, "recording")]
    added += [path for path in folder.glob("recording/*") if not is_own_file(path)]
    if added:
        raise RunshapeError(
            f"{min(added)} was not written by a suite, and would be lost when its folder is replaced. "
            "Move it, or name another folder."
        )


class SuiteFolder:
    def __init__(self, path: Path, run: str | None = None) -> None:
        self.path = path
        self.private = path / ".suite"
        self.index = path / "index.html"
        self.summary = path / "summary.json"
        self.run = run or secrets.token_hex(6)
        """Tells this use of the folder from others."""
        self._attempts = self.private / "attempts" / self.run

    def finished(self, name: str) -> Path:
        return self.path / name

    def failed(self, name: str) -> Path:
        return self.path / f"{name}.failed"

    def earlier(self, name: str) -> Path:
        return self.private / "earlier" / name

    def is_attempt(self, path: str) -> bool:
        """Whether it is the folder of some workload, finished or failed."""
        return Path(path).parent == self.path and os.access(Path(path, RECEIPT_NAME), os.F_OK)

    @contextmanager
    def claimed(self, notify: Callable[[str], None]) -> Iterator[None]:
        """Keep other suites out, and clear away what killed ones left."""
        (self.private / "earlier").mkdir(parents=True, exist_ok=True)
        with (self.private / "lock").open("a+", errors="replace") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                if error.errno in (errno.EAGAIN, errno.EACCES):
                    lock.seek(0)
                    raise RunshapeError(
                        f"Another suite ({lock.read(200) or 'just started'}) is using {self.path}. "
                        "Wait for it, or name another folder."
                    ) from error
                notify(f"warning: {self.path} cannot be locked, so a second suite there would stop this one.")
            lock.truncate(0)
            print(f"process {os.getpid()} on {os.uname().nodename}", end="", file=lock, flush=True)
            shutil.rmtree(self._attempts.parent, ignore_errors=True)
            self._attempts.mkdir(parents=True)
            (self._attempts / ".open").touch()
            try:
                yield
            finally:
                shutil.rmtree(self._attempts, ignore_errors=True)

    @property
    def is_claimed(self) -> bool:
        """False once this run is over, and on a machine that does not share the folder."""
        return (self._attempts / ".open").exists()

    def check_replaceable(self, name: str) -> None:
        for path in (self.finished(name), self.failed(name)):
            if os.path.lexists(path) and not _is_workload_folder(path):
                raise RunshapeError(f"{path} was not written by a suite. Move it, or name another folder.")
        _refuse_additions(self.failed(name))

    def check_may_run_again(self, name: str) -> None:
        """Running it again deletes whole folders, now or the next time."""
        _refuse_additions(self.finished(name))
        _refuse_additions(self.earlier(name))

    def new_attempt(self, name: str) -> tuple[Path, int]:
        """An empty folder, and how many attempts of this run were lost before it."""
        attempt = self._attempts / name / secrets.token_hex(6)
        attempt.mkdir(parents=True)
        return attempt, len(list(attempt.parent.iterdir())) - 1

    def outcome(self, name: str, *, is_expected: bool = False) -> Receipt | None:
        """Of this run, if an attempt has ended. NFS may take a minute to show another machine's rename."""
        deadline = time.monotonic() + (NFS_CACHE_SECONDS if is_expected else 0)
        while True:
            for receipt in map(read_receipt, (self.finished(name), self.failed(name))):
                if receipt and receipt.run == self.run:
                    return receipt
            if time.monotonic() >= deadline:
                return None
            time.sleep(1)

    def publish(self, name: str, attempt: Path, *, succeeded: bool) -> None:
        # A worker that was given up for dead may still finish, after its successor or its whole suite.
        if not self.is_claimed or self.outcome(name):
            return
        self.set_aside(name)
        self.forget_failure(name)
        attempt.rename(self.finished(name) if succeeded else self.failed(name))

    def set_aside(self, name: str) -> None:
        """Outdated results must not be taken for new ones, nor be lost to a slip in the suite's file."""
        if self.finished(name).exists():
            self._discard(self.earlier(name))
            self.finished(name).rename(self.earlier(name))

    def restore(self, name: str) -> None:
        """Swap the earlier results with the present ones."""
        held = self._attempts / f".{secrets.token_hex(6)}"
        with suppress(FileNotFoundError):
            self.finished(name).rename(held)
        self.earlier(name).rename(self.finished(name))
        with suppress(FileNotFoundError):
            held.rename(self.earlier(name))

    def forget_failure(self, name: str) -> None:
        self._discard(self.failed(name))

    def _discard(self, path: Path) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(path.rename(self._attempts / f".{secrets.token_hex(6)}"), ignore_errors=True)
