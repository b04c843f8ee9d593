"""Frozen data as JSON, and back again with its types checked."""

import json
import math
import re
import types
import typing
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum, EnumType
from typing import Any, TypeVar

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name, read_bytes
from runshape.io.keys import character_name, json_object, repeated_keys
from runshape.io.text import encoding_of, read_text

T = TypeVar("T")
_TOO_LARGE = 1e300
_HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")
"""JSON can spell these, and nothing can print them. The other surrogates stand for a path's bytes."""


def read_json(path: StrPath, limit_bytes: int, fix: str, *, raw_paths: bool = False) -> object:
    """`fix` ends the message if it is not JSON. An object with a repeated key is a `RepeatingObject`.

    With `raw_paths`, bytes that are not UTF-8 are kept, as Python keeps them in a path.
    """
    name = input_name(path)
    try:
        if raw_paths:
            data = read_bytes(path, limit_bytes)
            text = data.decode(encoding_of(data), "surrogateescape")
        else:
            text = read_text(path, limit_bytes)
        return json.loads(text, object_pairs_hook=json_object)
    except json.JSONDecodeError as error:
        line = len(re.findall(r"\r\n?|\n", error.doc[: error.pos])) + 1
        raise RunshapeError(f"{name}, line {line}: not whole JSON ({_cause(error)}). {fix}") from error
    except UnicodeDecodeError as error:
        raise RunshapeError(f"{name} is not whole {error.encoding.upper()} text. {fix}") from error
    except (RecursionError, ValueError) as error:
        raise RunshapeError(f"{name} is past JSON's limits on nesting or digits. {fix}") from error


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 2]
    if rest.startswith(("#", "//", "/*")):
        return "JSON has no comments"
    if rest.startswith("'"):
        return "JSON has only double quotes"
    if rest.startswith(("]", "}")) and before.endswith(","):
        return "a comma follows the last item"
    if not rest[:1].isascii():
        return f"it has {character_name(rest[0])}"
    if rest and not before:
        return "text stands before it"
    return error.msg.removesuffix(" at")


def check_schema(document: object, name: str, newest: int) -> None:
    schema = document.get("schema") if isinstance(document, dict) else None
    if isinstance(schema, int) and schema > newest:
        raise RunshapeError(
            f"{name} has schema {schema}, and this Runshape reads up to {newest}. Upgrade Runshape."
        )


def json_text(document: Any) -> str:
    """One line of JSON. A dataclass becomes an object of its public fields."""
    return json.dumps(document, default=public_fields, allow_nan=False) + "\n"


def public_fields(data: Any) -> dict[str, Any]:
    return {field.name: getattr(data, field.name) for field in fields(data) if not field.name.startswith("_")}


def from_json(kind: type[T], value: Any, where: str = "") -> T:
    """Build `kind` from parsed JSON, ignoring unknown fields. A ValueError names the field that is wrong."""
    return typing.cast(T, _build(kind, value, where))


def _build(kind: Any, value: Any, where: str) -> Any:
    if kind is float and type(value) in (int, float) and abs(value) < _TOO_LARGE and math.isfinite(value):
        return float(value)
    if kind is int and type(value) is int and not abs(value) < _TOO_LARGE:
        raise ValueError(f"{where} is too large")
    if kind is str and type(value) is str and not value.isascii() and _HALF_CHARACTER.search(value):
        raise ValueError(f"{where} is not text")
    if kind is not float and type(value) is kind:
        return value
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType:
        chosen = type(value) if type(value) in arguments else arguments[0]
        return None if value is None else _build(chosen, value, where)
    if isinstance(kind, EnumType) and value in [each.value for each in typing.cast(type[Enum], kind)]:
        return kind(value)
    repeated_keys(value)
    if origin in (dict, Mapping) and isinstance(value, dict):
        return {key: _build(arguments[1], each, f"{where}.{key}") for key, each in value.items()}
    if origin in (tuple, list) and isinstance(value, list):
        return origin(_build(arguments[0], each, f"{where}[{index}]") for index, each in enumerate(value))
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        built = {}
        for field in fields(kind):
            name = f"{where}.{field.name}".lstrip(".")
            if field.name in value and not field.name.startswith("_"):
                built[field.name] = _build(field.type, value[field.name], name)
            elif field.default is MISSING and field.default_factory is MISSING:
                raise ValueError(f"{name} is missing")
        return kind(**built)
    raise ValueError(f"{where or 'the document'} has the wrong type")
