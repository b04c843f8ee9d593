"""The schema of graphs in JSON, and what becomes of a key outside it.

A key that surely stands for one that is missing is an error, since the counts would be wrong. Any other
is left out with a warning: programs keep notes of their own in their graphs.
"""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Real
from typing import Any, NamedTuple

from runshape.inference.result import BlockProfile, FunctionProfile, Profile
from runshape.io.keys import key_advice, key_text, misspelt_key, repeated_keys

_MOST_WARNINGS = 5
_NAMES_FOR_WEIGHT = ("count", "samples")


class Schema(NamedTuple):
    noun: str
    read: tuple[str, ...]
    known: frozenset[str]
    """With what `infer` adds, so that its output can be read again."""


def _schema(noun: str, read: tuple[str, ...], result: Any = None, *added: str) -> Schema:
    written = [field.name for field in fields(result)] if result else []
    return Schema(noun, read, frozenset([*read, *written, *added]))


DOCUMENT = _schema("the document", ("functions",), Profile, "schema")
FUNCTION = _schema("a function", ("name", "blocks", "edges"), FunctionProfile)
BLOCK = _schema("a block", ("id", "weight", "exit"), BlockProfile)
EDGE = _schema("an edge", ("from", "to", "weight", "unlikely"), None, "count")


class KeyCheck:
    """Of all the objects of one document. Its errors are ValueErrors, with the cause and the fix."""

    def __init__(self) -> None:
        self._notes: dict[tuple[str, object], str] = {}
        self._meanings: dict[tuple[str, object], str | None] = {}
        self._has_weights = False
        self._in_place_of_weight: str | None = None

    def check(self, item: object, schema: Schema) -> None:
        if type(item) is not dict:
            if not isinstance(item, Mapping):
                return
            self._check_repeats(item, schema)
        if not schema.known.issuperset(item):
            for key in item:
                if key not in schema.known:
                    self._unknown(item, key, schema)
        if "weight" in item:
            self._has_weights = True
        elif "weight" in schema.read:
            for key in _NAMES_FOR_WEIGHT:
                if item.get(key) is not None:
                    self._in_place_of_weight = found = f'{schema.noun} has "{key}" but no "weight"'
                    self._note(schema, key, f"{found}, so its weight is unknown. Did you mean weight?")

    def finish(self) -> list[str]:
        """The warnings."""
        if self._in_place_of_weight and not self._has_weights:
            raise ValueError(f"{self._in_place_of_weight}, and only weights are read. Did you mean weight?")
        notes = list(self._notes.values())
        return notes if len(notes) <= _MOST_WARNINGS else [*notes[:-1], "more keys are unknown or repeated."]

    def _check_repeats(self, item: object, schema: Schema) -> None:
        try:
            harmless = repeated_keys(item, schema.read)
        except ValueError as error:
            raise ValueError(f"in {schema.noun}, {error}. Keep one.") from None
        for key in harmless:
            self._note(schema, (key,), f"{schema.noun} repeats the key {key_text(key)}. Keep one.")

    def _unknown(self, item: Mapping[str, Any], key: str, schema: Schema) -> None:
        if (schema.noun, key) not in self._meanings:
            self._meanings[schema.noun, key] = misspelt_key(key, schema.read)
            if len(self._notes) <= _MOST_WARNINGS:
                unknown = f"{schema.noun} has the unknown key {key_text(key)}, which is left out."
                self._note(schema, key, f"{unknown} {key_advice(key, schema.read)}")
        meant = self._meanings[schema.noun, key]
        if meant and meant not in item and _would_count(meant, item[key]):
            raise ValueError(f"{schema.noun} has the unknown key {key_text(key)}. Did you mean {meant}?")

    def _note(self, schema: Schema, subject: object, text: str) -> None:
        if len(self._notes) <= _MOST_WARNINGS:
            self._notes.setdefault((schema.noun, subject), text)


def _would_count(key: str, value: object) -> bool:
    """Whether `value` under `key` would give other counts than leaving `key` out."""
    if key == "weight":
        return isinstance(value, Real) and not isinstance(value, bool)
    if key in ("exit", "unlikely"):
        return isinstance(value, Real) and value == 1
    if key == "edges":
        return isinstance(value, list | tuple) and bool(value)
    return key != "name"
