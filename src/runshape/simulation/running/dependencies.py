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

from runshape.base.errors import RunshapeError
from runshape.base.jobs.named_files import NOT_FILES, FileState, file_state
from runshape.inputs import REGIONS_NAME, RESULTS_NAME

MAX_FOLDER_FILES = 1000
_SCRIPT_BYTES = 1 << 16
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

    def logs_since(self, before: States) -> tuple[str, ...]:
        """The labels of files that have appeared or been added to. Any other change is an error."""
        now, logs = self.states(before), []
        for path in sorted(before | now):
            old, new = before.get(path), now.get(path)
            if old and new and old.digest == new.digest:
                continue
            if old and (not new or old.is_input or os.access(path, os.X_OK) or not _starts_as(path, old)):
                raise RunshapeError(
                    f"{self.label(path)} changed meanwhile, so the result may be of another design. "
                    "If it is the command's output, write that into {out}."
                )
            logs.append(self.label(path))
        return tuple(logs)


def find_dependencies(
    words: Collection[str], declared: Iterable[str], cwd: Path, output: Path
) -> tuple[Dependencies, list[str]]:
    """Of `words` that may be paths or programs on PATH. Also the named folders that are not followed."""
    inputs = sorted(str(cwd / each) for each in declared)
    paths = {str(cwd / word) for word in words if re.search(r"\w", word) or word in (".", "..")}
    paths |= {str(cwd / found) for word in words if "/" not in word and (found := shutil.which(word))}
    paths |= {program for path in paths for program in _programs_in_script(path)}
    named = sorted(path for path in paths if not path.startswith(NOT_FILES) and "\0" not in path)
    unfollowed = [
        path
        for path in named
        if output.is_relative_to(os.path.realpath(path)) or _has_too_many_files(path)
        if Path(os.path.realpath(path)) != output
    ]
    followed = [path for path in named if path not in unfollowed and path not in inputs]
    return Dependencies(str(cwd), (*followed, *inputs), tuple(inputs)), unfollowed


def _has_too_many_files(folder: str) -> bool:
    return next(islice(_files_in(folder), MAX_FOLDER_FILES, None), None) is not None


def _files_in(folder: str) -> Iterator[str]:
    """None if it is no folder. Regions and results are no part of a simulator."""
    for parent, folders, files in os.walk(folder):
        is_ours = REGIONS_NAME in files or (RESULTS_NAME in files and ".simulate" in folders)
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


def _starts_as(path: str, old: FileState) -> bool:
    digest, left = sha256(), old.size_bytes
    with Path(path).open("rb") as file:
        while block := file.read(min(left, 1 << 20)):
            digest.update(block)
            left -= len(block)
    return digest.hexdigest() == old.digest
