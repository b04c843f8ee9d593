"""A folder of results. Every change to it is one rename, and no run that ended is ever deleted.

results.json                     the listing
NAME/                            a finished run: stdout.log, stderr.log, out/ and run.json
NAME.failed/                     the same, of a failure
earlier/N/                       what the Nth change of simulator or regions displaced
.simulate/CLAIM/NAME/ID/         work under way
"""

import json
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from runshape.base.jobs.process import NFS_CACHE_SECONDS
from runshape.inputs import RESULTS_NAME
from runshape.io.files import write_text
from runshape.io.locks import locked
from runshape.io.plain_json import check_schema, from_json, json_text
from runshape.simulation.running.result import Run, Simulator

SCHEMA = 1
PRIVATE_NAME = ".simulate"
_RECEIPT_NAME = "run.json"
_MAX_RECEIPT_BYTES = 64 << 20
_RUN_NAME = re.compile(r"interval-\d+(-(copy|repeat)-\d+)*(\.failed)?")


@dataclass(frozen=True)
class RegionKey:
    """All of a region that a simulator is given."""

    digest: str
    interval: int
    start: int
    length: int
    warmup: int


@dataclass(frozen=True)
class Receipt:
    """What an attempt leaves beside the simulator's output."""

    schema: int
    claim: str
    region: RegionKey
    simulator: Simulator
    logs: tuple[str, ...]
    """Files that the command names and that appeared or grew meanwhile, and so may be its output."""
    run: Run
    error: str | None
    sizes: dict[str, int]
    """Of the output, to notice what was deleted or cut."""

    def is_whole(self, folder: Path) -> bool:
        try:
            return all((folder / name).stat().st_size == size for name, size in self.sizes.items())
        except OSError:
            return False


def read_receipt(folder: Path) -> Receipt | None:
    """None if it is missing or damaged."""
    path = folder / _RECEIPT_NAME
    try:
        with path.open("rb") as file:
            document = dict(json.loads(file.read(_MAX_RECEIPT_BYTES)))
        check_schema(document, str(path), SCHEMA)
        return from_json(Receipt, document)
    except (OSError, ValueError, TypeError, RecursionError):
        return None


def failed_name(name: str) -> str:
    return f"{name}.failed"


class ResultsFolder:
    def __init__(self, path: Path, claim: str | None = None) -> None:
        self.path = path
        self.listing = path / RESULTS_NAME
        self.private = path / PRIVATE_NAME
        self.claim = claim or secrets.token_hex(6)
        """Tells this use of the folder from others."""
        self._attempts = self.private / self.claim

    @contextmanager
    def claimed(self, shown_as: Path) -> Iterator[None]:
        """Keep other commands out, and clear away the unfinished runs of killed ones."""
        self.private.mkdir(parents=True, exist_ok=True)
        with locked(self.private / "lock", shown_as):
            for left in self.private.glob("*/"):
                shutil.rmtree(left, ignore_errors=True)
            self._attempts.mkdir()
            (self._attempts / ".open").touch()
            try:
                yield
            finally:
                shutil.rmtree(self._attempts, ignore_errors=True)

    @property
    def is_claimed(self) -> bool:
        """False once the command is over, and on a machine that does not share the folder."""
        return (self._attempts / ".open").exists()

    def receipts(self, place: Path | None = None) -> dict[str, Receipt | None]:
        """By the name of each run's folder, here or in an earlier `place`."""
        paths = sorted((place or self.path).iterdir())
        return {path.name: read_receipt(path) for path in paths if _RUN_NAME.fullmatch(path.name)}

    def earlier_places(self) -> list[Path]:
        """The latest first."""
        places = [path for path in self.path.glob("earlier/*/") if path.name.isdecimal()]
        return sorted(places, key=lambda path: -int(path.name))

    def copy_back(self, earlier: Path) -> None:
        copy = self._attempts / secrets.token_hex(6)
        shutil.copytree(earlier, copy, symlinks=True).rename(self.path / earlier.name)

    def set_aside(self, names: Iterable[str]) -> Path:
        """Returns the new folder that has them."""
        places = (self.path / "earlier" / str(number) for number in count(1))
        place = next(each for each in places if not each.exists())
        place.mkdir(parents=True)
        for name in names:
            (self.path / name).rename(place / name)
        return place

    def new_attempt(self, name: str) -> tuple[Path, int]:
        """An empty folder, and how many attempts of this claim were lost before it."""
        attempt = self._attempts / name / secrets.token_hex(6)
        attempt.mkdir(parents=True)
        return attempt, len(list(attempt.parent.iterdir())) - 1

    def outcome(self, name: str, *, is_expected: bool = False) -> Receipt | None:
        """Of this claim, if an attempt has ended."""
        deadline = time.monotonic() + (NFS_CACHE_SECONDS if is_expected else 0)
        while True:
            for receipt in map(read_receipt, (self.path / name, self.path / failed_name(name))):
                if receipt and receipt.claim == self.claim:
                    return receipt
            if time.monotonic() >= deadline:
                return None
            time.sleep(1)

    def publish(self, name: str, attempt: Path, receipt: Receipt) -> None:
        # A worker that was given up for dead may still finish, after its successor or its whole command.
        if self.is_claimed and not self.outcome(name):
            write_text(attempt / _RECEIPT_NAME, json_text(receipt))
            attempt.rename(self.path / receipt.run.folder)
