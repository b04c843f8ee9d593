"""The keys of the JSON and TOML that users type: what is wrong with one, in words."""

import json
import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import Any

from runshape.base.wording import printable, shortened

_NEAR, _MISSPELT = 0.6, 0.8
"""Likeness, as difflib measures it. Two swapped letters in six leave 0.83."""


class RepeatingObject(dict[str, Any]):
    """A JSON object in which a key stands more than once. It holds the last value, as Python's would."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
        self.conflicting = {key for key, value in pairs if value is not self[key] and value != self[key]}
        """Those of `repeated` whose values differ."""


def json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """For `object_pairs_hook`."""
    plain = dict(pairs)
    return plain if len(plain) == len(pairs) else RepeatingObject(pairs)


def repeated_keys(item: object, used: Collection[str] | None = None) -> list[str]:
    """The repeats that change nothing. One of `used`, by default any, with two values is a ValueError."""
    if not isinstance(item, RepeatingObject):
        return []
    for key in item.repeated:
        if key in item.conflicting and (used is None or key in used):
            raise ValueError(f"the key {key_text(key)} is repeated, with different values")
    return item.repeated


def key_text(key: object) -> str:
    """In quotes, with the name of a character that may not be what it seems."""
    text = shortened(str(key), 60)
    return printable(json.dumps(text, ensure_ascii=False)) + odd_character_note(text)


def odd_character_note(key: str) -> str:
    """All known keys are ASCII, so any other character is worth naming."""
    odd = first_invisible(key) or next((each for each in key if not each.isascii()), None)
    return f" (with {character_name(odd)})" if odd else ""


def first_invisible(text: str) -> str | None:
    """A control character, a mark of no width, or any space but the plain one."""
    return next((each for each in text if not each.isprintable()), None)


def character_name(character: str) -> str:
    """Such as "U+00A0, a no-break space"."""
    name = "tab" if character == "\t" else unicodedata.name(character, "control character").lower()
    return f"U+{ord(character):04X}, {'an' if name[0] in 'aeiou' else 'a'} {name}"


def nearest_key(key: object, known: Collection[str], likeness: float = _NEAR) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(_plain(key), known, n=1, cutoff=likeness)), None)


def misspelt_key(key: object, absent: Collection[str]) -> str | None:
    """The one of `absent` that was surely meant. "wieght" is "weight", and "height" is not."""
    alike = [each for each in absent if _plain(key)[:1] == each[0]]
    return nearest_key(key, alike, _MISSPELT) if alike else None


def key_advice(key: object, known: Collection[str]) -> str:
    nearest = nearest_key(key, known)
    return f"Did you mean {nearest}?" if nearest else f"Choose from {', '.join(known)}."


def _plain(key: object) -> str:
    return "".join(filter(str.isprintable, str(key)[:100])).strip().lower()
