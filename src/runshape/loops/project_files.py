"""From what the user names to the files that `find_loops` analyses."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.inputs import Input, Kind, open_input
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.compile_commands import FILE_NAME, compilations_in, find_database
from runshape.loops.clang.flags import C_SUFFIXES, CXX_SUFFIXES, analysis_flags
from runshape.loops.clang.response_files import with_response_files
from runshape.loops.fortran.flang import find_flang
from runshape.loops.fortran.sources import is_fortran, with_modules
from runshape.loops.result.listing import Loops
from runshape.loops.saved import load_loops

_KINDS = f"Name C, C++ or Fortran sources, .ll or .bc files, or a {FILE_NAME}."


@dataclass
class Inputs:
    sources: list[Compilation] = field(default_factory=list)
    """In an order in which they compile."""
    modules: list[Compilation] = field(default_factory=list)
    """Files of IR."""
    saved: Loops | None = None
    warnings: list[str] = field(default_factory=list)


class Tools(NamedTuple):
    """What the files are compiled and analysed with."""

    clang: str | None
    processes: int
    progress: Progress


def gather_inputs(names: Sequence[StrPath], build: StrPath | None, flags: Sequence[str]) -> Inputs:
    """With a build, the names choose among its files, and `flags` are added to its own."""
    here, inputs = str(Path.cwd()), Inputs()
    try:
        flags = tuple(with_response_files(list(flags), here))
    except ValueError as error:
        raise RunshapeError(f"Cannot read the compiler flags: {error}.") from error
    if not names and build is None:
        build = next((each for each in (".", "build") if Path(each, FILE_NAME).is_file()), None)
        if build is None:
            raise RunshapeError("Name source files, or a build folder with -p.")
    database = None if build is None else find_database(Path(build))
    listed = _read_database(database) if database else []
    chosen = [] if names else listed
    for name in names:
        path = Path(name)
        own = Compilation(os.path.normpath(path.absolute()), tuple(flags), here)
        if not path.exists():
            raise RunshapeError(f"Cannot read {path}: there is no such file. Compiler flags go after `--`.")
        if matching := [
            each for each in listed if Path(os.path.realpath(each.source)).is_relative_to(path.resolve())
        ]:
            chosen += matching
        elif path.is_dir():
            if database:
                raise RunshapeError(f"{database} has no file under {path}. Name a folder of its sources.")
            chosen += _read_database(find_database(path))
        elif _is_source(path.name) or any(each.startswith("-x") for each in flags):
            inputs.sources.append(own)
            if database:
                inputs.warnings.append(
                    f"{path} is not in {database}, so it is compiled without the build's flags."
                )
        elif {".ll", ".bc"} & set(path.suffixes) or (given := _open_other(path)).kind is Kind.IR:
            inputs.modules.append(own)
        elif given.kind is Kind.COMPILE_COMMANDS:
            chosen += compilations_in(given.document, path)
        elif len(names) > 1 or database:
            raise RunshapeError(
                f"{path} holds saved loops, which cannot be joined with others. Name it alone."
            )
        else:
            return Inputs(saved=load_loops(given))
    _add_supported([replace(each, flags=(*each.flags, *flags)) for each in chosen], inputs)
    _prepare_fortran(inputs, [replace(each, flags=(*each.flags, *flags)) for each in listed])
    return inputs


def _is_source(name: str) -> bool:
    return name.endswith(C_SUFFIXES + CXX_SUFFIXES) or is_fortran(name)


def _add_supported(compilations: list[Compilation], inputs: Inputs) -> None:
    """A file that the build compiles twice with the same flags is taken once."""
    supported = [each for each in compilations if _is_source(each.source)]
    distinct = {
        (each.source, each.directory, *analysis_flags(each)): each for each in [*inputs.sources, *supported]
    }
    inputs.sources = list(distinct.values())
    others = sorted({each.source for each in compilations} - {each.source for each in supported})
    notes = _left_out("Only C, C++ and Fortran are supported", others)
    if not inputs.sources and not inputs.modules:
        raise RunshapeError(f"{' '.join(notes)} {_KINDS}")
    inputs.warnings += notes


def _prepare_fortran(inputs: Inputs, build: Sequence[Compilation]) -> None:
    """Without flang, the other files are still analysed."""
    others = [each for each in inputs.sources if not is_fortran(each.source)]
    if len(others) == len(inputs.sources):
        return
    try:
        find_flang()
    except RunshapeError as error:
        if not others and not inputs.modules:
            raise
        inputs.sources = others
        inputs.warnings.append(f"The Fortran files were left out. {error}")
        return
    folder = tempfile.mkdtemp(prefix="runshape-modules-")
    weakref.finalize(inputs, shutil.rmtree, folder, ignore_errors=True)
    inputs.sources = with_modules(inputs.sources, [each for each in build if is_fortran(each.source)], folder)


def _left_out(reason: str, files: list[str]) -> list[str]:
    more = f" and {len(files) - 1} more" if len(files) > 1 else ""
    return [f"{reason}: {Path(files[0]).name}{more} left out."] if files else []


def _open_other(path: Path) -> Input:
    """A file that is not named as a source, which is all that a compiler goes by."""
    given = open_input(path, Kind.SOURCE, Kind.IR, Kind.COMPILE_COMMANDS, Kind.LOOPS)
    if given.kind is Kind.SOURCE:
        raise RunshapeError(f"Cannot tell what {path} is. {_KINDS}")
    return given


def _read_database(path: Path) -> list[Compilation]:
    return compilations_in(open_input(path, Kind.COMPILE_COMMANDS).document, path)
