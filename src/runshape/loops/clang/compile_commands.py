"""compile_commands.json, as CMake, Meson, Bear and others write it."""

import os
import re
import shlex
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.io.keys import character_name, key_text, misspelt_key, repeated_keys
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.response_files import with_response_files

FILE_NAME = "compile_commands.json"
_KEYS = ("directory", "file", "command", "arguments")
_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc", "env")
_ODD_SPACE_BEFORE_FLAG = re.compile(r"[^\S\x00-\x7f](?=-)")
_HOW = "Make one with `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON` or `bear -- make`."


def find_database(build: Path) -> Path:
    path = build / FILE_NAME if build.is_dir() else build
    if not path.exists():
        raise RunshapeError(f"There is no {path}. {_HOW}")
    return path


def compilations_in(document: object, path: Path) -> list[Compilation]:
    """`document` is the parsed file at `path`."""
    if not isinstance(document, list) or not document:
        raise RunshapeError(f"{path} lists no compiler commands. {_HOW}")
    compilations = []
    for number, entry in enumerate(document, 1):
        try:
            compilations.append(_compilation(entry, path.absolute().parent))
        except ValueError as error:
            raise RunshapeError(f"{path}, entry {number}: {error}. {_HOW}") from error
    return compilations


def _check_keys(entry: dict[str, object]) -> None:
    """Tools add keys of their own, so only one that stands for a missing key is wrong."""
    repeated_keys(entry, _KEYS)
    has_command = "command" in entry or "arguments" in entry
    absent = [key for key in (_KEYS[:2] if has_command else _KEYS) if key not in entry]
    for key in entry:
        if meant := misspelt_key(key, absent):
            raise ValueError(f"it has the unknown key {key_text(key)} in place of {meant}")


def _compilation(entry: object, folder: Path) -> Compilation:
    if isinstance(entry, dict):
        _check_keys(entry)
    if not isinstance(entry, dict) or not isinstance(entry.get("file"), str):
        raise ValueError("it names no file")
    command = entry.get("command")
    if isinstance(command, str) and not command.isascii() and (odd := _ODD_SPACE_BEFORE_FLAG.search(command)):
        raise ValueError(f"its command has {character_name(odd[0])}, which does not part two flags")
    arguments = entry.get("arguments") or (shlex.split(command) if isinstance(command, str) else None)
    directory = entry.get("directory", "")
    if not isinstance(arguments, list) or not all(isinstance(each, str) for each in [*arguments, directory]):
        raise ValueError("it has no command")
    if any("\0" in each for each in [*arguments, directory, entry["file"]]):
        raise ValueError("it has a null character")
    while arguments and (Path(arguments[0]).name in _LAUNCHERS or "=" in arguments[0]):
        arguments = arguments[1:]
    if not arguments:
        raise ValueError("it has no command")
    directory, driver = os.path.normpath(folder / directory), Path(arguments[0]).name
    flags = tuple(with_response_files(arguments[1:], directory))
    is_cxx_driver = "++" in driver or driver.endswith(("cxx", "CC", "icpx", "icpc"))
    return Compilation(os.path.normpath(Path(directory, entry["file"])), flags, directory, is_cxx_driver)
