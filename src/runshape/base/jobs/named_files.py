"""The files that a command names, and their content, by which finished work is told from outdated work."""

import hashlib
import re
import shlex
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

NOT_FILES = ("/dev/std", "/dev/fd/", "/proc/", "/sys/")
_REDIRECTIONS = (">", ">>", "&>", "&>>", ">|")
_COARSEST_CLOCK_NS = 2 * 10**9


@dataclass(frozen=True)
class FileState:
    digest: str
    stamp: str
    """Size, inode and times, which spare reading it again. Empty if it was too fresh to trust them."""
    is_input: bool
    """If not, it is only named in the command, and the program may write it."""
    size_bytes: int = 0


def possible_paths(text: str) -> set[str]:
    """An argument may be a path, end in one (`--in=FILE`, `-iFILE`, `@FILE`), or be a line for a shell."""
    words = [text]
    with suppress(ValueError):
        lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        words += [word for previous, word in pairwise(["", *lexer]) if previous not in _REDIRECTIONS]
    endings = [word[2:] for word in words if word.startswith("-")]
    return {*words, *endings, *(part for word in words for part in re.split("[=,:@]", word))} - {""}


def digest_in(states: Mapping[str, FileState], path: str) -> str:
    return states[path].digest if path in states else ""


def file_state(path: str, is_input: bool, known: Mapping[str, FileState]) -> FileState | None:
    """None for anything but a regular file that can be read."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        stamp = f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
        if path in known and known[path].stamp == stamp:
            return FileState(known[path].digest, stamp, is_input, status.st_size)
        is_settled = time.time_ns() - status.st_ctime_ns > _COARSEST_CLOCK_NS
        with Path(path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
    return FileState(digest, stamp if is_settled else "", is_input, status.st_size)
