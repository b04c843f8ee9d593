"""The source file and line of addresses, from binutils' addr2line. `dwarf` reads no file names."""

import os
import re
import subprocess
from collections.abc import Sequence

from runshape.base.errors import RunshapeError
from runshape.binary.elf import ElfFile

_ADDRESS = re.compile(r"^0x[0-9a-f]{16}\n", re.MULTILINE)
_PLACE = re.compile(r"(.+):(\d+)(?: \(discriminator \d+\))?\n", re.DOTALL)


def files_and_lines(debug: ElfFile, addresses: Sequence[int]) -> list[tuple[str, int]]:
    """Of link-time addresses: the innermost, where code was inlined; ("", 0) where none is known."""
    if not debug.has(".debug_line"):
        return [("", 0)] * len(addresses)
    command = ["addr2line", "--addresses", f"--exe={debug.path.absolute()}"]
    asked = "".join(f"{address:#x}\n" for address in addresses).encode()
    try:
        done = subprocess.run(command, input=asked, capture_output=True, check=False)
    except OSError as error:
        raise RunshapeError("Source lines need addr2line. Run: sudo apt install binutils") from error
    answers = _ADDRESS.split(os.fsdecode(done.stdout))[1:]
    if done.returncode or len(answers) != len(addresses):
        raise RunshapeError(f"addr2line cannot read {debug.path}, so it has no source lines here.")
    places = map(_PLACE.fullmatch, answers)
    return [(each[1], int(each[2])) if each and each[1] != "??" else ("", 0) for each in places]
