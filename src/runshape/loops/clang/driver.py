"""Finding the user's clang, and running it to get LLVM IR."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources, util
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.loops.clang.compilation import Compilation, CompileError
from runshape.loops.clang.flags import analysis_flags, language_of, uses_openmp

SETTING = "RUNSHAPE_CLANG"
OLDEST_VERSION = 14
FRONT_END_ONLY = ("-Xclang", "-disable-llvm-passes", "-g", "-gcolumn-info", "-fno-discard-value-names")
"""With an -O level above 0, these give IR that has every source loop and has not been optimised."""

_INSTALL = f"Install one (apt install clang), or name it with --clang or {SETTING}."
# Otherwise a class whose constructor is in another file has no fields to name.
_WHOLE_CLASSES = ("-Xclang", "-debug-info-kind=limited")
_OPENMP_4_5 = "201511"
_MAX_MESSAGE_LINES = 30
_REFUSED_FLAG = re.compile(
    r"error: (?:unknown argument:?|unsupported option|unknown -Werror warning specifier:) '([^']+)'"
    r"|error: (?:unsupported argument|invalid(?: integral)? value) '[^']*' (?:to option|in) '([^']+)'"
    r"|error: the clang compiler does not support '([^']+)'"
    r"|error: unknown (?:target CPU|FP unit) '([^']+)'"
)


@dataclass(frozen=True)
class Clang:
    path: str
    version: int
    is_too_new: bool = False
    """Whether llvmlite cannot read its bitcode, so that its IR must come as text."""

    def run(
        self,
        arguments: Sequence[str],
        directory: str | None = None,
        *,
        stdin: bytes = b"",
        seconds: float | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                [self.path, *arguments], cwd=directory, input=stdin, capture_output=True, timeout=seconds
            )
        except OSError as error:
            place = error.filename or self.path
            raise RunshapeError(f"Cannot run {self.path}: {place}: {error.strerror}.") from error


@dataclass(frozen=True)
class Compiled:
    bitcode: bytes
    """Text, from a clang that is too new."""
    compilation: Compilation
    """With the flags that clang was given in the end."""
    dropped_flags: tuple[str, ...]
    """Those that clang does not know."""


def find_clang(name: str | None = None) -> Clang:
    """The clang called `name` or named by the setting, or else `clang`, or else the newest `clang-N`.

    Where there is a choice, it is one whose bitcode llvmlite reads.
    """
    if name := name or os.environ.get(SETTING):
        found = _probe(shutil.which(name))
        if found is None or found.version < OLDEST_VERSION:
            raise RunshapeError(f"{name} is not a clang of version {OLDEST_VERSION} or newer. {_INSTALL}")
        return found
    versioned = {
        file.name
        for folder in os.get_exec_path()
        for file in Path(folder).glob("clang-[0-9]*")
        if file.name[6:].isdigit()
    }
    too_new = None
    for candidate in ["clang", *sorted(versioned, key=lambda each: -int(each[6:]))]:
        found = _probe(shutil.which(candidate))
        if found and found.version >= OLDEST_VERSION:
            if not found.is_too_new:
                return found
            too_new = found
    if too_new is None:
        raise RunshapeError(f"No clang of version {OLDEST_VERSION} or newer is on PATH. {_INSTALL}")
    return too_new


def compile_to_ir(clang: Clang, compilation: Compilation, extra_flags: Sequence[str] = ()) -> Compiled:
    """Unoptimised bitcode of the code that the build compiles, with OpenMP's pragmas ignored."""
    flags = ["-x", language_of(compilation), *analysis_flags(compilation)]
    if uses_openmp(compilation.flags):
        flags.append(f"-D_OPENMP={_OPENMP_4_5}")
    # GCC's users may have no omp.h that clang can read.
    flags += ["-idirafter", str(resources.files("runshape.loops.clang") / "include")]
    dropped: list[str] = []
    form = "-S" if clang.is_too_new else "-c"
    while True:
        arguments = [*flags, *extra_flags, *FRONT_END_ONLY, *_WHOLE_CLASSES, "-emit-llvm", form]
        done = clang.run([*arguments, compilation.source, "-o", "-"], compilation.directory)
        if form == "-c" and b"llvm.coro.end" in done.stdout:
            # LLVM 22 aborts on older coroutines, which can be mended only as text.
            form = "-S"
            continue
        if done.returncode == 0:
            return Compiled(done.stdout, replace(compilation, flags=tuple(flags)), tuple(dropped))
        message = done.stderr.decode(errors="replace")
        refused = refused_flags(message, flags)
        if not refused:
            lines = message.strip().splitlines() or [f"clang ended with status {done.returncode}."]
            raise CompileError("\n".join(lines[:_MAX_MESSAGE_LINES]))
        dropped += refused
        flags = [flag for flag in flags if flag not in refused]


def refused_flags(message: str, flags: Sequence[str]) -> list[str]:
    """The flags that clang's error message says it does not know, as GCC's own."""
    named = ["".join(groups) for groups in _REFUSED_FLAG.findall(message)]
    return [
        flag
        for flag in flags
        if flag.startswith("-")
        and any(name in (flag, *flag.partition("=")[::2], flag.partition("=")[0] + "=") for name in named)
    ]


def system_folders(clang: Clang, compilation: Compilation) -> tuple[str, ...]:
    """Where the system's headers are for a compilation that `compile_to_ir` returned, ending in `/`."""
    flags = compilation.flags
    kept: list[str] = []
    for index, flag in enumerate(flags):
        if flag in ("-x", "-isystem", "-idirafter", "-isysroot", "--sysroot", "-target"):
            kept += flags[index : index + 2]
        elif flag.startswith(("-isystem", "--sysroot=", "-stdlib=", "--gcc-", "--target=", "-nostdinc")):
            kept.append(flag)
    listing = clang.run([*kept, "-E", "-v", "-"], compilation.directory).stderr
    folders = os.fsdecode(listing).partition("<...> search starts here:\n")[2].partition("End of search")[0]
    paths = (Path(compilation.directory, line.strip()) for line in folders.splitlines())
    return tuple({f"{each}/" for path in paths for each in (os.path.normpath(path), path.resolve())})


def version_of(path: str, name: bytes) -> int | None:
    """The major version that an LLVM compiler prints after the pattern `name`. None if it is no such one."""
    try:
        done = subprocess.run([path, "--version"], input=b"", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(name + rb" version (\d+)", done.stdout)
    return int(found[1]) if found else None


@cache
def _probe(path: str | None) -> Clang | None:
    if path is None or (version := version_of(path, b"clang")) is None:
        return None
    return Clang(str(Path(path).absolute()), version, _is_too_new(version))


def _is_too_new(version: int) -> bool:
    if util.find_spec("llvmlite") is None:
        return False
    from llvmlite.binding import llvm_version_info

    return bool(version > llvm_version_info[0])
