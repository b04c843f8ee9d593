"""The `@file` arguments of a compiler's command line."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.text import read_text

_MAX_BYTES = 16 << 20
_MAX_DEPTH = 8
_MAX_FILES = 1000


def with_response_files(arguments: Iterable[str], directory: StrPath) -> list[str]:
    """Replaces each `@file` by the arguments in it. If there is no such file it stays, as for a compiler."""
    expanded: list[str] = []
    pending = [(argument, 0) for argument in arguments][::-1]
    files = characters = 0
    while pending:
        argument, depth = pending.pop()
        file = Path(directory, argument[1:])
        if not argument.startswith("@") or not os.path.isfile(file):  # noqa: PTH113 (it never raises)
            expanded.append(argument)
            continue
        text = read_text(file, _MAX_BYTES)
        files, characters = files + 1, characters + len(text)
        if depth == _MAX_DEPTH or files > _MAX_FILES or characters > _MAX_BYTES:
            raise RunshapeError(f"{file} names itself, or expands to over 16 MiB. Give its flags directly.")
        try:
            pending += [(inner, depth + 1) for inner in reversed(shlex.split(text))]
        except ValueError as error:
            raise RunshapeError(f"{file} has a quotation that is not closed. Correct it.") from error
    return expanded
