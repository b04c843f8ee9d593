"""What a workload's results depend on, so that a rerun can tell whether they still hold."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path

from runshape.base.errors import LaunchError
from runshape.base.jobs.named_files import NOT_FILES, FileState, digest_in, file_state, possible_paths
from runshape.engines.launch import find_program
from runshape.suite.result import Workload

MAX_FOLDER_FILES = 10_000

# Most of an environment differs from one login to the next. These change what a program executes.
_INHERITED = re.compile(
    r"(LD|LC|OMP|GOMP|MALLOC)_.*|.*_NUM_THREADS|LANG|GLIBC_TUNABLES|RUNSHAPE_VALGRIND_OPTIONS"
)
_SYSTEM_CODE = ("/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib", "/bin/", "/sbin/")
_PATTERN = re.compile(r"(?=.*\w)(?=.*\*)[\w./*?+-]+")
_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Fingerprint:
    settings: dict[str, str]
    """Digests, since a value may be a secret."""
    before: dict[str, FileState]
    written: dict[str, str]
    """The digest after the run of each named file that changed during it; empty if it was deleted."""
    loaded: dict[str, FileState]
    """The programs and libraries that ran, other than the system's."""


@dataclass(frozen=True)
class Subject:
    """A workload, with what else decides its fingerprint."""

    workload: Workload
    environment: Mapping[str, str]
    is_suites_own: Callable[[str], bool]
    """Of a real path. The suite's file and results may lie within a folder that the command names."""

    def before_run(self) -> Fingerprint:
        return Fingerprint(self._settings(), self._files({}), {}, {})

    def after_run(self, earlier: Fingerprint, modules: Iterable[str], started_ns: int) -> Fingerprint:
        """`started_ns` is by the file system's clock."""
        before, now = earlier.before, self._files(earlier.before)
        written = {
            path: digest_in(now, path)
            for path, state in (before | now).items()
            if not state.is_input and digest_in(before, path) != digest_in(now, path)
        }
        loaded = {}
        for path in modules:
            if (
                not path.startswith(_SYSTEM_CODE)
                and self._counts(path)
                and (state := file_state(path, True, now))
            ):
                # If it was rebuilt meanwhile, nobody knows which version ran.
                is_newer = Path(path).stat().st_ctime_ns > started_ns
                loaded[path] = FileState(_UNKNOWN, "", True) if is_newer else state
        return replace(earlier, written=written, loaded=loaded)

    def change_since(self, stored: Fingerprint) -> str | None:
        """The first setting or file that is not as it was."""
        settings = self._settings()
        for name in stored.settings | settings:
            if stored.settings.get(name) != settings.get(name):
                return name
        now = self._files(stored.before)
        for path in stored.before | now:
            accepted = {digest_in(stored.before, path)}
            if path in stored.written:
                accepted |= {stored.written[path], ""}
            if digest_in(now, path) not in accepted and self._counts(path):
                return path
        for path, state in stored.loaded.items():
            current = file_state(path, True, stored.loaded)
            if self._counts(path) and (not current or current.digest != state.digest):
                return path
        return None

    def oversized_folders(self) -> list[str]:
        """Those named in the command that are not followed."""
        return [str(path) for path in self._named_folders() if self._few_files(path) is None]

    def _settings(self) -> dict[str, str]:
        # A setting at its default is left out, so that a later release may add settings.
        plain = asdict(Workload("", (), ""))
        values = {
            name: value
            for name, value in asdict(self.workload).items()
            if value != plain[name] and name not in ("name", "timeout", "inputs", "outputs")
        }
        values |= {
            f"${name}": value for name, value in self.environment.items() if _INHERITED.fullmatch(name)
        }
        return {
            name: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
            for name, value in values.items()
        }

    def _files(self, known: Mapping[str, FileState]) -> dict[str, FileState]:
        workload, cwd = self.workload, Path(self.workload.cwd)
        texts = (*workload.command[1:], *workload.env.values())
        words = {word for text in texts for word in possible_paths(text)}
        for pattern in [word for word in words if _PATTERN.fullmatch(word)]:
            words.update(islice(glob.iglob(pattern, root_dir=cwd), MAX_FOLDER_FILES))  # noqa: PTH207
        named = [str(cwd / word) for word in sorted(words)]
        named += [path for folder in self._named_folders() for path in self._few_files(folder) or ()]
        inputs = [path for path in (workload.stdin, workload.machine) if path]
        inputs += [path for each in workload.inputs for path in (each, *self._walk(Path(each)))]
        with suppress(LaunchError):
            inputs.append(str(find_program(workload.command[0], cwd, self.environment)))
        kinds = dict.fromkeys(filter(self._counts, named), False) | dict.fromkeys(inputs, True)
        return {path: state for path, kind in kinds.items() if (state := file_state(path, kind, known))}

    def _named_folders(self) -> list[Path]:
        words = {
            word for text in self.workload.command[1:] for word in (text, text.partition("=")[2]) if word
        }
        paths = (Path(self.workload.cwd, word) for word in sorted(words) if word.strip("/"))
        return [path for path in paths if os.path.isdir(path) and self._counts(str(path))]  # noqa: PTH112

    def _few_files(self, folder: Path) -> list[str] | None:
        paths = list(islice(self._walk(folder), MAX_FOLDER_FILES + 1))
        return paths if len(paths) <= MAX_FOLDER_FILES else None

    def _walk(self, folder: Path) -> Iterator[str]:
        seen = set()
        for parent, folders, files in os.walk(folder, followlinks=True):
            real = os.path.realpath(parent)
            if real in seen or real.endswith("/.git") or self.is_suites_own(real) or not self._counts(parent):
                folders.clear()
                continue
            seen.add(real)
            folders.sort()
            paths = (f"{parent}/{name}" for name in files if not self.is_suites_own(f"{real}/{name}"))
            yield from filter(self._counts, paths)

    def _counts(self, path: str) -> bool:
        plain = os.path.normpath(path) + "/"
        left_out = (os.path.normpath(each) + "/" for each in self.workload.outputs)
        return not plain.startswith((*NOT_FILES, *left_out))
