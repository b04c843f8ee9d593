"""Checks on the arguments of public functions."""

import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from runshape.base.counts import MAX_COUNT
from runshape.base.errors import RunshapeError

StrPath = str | os.PathLike[str]


def whole_number(name: str, value: float, *, least: int = 1, most: int = MAX_COUNT) -> int:
    """`value` as an int, so that 1e7 will do."""
    if isinstance(value, timedelta):
        raise RunshapeError(f"Only samples are cut by time. Give the {name} in instructions, such as 10M.")
    if isinstance(value, str) or not least <= value <= most or value != int(value):
        raise RunshapeError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def command_words(command: Sequence[StrPath]) -> list[str]:
    if isinstance(command, str) or not command:
        raise RunshapeError(
            'The command must be a list of a program and its arguments, such as ["ls", "-l"].'
        )
    return [os.fspath(argument) for argument in command]


def working_folder(cwd: StrPath | None) -> Path:
    directory = Path(cwd or "").absolute()
    if not directory.is_dir():
        raise RunshapeError(f"Cannot run in {directory}: it is not a folder.")
    return directory


def checked_seed(seed: int) -> int:
    return whole_number("seed", seed, least=0, most=2**64 - 1)


def path_list(paths: StrPath | Sequence[StrPath]) -> list[StrPath]:
    """One path will do for a list of them."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)
