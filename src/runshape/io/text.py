"""Bytes as text: UTF-8, or the UTF-16 and UTF-32 that Windows writes. No other encoding can be told."""

import json

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name, read_bytes

encoding_of = json.detect_encoding
"""The codec for a text that starts with these bytes. It drops a byte-order mark."""


def read_text(path: StrPath, limit_bytes: int) -> str:
    """A small text file, whole. Line breaks are left alone."""
    data = read_bytes(path, limit_bytes)
    if "\0" in loose_text(data):
        raise RunshapeError(f"{input_name(path)} is not a text file. Is it the right file?")
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = loose_text(data[: error.start]).count("\n") + 1
        raise RunshapeError(
            f"{input_name(path)}, line {line}: the text is not {error.encoding.upper()}. Save it as UTF-8."
        ) from error


def loose_text(data: bytes) -> str:
    """For a look at a file's start, which may end within a character."""
    return data.decode(encoding_of(data), "replace")
