"""Finding the user's flang, and running it where it leaves nothing in the user's folders."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from runshape.base.errors import RunshapeError
from runshape.loops.clang.compilation import Compilation, CompileError
from runshape.loops.clang.driver import version_of

SETTING = "RUNSHAPE_FLANG"
OLDEST_VERSION = 19
FRONT_END = "-fc1"
"""As the first option, it passes the driver by."""

_INSTALL = f"Install one (apt install flang-19), or name it with {SETTING}."
_PROGRAM = re.compile(r"flang(?:-new)?(?:-(\d+))?")
_WITH_VALUE = ("-I", "-J", "-D", "-U", "-module-dir", "-isystem", "-o", "-x", "-L", "-l", "-MF", "-MT", "-MQ")
_KEPT = re.compile(
    r"-(?:no)?cpp|-f(?:fixed|free)-form|-fdefault-(?:real|double|integer)-8|-fimplicit-none|-fbackslash"
    r"|-fno-automatic|-fconvert=.*|-f(?:no-)?underscoring|-flogical-abbreviations|-fxor-operator|-march=.*"
)
_CHANGES_MEANING = re.compile(r"-f(?:default-|real-|integer-|dec|init-|d-lines|coarray|pack-|f2c).*|-[ir]8")
_LINE_LENGTH = re.compile(r"-ffixed-line-length[-=](.+)")
_NO_MODULE = re.compile(r"(?:Cannot (?:read|parse|use) module file for module) '(\w+)'")
_MAX_MESSAGE_LINES = 30


class Flang(NamedTuple):
    path: str
    version: int


def find_flang() -> Flang:
    """The flang that the setting names, or else the oldest on PATH that is new enough."""
    if name := os.environ.get(SETTING):
        if found := _probe(shutil.which(name)):
            return found
        raise RunshapeError(f"{name} is not a flang of version {OLDEST_VERSION} or newer. {_INSTALL}")
    files = (file for folder in os.get_exec_path() for file in Path(folder).glob("flang*"))
    versions = {each.name: int(named[1] or 0) for each in files if (named := _PROGRAM.fullmatch(each.name))}
    for name in sorted(versions, key=lambda each: (versions[each], each)):
        if found := _probe(shutil.which(name)):
            return found
    raise RunshapeError(f"Fortran needs flang {OLDEST_VERSION} or newer, and none is on PATH. {_INSTALL}")


def flang_flags(compilation: Compilation) -> list[str]:
    """Those of the build, perhaps for gfortran, that decide what the code means. Paths are absolute."""
    kept, words = [], iter(compilation.flags)
    for word in words:
        flag = next((each for each in _WITH_VALUE if word.startswith(each)), None)
        value = (word[len(flag) :] or next(words, "")) if flag else ""
        if flag in ("-I", "-J", "-module-dir", "-isystem"):
            kept.append(f"-I{Path(compilation.directory, value)}")
        elif flag in ("-D", "-U"):
            kept.append(flag + value)
        elif length := _LINE_LENGTH.fullmatch(word):
            kept.append(f"-ffixed-line-length={length[1]}")
        elif _KEPT.fullmatch(word):
            kept.append(word)
    return kept


def unknown_flags(compilation: Compilation) -> tuple[str, ...]:
    """Those that flang is not given, though they change what the code means."""
    return tuple(
        each for each in compilation.flags if _CHANGES_MEANING.fullmatch(each) and not _KEPT.fullmatch(each)
    )


def run_flang(
    compilation: Compilation,
    options: Sequence[str],
    *,
    text: bytes | None = None,
    seconds: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """With `text` in place of the source's own, if that is given."""
    with tempfile.TemporaryDirectory(prefix="runshape-") as folder:
        is_shared = compilation.modules_folder and Path(compilation.modules_folder).is_dir()
        shared = compilation.modules_folder if is_shared else folder
        modules = [_module_folder(each, Path(shared)) for each in compilation.needs]
        source = Path(compilation.directory, compilation.source)
        if text is not None:
            modules.append(source.parent)
            source = Path(folder, source.name)
            source.write_bytes(text)
        return _run(compilation, [*options, str(source)], modules, Path(folder), seconds)


def output_of(compilation: Compilation, options: Sequence[str]) -> bytes:
    return _checked(run_flang(compilation, options))


def _module_folder(compilation: Compilation, shared: Path) -> Path:
    """Where the source's .mod files are. The first process that needs them makes them."""
    folder = folder_of(compilation, shared)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            folder.mkdir(exist_ok=True)
            modules = [folder_of(each, shared) for each in compilation.needs]
            _checked(_run(compilation, ["-fsyntax-only", compilation.source], modules, folder))
            (folder / "done").touch()
    return folder


def folder_of(compilation: Compilation, shared: Path) -> Path:
    key = repr((compilation.source, flang_flags(compilation)))
    return shared / hashlib.sha256(key.encode()).hexdigest()[:16]


def _run(
    compilation: Compilation,
    options: Sequence[str],
    modules: Sequence[Path],
    folder: Path,
    seconds: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Our modules are found before those that another compiler has left in the build's folders."""
    flang = find_flang()
    flags = ["-w", *(f"-I{each}" for each in modules), *flang_flags(compilation)]
    if options[0] == FRONT_END:
        flags = [each for each in flags if not each.startswith("-march=")]
    command = [flang.path, options[0], *flags, *options[1:]]
    environment = {**os.environ, "PWD": str(folder), "TMPDIR": str(folder)}
    try:
        return subprocess.run(
            command, cwd=folder, env=environment, input=b"", capture_output=True, timeout=seconds
        )
    except OSError as error:
        raise RunshapeError(f"Cannot run {flang.path}: {error.strerror}.") from error


def _checked(done: subprocess.CompletedProcess[bytes]) -> bytes:
    if done.returncode == 0:
        return done.stdout
    message = done.stderr.decode(errors="replace").partition("PLEASE submit")[0]
    if missing := _NO_MODULE.search(message):
        raise CompileError(
            f"It uses the module `{missing[1]}`. Name that module's source too, "
            "or give -I and the folder of a .mod file that flang made."
        )
    lines = [line for line in message.strip().splitlines() if not line.startswith("BISECT: ")]
    raise CompileError("\n".join(lines[:_MAX_MESSAGE_LINES]) or f"flang ended with status {done.returncode}.")


@cache
def _probe(path: str | None) -> Flang | None:
    if path is None or (version := version_of(path, b"flang(?:-new)?")) is None:
        return None
    return Flang(str(Path(path).absolute()), version) if version >= OLDEST_VERSION else None
