"""The files that make a simulator what it is, so that a changed design never gets an old result."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path

from runshape.base.jobs.named_files import NOT_FILES, FileState, digest_in, file_state
from runshape.inputs import REGIONS_NAME
from runshape.simulation.running.folder import PRIVATE_NAME

MAX_FOLDER_FILES = 1000
_SCRIPT_BYTES = 1 << 16
_SETTINGS = (".cfg", ".conf", ".config", ".ini", ".json", ".py", ".sh", ".toml", ".xml", ".yaml", ".yml")
_NOT_FOLLOWED = (".git", "__pycache__")

States = dict[str, FileState]
"""By absolute path."""


@dataclass(frozen=True)
class Dependencies:
    cwd: str
    named: tuple[str, ...]
    """Absolute paths of files, of folders, and of what may become either."""
    declared: tuple[str, ...]
    """Those of them that are known to be inputs."""

    def states(self, known: Mapping[str, FileState]) -> States:
        paths = {path: each in self.declared for each in self.named for path in (each, *_files_in(each))}
        found = {path: file_state(path, is_input, known) for path, is_input in sorted(paths.items())}
        return {path: state for path, state in found.items() if state}

    def label(self, path: str) -> str:
        """It stays the same if the user's whole folder moves."""
        return path.removeprefix(self.cwd.rstrip("/") + "/")


class Watch:
    """What became of the files since the command started, when they were as `planned`, and during one run."""

    def __init__(self, dependencies: Dependencies, planned: States) -> None:
        self._dependencies, self._planned = dependencies, planned
        self._at_start = dependencies.states(planned)
        self.changed = self._labels(_changes(planned, self._at_start) - self._new_or_grown(self._at_start))
        """Those that make the run one of another simulator."""
        self.logs: tuple[str, ...] = ()

    def note_end(self) -> None:
        """A log is new, or grows in each run. A file that only grew earlier was edited."""
        at_end = self._dependencies.states(self._at_start)
        written = _changes(self._at_start, at_end) | (at_end.keys() - self._planned.keys())
        logs = self._new_or_grown(at_end) & written
        self.changed, self.logs = self._labels(_changes(self._planned, at_end) - logs), self._labels(logs)

    def _new_or_grown(self, now: States) -> set[str]:
        changed = _changes(self._planned, now) & now.keys()
        return {
            path for path in changed if path not in self._planned or _has_grown(path, self._planned[path])
        }

    def _labels(self, paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(map(self._dependencies.label, paths)))


def find_dependencies(
    words: Collection[str], declared: Iterable[str], cwd: Path
) -> tuple[Dependencies, list[str]]:
    """Of `words` that may be paths or programs on PATH. Also the named folders that are not followed."""
    inputs = sorted(str(cwd / each) for each in declared)
    paths = {str(cwd / word) for word in words if re.search(r"\w", word) or word in (".", "..")}
    paths |= {str(cwd / found) for word in words if "/" not in word and (found := shutil.which(word))}
    paths |= {program for path in paths for program in _programs_in_script(path)}
    named = sorted(path for path in paths if not path.startswith(NOT_FILES) and "\0" not in path)
    unfollowed = [
        path for path in named if cwd.is_relative_to(os.path.realpath(path)) or _has_too_many_files(path)
    ]
    followed = [path for path in named if path not in unfollowed and path not in inputs]
    return Dependencies(str(cwd), (*followed, *inputs), tuple(inputs)), unfollowed


def _has_too_many_files(folder: str) -> bool:
    return next(islice(_files_in(folder), MAX_FOLDER_FILES, None), None) is not None


def _files_in(folder: str) -> Iterator[str]:
    """None if it is no folder. Regions and results are no part of a simulator."""
    for parent, folders, files in os.walk(folder):
        is_ours = REGIONS_NAME in files or PRIVATE_NAME in folders
        if is_ours or Path(parent).name in _NOT_FOLLOWED:
            folders.clear()
        else:
            yield from (f"{parent}/{name}" for name in files)


def _programs_in_script(path: str) -> Iterator[str]:
    """Those that a wrapper names by an absolute path, or by one that starts at its own folder."""
    text = b""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                text = file.read(_SCRIPT_BYTES)
    if text.startswith(b"#!") or path.endswith((".sh", ".py")):
        for word in set(re.findall(r"[\w./+-]*/[\w.+-]+", os.fsdecode(text.partition(b"\n")[2]))):
            for program in {Path(path).parent / word, Path(path).parent / word.lstrip("/")}:
                if os.access(program, os.X_OK) and program.is_file():
                    yield str(program)


def _changes(before: States, after: States) -> set[str]:
    return {path for path in before | after if digest_in(before, path) != digest_in(after, path)}


def _has_grown(path: str, old: FileState) -> bool:
    """Whether it has only been added to, and shows no sign of being an input."""
    if old.is_input or os.access(path, os.X_OK) or Path(path).suffix in _SETTINGS:
        return False
    digest, left = sha256(), old.size_bytes
    with Path(path).open("rb") as file:
        while block := file.read(min(left, 1 << 20)):
            digest.update(block)
            left -= len(block)
    return digest.hexdigest() == old.digest
