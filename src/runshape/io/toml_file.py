"""Settings that users write in TOML."""

import re
import tomllib
from collections.abc import Collection, Iterable
from typing import Any

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.io.compression import input_name
from runshape.io.keys import character_name, first_invisible, key_advice, key_text, odd_character_note
from runshape.io.text import read_text

LIMIT_BYTES = 4 << 20
MAX_DEPTH = 16
_TOO_DEEP = f"it is nested too deeply, past the limit of {MAX_DEPTH} levels"
# The parser's memory grows with the square of a dotted key's length.
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_PART}\.){{{MAX_DEPTH}}}", re.MULTILINE)
_GROUPED_BY_POINT = re.compile(r"[ \t]*+(\w++)[ \t]*+=[ \t]*+(\d{1,3}\.\d{3})[ \t]*+(?:#|$)")


class _InvisibleError(Exception):
    """A key with a character that cannot be seen. Even where any key will do, it is not the one meant."""


def read_toml(path: StrPath, counts: Collection[str] = ()) -> dict[str, Any]:
    """A file of at most 4 MiB. For the keys `counts`, 100.000 is refused: TOML would read it as 100."""
    text = read_text(path, LIMIT_BYTES).replace("\r\n", "\n").replace("\r", "\n")
    if not text:
        raise RunshapeError(f"{input_name(path)} is empty. Write its settings into it.")
    try:
        if _LONG_KEY.search(text):
            raise RecursionError
        document = tomllib.loads(text)
        _check_values(document, 0)
    except _InvisibleError as error:
        raise RunshapeError(f"{input_name(path)} has the key {key_text(error)}. Type it again.") from None
    except (ValueError, RecursionError) as error:
        cause = _TOO_DEEP if isinstance(error, RecursionError) else _cause(str(error), text)
        raise RunshapeError(f"{input_name(path)} is not valid TOML: {cause}. Correct it.") from error
    for number, line in enumerate(text.split("\n") if counts else (), 1):
        if (found := _GROUPED_BY_POINT.match(line)) and found[1] in counts:
            raise RunshapeError(
                f"{input_name(path)}, line {number}: {found[1]} = {found[2]} "
                "could be a fraction or thousands. Leave out the point."
            )
    return document


def _cause(message: str, text: str) -> str:
    """tomllib gives a place, but not what stands there, which the user may be unable to see."""
    lines = text.split("\n")
    if place := re.search(r"\(at line (\d+), column (\d+)\)$", message):
        number, column = map(int, place.groups())
    elif message.endswith("(at end of document)"):
        number, column = len(lines), len(lines[-1]) + 1
    else:
        return shortened(message, 200)
    line = lines[number - 1]
    if not (found := line[column - 1 : column]).isascii():
        return f"line {number}, column {column} has {character_name(found)}, in {_shown(line)}"
    if message.startswith("Cannot overwrite a value") and (
        key := re.match(rf"({_PART}(?:\.{_PART})*+)=", line)
    ):
        return f"line {number} repeats the key {_shown(key[1])}"
    return shortened(message, 200)


def _shown(text: str) -> str:
    return printable(shortened(text.strip(" \t"), 60))


def _check_values(value: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, int) and value.bit_length() > 64:
        raise ValueError("a number has more than 64 bits")
    for key in value if isinstance(value, dict) else ():
        if first_invisible(key):
            raise _InvisibleError(key)
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _check_values(each, depth + 1)


def check_keys(keys: Iterable[str], known: Collection[str], where: str) -> None:
    """A misspelt setting must not silently keep its default."""
    for key in keys:
        if key not in known:
            name = key_text(key) if key != key.strip() else shortened(key, 60) + odd_character_note(key)
            raise RunshapeError(f"{where} has no setting called {name}. {key_advice(key, known)}")
