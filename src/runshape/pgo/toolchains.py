"""The flags with which each compiler builds for sampling, and how to tell which one a build uses."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.binary.elf import ElfFile


@dataclass(frozen=True, eq=False)
class Toolchain:
    name: str
    profile_name: str
    flags: tuple[str, ...]
    """For every build. They do not slow the program."""
    bolt_flags: tuple[str, ...] | None
    """None if BOLT cannot rewrite its programs."""
    variables: Mapping[str, str] = field(default_factory=dict)
    plain_flags: tuple[str, ...] = ()
    """For the build without a profile alone."""


_RELOCATIONS = "-Wl,--emit-relocs"
GCC = Toolchain("GCC", "profile.afdo", ("-g",), (_RELOCATIONS, "-fno-reorder-blocks-and-partition"))
CLANG = Toolchain(
    "clang",
    "profile.prof",
    ("-gline-tables-only", "-fdebug-info-for-profiling"),
    (_RELOCATIONS, "-Wno-unused-command-line-argument"),
)
# rustc takes a profile only by an unstable flag, which this variable allows on any release.
RUSTC = Toolchain(
    "rustc",
    "profile.prof",
    ("-Cdebuginfo=1", "-Cstrip=none", "-Zdebug-info-for-profiling"),
    (f"-Clink-arg={_RELOCATIONS}",),
    {"RUSTC_BOOTSTRAP": "1"},
)
GO = Toolchain("Go", "default.pgo", (), None, plain_flags=("-pgo=off",))

_SIGNS = {
    RUSTC: r"\b(cargo|rustc|RUSTFLAGS)\b",
    GO: r"\bgo\s+(build|install)\b|\bGOFLAGS\b",
    CLANG: r"\bclang",
}


def likely_toolchain(build: str, environment: Mapping[str, str]) -> Toolchain:
    """GCC's flags suit clang too, so a wrong guess of that only costs a build."""
    text = " ".join((build, environment.get("CC", ""), environment.get("CXX", "")))
    return next((toolchain for toolchain, sign in _SIGNS.items() if re.search(sign, text)), GCC)


def toolchain_of(binary: Path, likely: Toolchain) -> Toolchain:
    """Every C program has some of GCC's code, to start it. A command that names Cargo or Go is believed."""
    if likely in (RUSTC, GO):
        return likely
    elf = ElfFile(binary)
    comment = bytes(elf.section(".comment"))
    if elf.has(".gopclntab") or b"rustc" in comment:
        raise RunshapeError(
            f"{binary} is a Go or Rust program, whose flags go elsewhere. "
            'Build with `go build {flags}`, or with `RUSTFLAGS="{flags}" cargo build --release`.'
        )
    return CLANG if b"clang version" in comment else GCC


def find_bolt() -> str:
    """Debian names each by its version."""
    numbered = [path for folder in os.get_exec_path() for path in Path(folder).glob("llvm-bolt-[0-9][0-9]")]
    if found := shutil.which("llvm-bolt") or max(numbered, key=lambda path: path.name, default=None):
        return str(found)
    raise RunshapeError("BOLT was not found. Run `sudo apt install bolt-19`, or leave out --bolt.")
