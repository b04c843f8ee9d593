"""Whether a program is one that an engine can record."""

import os
from contextlib import suppress
from pathlib import Path

from runshape.base.errors import LaunchError, RunshapeError
from runshape.binary.elf import MAGIC, ElfFile, architecture_of
from runshape.engines.launch import Launch, find_program

ENGINES_ADDRESS = 0x5800_0000
"""Where Valgrind loads its tool, and the translator keeps its code."""

_ALLOCATED = 2


def program_architecture(name: str, launch: Launch) -> str | None:
    """None for a script, or for an architecture that no engine runs."""
    header = _header(find_program(name, launch.directory, launch.environment))
    return architecture_of(header) if header.startswith(MAGIC) else None


def _header(program: Path) -> bytes:
    with program.open("rb") as file:
        return file.read(20)


def find_recordable(name: str, launch: Launch, architecture: str | None = None) -> Path:
    """By default for this machine's `architecture`."""
    program = find_program(name, launch.directory, launch.environment)
    header, architecture = _header(program), architecture or os.uname().machine
    if header.startswith(MAGIC) and architecture_of(header) != architecture:
        raise LaunchError(f"Cannot record {name}: it is not a 64-bit {architecture} program.", 126)
    if header.startswith(MAGIC) and _is_cut(program):
        raise LaunchError(f"Cannot record {name}: it is cut short. Copy or build it again.", 126)
    if program.stat().st_mode & 0o6000:
        raise LaunchError(f"Cannot record {name}: it is setuid or setgid. Record a plain copy of it.", 126)
    return program


def size_over_engine(program: Path, *, only_if_fixed: bool = False) -> int:
    """What it takes in memory, if that reaches across ENGINES_ADDRESS."""
    with suppress(RunshapeError):
        elf = ElfFile(program)
        loaded = [each for each in elf.sections.values() if each.flags & _ALLOCATED]
        start = min((each.address for each in loaded), default=0)
        end = max((each.address + each.size_bytes for each in loaded), default=0)
        if start < ENGINES_ADDRESS < end and (elf.is_fixed or not only_if_fixed):
            return end - start
    return 0


def _is_cut(program: Path) -> bool:
    try:
        return ElfFile(program).is_cut
    except RunshapeError:
        return True
