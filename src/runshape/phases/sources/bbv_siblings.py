"""The files that a producer leaves beside a BBV file: the names of its blocks, and other threads' vectors."""

import os
import re
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name
from runshape.io.text import read_text
from runshape.phases.sources.bbv_parser import quote

MAX_NAMES_BYTES = 512 << 20

_SUFFIXES = ("", ".gz", ".xz", ".bz2", ".zst")
_NAME_LINE = re.compile(r"F:([0-9]{1,20}):(?:0x)?[0-9a-fA-F]+:(.*)")


def read_block_names(pc_path: StrPath) -> dict[int, str]:
    """The function of each block id, from Valgrind's `F:id:address:function` lines. A name may be empty."""
    names = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(pc_path, MAX_NAMES_BYTES)), 1):
        line = line.strip()
        if match := _NAME_LINE.fullmatch(line):
            names[int(match[1])] = match[2]
        elif line and not line.startswith("#"):
            raise RunshapeError(
                f"{input_name(pc_path)}, line {number}: {quote(line.encode())} does not read "
                "F:id:address:function. Use the file that Valgrind's --pc-out-file wrote."
            )
    return names


def find_names_file(bbv_path: StrPath) -> Path | None:
    """The .pc file that belongs to this one: pc.out.PID for bb.out.PID, or NAME.pc for NAME.bb."""
    path = Path(bbv_path)
    name = _plain_name(path)
    # All threads share one names file.
    if match := re.fullmatch(r"(.*)bb\.out((?:\.\d+)?)(?:\.\d+)?", name):
        wanted = f"{match[1]}pc.out{match[2]}"
    elif match := re.fullmatch(r"(.*)\.bbv?(?:\.\d+)?", name):
        wanted = f"{match[1]}.pc"
    else:
        return None
    candidates = (path.with_name(wanted + suffix) for suffix in _SUFFIXES)
    return next((candidate for candidate in candidates if _has_content(candidate)), None)


def other_thread_warnings(bbv_path: StrPath) -> tuple[str, ...]:
    """A warning if Valgrind's NAME.2, NAME.3 or QEMU's other NAME.VCPU.bb lie beside this file."""
    path = Path(bbv_path)
    if os.fspath(bbv_path) == "-":
        return ()
    name = _plain_name(path)
    # Each producer's numbering has a known start, which tells its files from others with numbers.
    if match := re.fullmatch(r"(.*)\.\d+\.bb", name):
        pattern, first, unit = re.escape(match[1]) + r"\.(\d+)\.bb", 0, "vCPU"
    else:
        pattern, first, unit = re.escape(name) + r"\.(\d{1,3})", 2, "thread"
    try:
        matches = ((re.fullmatch(pattern, _plain_name(entry)), entry) for entry in path.parent.iterdir())
        family = sorted((int(found[1]), entry) for found, entry in matches if found)
    except OSError:
        return ()
    others = [entry.name for _, entry in family if _plain_name(entry) != name and _has_content(entry)]
    if not others or family[0][0] != first:
        return ()
    listed = ", ".join(others[:4]) + (f" and {len(others) - 4} more" if len(others) > 4 else "")
    return (f"{path} holds one {unit} only. Not read, and to be analysed separately: {listed}.",)


def _plain_name(path: Path) -> str:
    return path.stem if path.suffix in _SUFFIXES else path.name


def _has_content(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size > 0
    except OSError:
        return False
