"""What the kernel tells of address spaces, and why a sample may be in no file."""

import re
from dataclasses import dataclass
from enum import IntEnum

NO_PARENT = 0
_NOT_A_FILE = re.compile(r"(?!/)|//anon|/anon_|/dev/(?!shm/)|/SYSV|/memfd:|.*/perf-\d+\.map$")


@dataclass(frozen=True)
class Mapped:
    """A process mapped code. It hides what was at those addresses before."""

    time_ns: int
    pid: int
    start: int
    size_bytes: int
    offset: int
    path: str
    build_id: str


@dataclass(frozen=True)
class Forked:
    """A process got a new address space: a copy of its parent's or, at an exec, an empty one of NO_PARENT."""

    time_ns: int
    pid: int
    parent: int


class NoFile(IntEnum):
    """These stand in place of a module's number while samples are being located."""

    KERNEL = -1
    VDSO = -2
    GENERATED = -3
    UNMAPPED = -4
    AMBIGUOUS = -5
    UNKNOWN_BASE = -6
    ANONYMOUS = -7

    @property
    def where(self) -> str:
        return _WORDS[self][0]

    @property
    def fix(self) -> str:
        return _WORDS[self][1]


_WORDS = {
    NoFile.KERNEL: ("in the kernel", "Sample a run that computes, or only user space, as with -e cycles:u."),
    NoFile.VDSO: ("in the kernel's vDSO", "Sample a run that computes more than it reads the clock."),
    NoFile.GENERATED: (
        "in generated code",
        "A JIT's code has no profile. If the program moved its own code there before sampling began, "
        "name it with --binary, or sample it from its start.",
    ),
    NoFile.ANONYMOUS: (
        "in anonymous memory",
        "A JIT's code has no profile. If the program moved its own code there, "
        "print the text again with `perf script --show-mmap-events`.",
    ),
    NoFile.UNMAPPED: (
        "at addresses of no known mapping",
        "Print text with `perf script --show-mmap-events`. "
        "Code that mremap gave a new address cannot be placed.",
    ),
    NoFile.AMBIGUOUS: (
        "at addresses where several processes had different code",
        "Print the text again with `perf script --show-mmap-events --show-task-events -F +pid`.",
    ),
    NoFile.UNKNOWN_BASE: (
        "in files whose load address is not known",
        "Print the text again with `perf script --show-mmap-events`, "
        "or give the build that ran with --binary.",
    ),
}


def no_file(path: str, build_id: str = "") -> NoFile | None:
    """What a mapping of this name holds, unless it is a file. A program may be run from a memfd."""
    if path == "[vdso]":
        return NoFile.VDSO
    if path == "[unknown]":
        return NoFile.UNMAPPED
    return NoFile.GENERATED if not build_id and _NOT_A_FILE.match(path) else None


def is_library(path: str) -> bool:
    return bool(re.search(r"\.so(\.\d+)*( \(deleted\))?$", path))
