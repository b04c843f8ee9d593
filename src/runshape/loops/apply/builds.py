"""Builds the program from edited copies of its sources. The user's own files are only read."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened
from runshape.loops.apply.edits import Texts
from runshape.loops.clang.command_line import CompilerCommand
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.flags import language_of
from runshape.loops.fortran.sources import is_fortran

_WRITES_FILES = (
    "-c",
    "-S",
    "-E",
    "-M",
    "-Wp,-M",
    "-J",
    "-module-dir",
    "-save-temps",
    "-Werror",
    "--coverage",
)
_FOLDER_FLAGS = ("-I", "-iquote", "-include")


class BuildError(RunshapeError):
    """Its text is the compiler's first error."""


class Compilers(NamedTuple):
    c: Sequence[str]
    cxx: Sequence[str]
    fortran: Sequence[str]

    @staticmethod
    def usual() -> "Compilers":
        usual = {"CC": ("cc", "clang"), "CXX": ("c++", "clang++"), "FC": ("gfortran", "flang", "flang-new")}
        found = ([next(filter(shutil.which, names), names[0])] for names in usual.values())
        return Compilers(
            *(shlex.split(os.environ.get(key, "")) or each for key, each in zip(usual, found, strict=True))
        )

    def of(self, source: Compilation) -> Sequence[str]:
        if is_fortran(source.source):
            return self.fortran
        return self.cxx if language_of(source) == "c++" else self.c


class Builder:
    """The copies lie in a mirror of the folders, whose other entries are links. So includes find them."""

    def __init__(
        self, sources: Sequence[Compilation], link_flags: Sequence[str], files: Sequence[str], folder: Path
    ) -> None:
        """`files` are those that may be edited."""
        self._sources, self._folder, self._files = sources, folder, files
        self._link_flags = [
            word
            for each in CompilerCommand(link_flags).arguments
            if not each.is_source
            for word in each.words
        ]
        self._objects: dict[tuple[object, ...], Path] = {}
        self._builds = 0
        folders = {Path(each).parent for each in (*files, *(each.source for each in sources))}
        folders |= {Path(each.directory) for each in sources}
        self._real = {above for each in folders for above in (each, *each.parents)}
        for each in sorted(self._real):
            self._mirrored(each).mkdir(parents=True)
            for entry in each.iterdir() if os.access(each, os.R_OK) else ():
                if entry not in self._real and entry.suffix not in (".mod", ".smod"):
                    self._mirrored(entry).symlink_to(entry)

    def build(
        self, texts: Texts, *, flags: Sequence[str] = (), compilers: Compilers | None = None, timed: int = 0
    ) -> Path:
        """`timed` is how many loops `texts` time. Every build has the same name, in a folder of its own."""
        compilers = compilers or Compilers.usual()
        self._builds += 1
        folder = self._folder / f"build-{self._builds}"
        folder.mkdir()
        for file in self._files:
            (copy := self._mirrored(file)).unlink()
            copy.write_bytes(texts[file].encode("latin-1") if file in texts else Path(file).read_bytes())
        included = {
            file: text for file, text in texts.items() if all(file != each.source for each in self._sources)
        }

        def compiled(number: int) -> Path:
            source = self._sources[number]
            words = [*compilers.of(source), *self._flags_of(source, timed > 0), *flags]
            key = (number, *words, texts.get(source.source), *included.items())
            if key not in self._objects:
                output = folder / f"{number}.o"
                _run(
                    [*words, "-c", self._mirrored(source.source), "-o", output],
                    self._mirrored(source.directory),
                )
                self._objects[key] = output
            return self._objects[key]

        has_modules = any(is_fortran(each.source) for each in self._sources)
        with ThreadPoolExecutor(1 if has_modules else len(os.sched_getaffinity(0))) as pool:
            objects = list(pool.map(compiled, range(len(self._sources))))
        if timed:
            objects.append(folder / "timers.o")
            _run(
                [
                    *compilers.c,
                    "-O2",
                    f"-DRUNSHAPE_LOOPS={timed}",
                    "-c",
                    _own_file("timers.c"),
                    "-o",
                    objects[-1],
                ]
            )
        used = [compilers.of(each) for each in self._sources]
        linker = next(each for each in (compilers.fortran, compilers.cxx, compilers.c) if each in used)
        program = folder / Path(self._sources[0].source).stem
        libraries = ["-lstdc++"] if has_modules and compilers.cxx in used else []
        _run([*linker, *objects, *self._link_flags, *flags, "-fopenmp", *libraries, "-lm", "-o", program])
        return program

    def _flags_of(self, source: Compilation, is_timed: bool) -> list[str]:
        flags = ["-O2", "-fopenmp", "-w"]
        for each in CompilerCommand(source.flags).arguments:
            if each.is_input or each.words[0].startswith(_WRITES_FILES):
                continue
            flag = next((flag for flag in _FOLDER_FLAGS if each.words[0].startswith(flag)), "")
            path = "".join(each.words).removeprefix(flag)
            flags += (flag, str(self._mirrored(path))) if flag and path.startswith("/") else each.words
        if is_fortran(source.source):
            return [*flags, f"-J{self._folder}"]
        return [*flags, "-include", _own_file("timers.h")] if is_timed else flags

    def _mirrored(self, path: str | Path) -> Path:
        return self._folder / "mirror" / Path(path).relative_to("/")


def _own_file(name: str) -> str:
    return str(resources.files("runshape.loops.apply") / name)


def _run(command: Sequence[str | Path], directory: Path | None = None) -> None:
    try:
        done = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise RunshapeError(
            f"Cannot run {command[0]}: {error.strerror}. Install it, or set CC, CXX or FC."
        ) from error
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or ["no message"]
        first = next((line for line in lines if "error" in line.lower() or "undefined" in line), lines[0])
        raise BuildError(shortened(first.rpartition("/mirror")[2], 200))
