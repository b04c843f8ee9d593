"""Stage 2 of Kumar et al., "Peruse and Profit" (2016): choosing and ordering loops. We add comparisons."""

import fnmatch
import json
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened
from runshape.io.keys import key_text, nearest_key, odd_character_note, repeated_keys
from runshape.loops.result.accelerator import CLASSES
from runshape.loops.result.features import FEATURES
from runshape.loops.result.loops import PARALLEL_VERDICTS, VERDICTS, FeatureValue, Loop


class Field(NamedTuple):
    type: type
    read: Callable[[Loop], FeatureValue]


def _feature(name: str) -> Field:
    return Field(FEATURES[name][0], lambda loop: loop.features.get(name))


def _area(loop: Loop) -> float | None:
    best = loop.accelerator.best_design if loop.accelerator else None
    return best.area if best else None


FIELDS: dict[str, Field] = {name: _feature(name) for name in FEATURES} | {
    "file": Field(str, lambda loop: loop.file),
    "line": Field(int, lambda loop: loop.line),
    "function": Field(str, lambda loop: loop.function),
    "group": Field(int, lambda loop: loop.group),
    "verdict": Field(str, lambda loop: loop.parallel.verdict),
    "parallel": Field(bool, lambda loop: loop.parallel.verdict in PARALLEL_VERDICTS),
    "has-pragma": Field(bool, lambda loop: loop.parallel.pragma is not None),
    "cost-note": Field(str, lambda loop: loop.parallel.cost_note),
    "simd-safe": Field(bool, lambda loop: loop.parallel.simd == "proven"),
    "assumptions": Field(int, lambda loop: len(loop.parallel.assumptions)),
    "time-share": Field(float, lambda loop: loop.time_share),
    "iterations": Field(int, lambda loop: loop.iterations),
    "entries": Field(int, lambda loop: loop.measured.entries if loop.measured else None),
    "bytes-in": Field(int, lambda loop: loop.measured.bytes_in if loop.measured else None),
    "bytes-out": Field(int, lambda loop: loop.measured.bytes_out if loop.measured else None),
    "speedup": Field(float, lambda loop: loop.accelerator.speedup if loop.accelerator else None),
    "class": Field(str, lambda loop: loop.accelerator.speedup_class if loop.accelerator else None),
    "limited-by": Field(str, lambda loop: loop.accelerator.limit if loop.accelerator else None),
    "area": Field(float, _area),
    "program-speedup": Field(
        float, lambda loop: loop.accelerator.program_speedup if loop.accelerator else None
    ),
    "predicted-class": Field(str, lambda loop: loop.prediction.predicted_class if loop.prediction else None),
    "confidence": Field(float, lambda loop: loop.prediction.confidence if loop.prediction else None),
}

PRESETS: dict[str, dict[str, Any]] = {
    "simd": {"be-true": ["innermost", "simd-safe"], "order-by": [{"estimated-work": True}]},
    "threads": {"be-true": ["parallel"]},
    "gpu": {
        "be-true": ["parallel"],
        "be-false": ["mem-alloc", "side-effects", "indirect-calls", "stl-mutators"],
        "order-by": [{"compute-to-communication": True}],
    },
    "fixed-function": {
        "be-true": ["innermost"],
        "be-false": ["mem-alloc", "side-effects"],
        "where": [{"loop-exit": 1}],
        "order-by": [{"loop-data-tile": True}, {"memory-deps": False}],
    },
}

_KEYS = ("be-true", "be-false", "where", "order-by", "limit")
_MOST_LEVELS = 3
"""From the query to a list, to a test in it, to its comparisons."""
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISON = re.compile(r"\s*(<=|>=|==|!=|<|>|=)\s*(.*)", re.DOTALL)
_DESCENDS = {"desc": True, "descending": True, "true": True, "asc": False, "ascending": False, "false": False}


class Condition(NamedTuple):
    field: str
    comparison: str
    values: tuple[Any, ...]
    """`=` holds if it does for any of them."""

    def holds(self, loop: Loop) -> bool:
        """An unknown value meets no condition but `= null`."""
        actual = FIELDS[self.field].read(loop)
        if self.comparison in ("true", "false"):
            return actual is not None and bool(actual) == (self.comparison == "true")
        if self.comparison in _ORDERINGS:
            return actual is not None and bool(_ORDERINGS[self.comparison](actual, self.values[0]))
        is_equal = any(self._matches(actual, value) for value in self.values)
        return is_equal if self.comparison == "=" else actual is not None and not is_equal

    def _matches(self, actual: FeatureValue, wanted: Any) -> bool:
        if not isinstance(actual, str) or not isinstance(wanted, str):
            return bool(actual == wanted)
        patterns = (wanted, f"*/{wanted}") if self.field == "file" else (wanted,)
        return any(fnmatch.fnmatchcase(actual, each.replace("[", "[[]")) for each in patterns)


