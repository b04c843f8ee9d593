"""Settings that users write in TOML."""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterable
from typing import Any

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened
from runshape.io.compression import input_name
from runshape.io.text import read_text

LIMIT_BYTES = 4 << 20
MAX_DEPTH = 16
_TOO_DEEP = f"it is nested too deeply, past the limit of {MAX_DEPTH} levels"
# The parser's memory grows with the square of a dotted key's length.
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_PART}\.){{{MAX_DEPTH}}}", re.MULTILINE)


def read_toml(path: StrPath) -> dict[str, Any]:
    """A file of at most 4 MiB."""
    text = read_text(path, LIMIT_BYTES).replace("\r\n", "\n").replace("\r", "\n")
    if not text:
        raise RunshapeError(f"{input_name(path)} is empty. Write its settings into it.")
    try:
        if _LONG_KEY.search(text):
            raise RecursionError
        document = tomllib.loads(text)
        _check_values(document, 0)
    except (ValueError, RecursionError) as error:
        cause = _TOO_DEEP if isinstance(error, RecursionError) else shortened(str(error), 200)
        raise RunshapeError(f"{input_name(path)} is not valid TOML: {cause}. Correct it.") from error
    return document


def _check_values(value: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, int) and value.bit_length() > 64:
        raise ValueError("a number has more than 64 bits")
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _check_values(each, depth + 1)


def check_keys(keys: Iterable[str], known: Collection[str], where: str) -> None:
    """A misspelt setting must not silently keep its default."""
    for key in keys:
        if key not in known:
            nearest = difflib.get_close_matches(key.lower(), known, n=1)
            fix = f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(known)}."
            raise RunshapeError(f"{where} has no setting called {shortened(key, 60)}. {fix}")