@dataclass(frozen=True)
class Query:
    conditions: tuple[Condition, ...] = ()
    order: tuple[tuple[str, bool], ...] = ()
    """Each field with whether it descends."""
    limit: int | None = None
    warnings: tuple[str, ...] = ()

    def then(self, later: "Query") -> "Query":
        """The conditions of both. The later one's order and limit come first."""
        limit = self.limit if later.limit is None else later.limit
        warnings = self.warnings + later.warnings
        return Query(self.conditions + later.conditions, later.order + self.order, limit, warnings)

    def select(self, loops: Iterable[Loop]) -> list[Loop]:
        """Ties keep their order, and unknown values go last."""
        chosen = [loop for loop in loops if all(each.holds(loop) for each in self.conditions)]
        for name, descends in reversed(self.order):
            values: list[tuple[Any, Loop]] = [(FIELDS[name].read(loop), loop) for loop in chosen]
            known = sorted(
                (each for each in values if each[0] is not None), key=operator.itemgetter(0), reverse=descends
            )
            chosen = [loop for _, loop in known] + [loop for value, loop in values if value is None]
        return chosen[: self.limit]


def parse_query(document: object) -> Query:
    if not isinstance(document, Mapping):
        raise RunshapeError('A query is an object, such as {"be-true": ["innermost"], "limit": 10}.')
    repeats = _harmless_repeats(document, _MOST_LEVELS)
    parts: dict[str, Any] = {}
    for key, value in document.items():
        if (part := known_name(key, _KEYS, "part of a query")) in parts:
            if value != parts[part]:
                raise RunshapeError(f"{_shown(key)} repeats {part}, with a different value. Keep one.")
            repeats.append(part)
        parts[part] = value
    conditions = [
        Condition(known_name(name, FIELDS, "field"), truth, ())
        for truth in ("true", "false")
        for name in _items(parts.get(f"be-{truth}", []))
    ]
    for name, value in _pairs(parts.get("where", []), "where", '{"loop-exit": 1}'):
        conditions += _conditions(name, value)
    order = []
    for name, direction in _pairs(parts.get("order-by", []), "order-by", '{"loop-data-tile": true}'):
        if str(direction).lower() not in _DESCENDS:
            raise RunshapeError(
                f"The order of {name} must be true (descending) or false, not {_shown(direction)}."
            )
        order.append((name, _DESCENDS[str(direction).lower()]))
    limit = parts.get("limit")
    if isinstance(limit, float) and limit.is_integer():
        limit = int(limit)
    if limit is not None and (type(limit) is not int or limit < 0):
        raise RunshapeError(f"The limit must be a whole number, not {_shown(limit)}.")
    warnings = (f"The query repeats the key {key_text(key)}. Keep one." for key in dict.fromkeys(repeats))
    return Query(tuple(conditions), tuple(order), limit, tuple(warnings))


def known_name(name: object, names: Iterable[str], what: str) -> str:
    """Letter case and `_` for `-` do not matter."""
    plain, names = str(name).strip().lower().replace("_", "-"), list(names)
    if plain not in names:
        shown = _shown(name) + odd_character_note(plain)
        raise RunshapeError(f"{shown} is no {what}. Did you mean {nearest_key(plain, names, 0)}?")
    return plain


def _harmless_repeats(value: object, levels: int) -> list[str]:
    try:
        repeats = list(repeated_keys(value))
    except ValueError as error:
        raise RunshapeError(
            f'{error}. Join them, as in {{"where": [{{"depth": "> 1"}}, {{"depth": "< 4"}}]}}.'
        ) from error
    if levels and isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            repeats += _harmless_repeats(inner, levels - 1)
    return repeats


def _items(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [value]


def _pairs(value: object, key: str, example: str) -> Iterator[tuple[str, object]]:
    for item in _items(value):
        if not isinstance(item, Mapping):
            raise RunshapeError(f"{key} lists objects such as {example}, not {_shown(item)}.")
        yield from ((known_name(name, FIELDS, "field"), each) for name, each in item.items())


def _conditions(name: str, value: object) -> Iterator[Condition]:
    """`value` is a value, a list of values, `">= 8"` or `{">=": 8}`."""
    if isinstance(value, str) and (found := _COMPARISON.fullmatch(value)):
        value = {found[1]: found[2]}
    for sign, operand in value.items() if isinstance(value, Mapping) else [("=", value)]:
        comparison = "=" if sign == "==" else sign
        if comparison not in ("=", "!=", *_ORDERINGS):
            raise RunshapeError(f"{_shown(sign)} is no comparison. Use =, !=, <, <=, > or >=.")
        values = tuple(_typed(name, each) for each in _items(operand))
        if comparison in _ORDERINGS and (
            FIELDS[name].type not in (int, float) or len(values) != 1 or None in values
        ):
            raise RunshapeError(
                f"{name} {comparison} {_shown(operand)} does not compare two numbers. Use = or !=."
            )
        yield Condition(name, comparison, values)


def _typed(name: str, value: object) -> object:
    kind = FIELDS[name].type
    if name == "verdict":
        return known_name(value, VERDICTS, "verdict")
    if name in ("class", "predicted-class") and value is not None:
        return known_name(value, CLASSES, "class")
    parsed = value
    if isinstance(value, str) and kind is not str:
        try:
            parsed = json.loads(value.lower()[:100])
        except ValueError:
            parsed = value
    is_nan = isinstance(parsed, float) and math.isnan(parsed)
    if is_nan or (parsed is not None and not isinstance(parsed, str if kind is str else int | float)):
        wanted = {bool: "true or false", str: "text"}.get(kind, "a number")
        raise RunshapeError(f"{name} is {wanted}, not {_shown(value)}.")
    return parsed


def _shown(value: object) -> str:
    return shortened(repr(value), 60)
