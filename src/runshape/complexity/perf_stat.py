"""The output of `perf stat -I`: plain, with `-x`, or with `-j`."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.io.table import column_name
from runshape.io.table_numbers import TWO_WAYS

_MOST_EVENTS = 1000
_MOST_CELLS = 1 << 25
# perf prints nine decimals. A spreadsheet drops those that are zero, and some that it has no room for.
_TIME = r"\s*(?P<time>\d+(?:\.\d{4,9}|,\d{9}|,\d{4,8}(?!,)))"
_PLACE = r"(?P<place>CPU\d+{0}|[SN]\d+(?:-\w+)*{0}\d+{0})?"
_PLAIN = re.compile(
    _TIME
    + r"[ \t]+"
    + _PLACE.format(r"[ \t]+")
    + r"(?P<count><not \w+>|\d{1,3}(?: \d{3})+(?:[.,]\d+)?|[^ \t#]+)[ \t]+"
    r"(?:(?:[mnu]sec|ns|Joules|[KMG]i?B|\w?Bytes)[ \t]+)?(?P<event>[A-Za-z]\S*)"
)
_SEPARATED = re.compile(
    _TIME
    + r"(?P<s>[,;|\t])"
    + _PLACE.format("(?P=s)")
    + r" *(?P<count>\d+,\d+|[^,;|\t]+)(?P=s) *[A-Za-z]*(?P=s)"
    r" *(?P<event>[A-Za-z](?:[^/]{0,99}/[^/]{0,199}/)?[^,;|\t]*)(?P=s)"
)
_JSON = re.compile(
    r'\s*\{"interval" *: *(?P<time>\d+(?:[.,]\d+)?)(?P<place>.{0,200}?)"counter-value" *: *'
    r'"?(?P<count>(?<=")[^"]+|[^",]+)"?,.{0,99}?"event" *: *"(?P<event>[^"]+)"'
)
_MEANT_AS_COUNT = re.compile(
    r'\s*\{"interval".*"counter-value"|\s*\d+[.,]\d{9}(?:[,;|\t]| +)(?:CPU\d+(?:[,;|\t]| +))?\d'
)
_THOUSANDS = re.compile(r"[,.' \u2019\u2009\u202f\xa0](?=\d{3}(?!\d))|,(?=\d\d,)")
_MODIFIERS = re.compile(r"(?::|(?<=/))([ukhHGpP]+)(?=/?$)")
_SPELLINGS = {"cpu_cycles": "cycles"}


@dataclass(frozen=True)
class PerfStat:
    seconds: NDArray[np.float64]
    """When each period ended."""
    lines: tuple[int, ...]
    """Where each period begins in the file."""
    counts: dict[str, NDArray[np.float64]]
    """By event, summed over CPUs; NaN where it was not counted."""


class _Reading(NamedTuple):
    line: int
    seconds: float
    place: str
    """The CPU, core or socket, if they are counted apart."""
    event: str
    value: float | None


def is_perf_stat(text: str) -> bool:
    head = text[:100_000]
    if re.search(
        r'^# +time\b.* counts +(unit +)?events|^\{"interval" *:.*"counter-value"', head, re.MULTILINE
    ):
        return True
    first = next((line for line in head.splitlines() if line.strip() and not line.startswith("#")), "")
    has_header = len(re.findall(r"(?:^|[,;|\t]) *\"?[A-Za-z_]", first)) > 1 and not _match(first)
    found = [each for line in head.splitlines()[:100] if (each := _match(line))]
    counted = [each for each in found if re.match(r"\d|<not", each["count"])]
    if has_header and len({each["event"] for each in counted}) < 2:
        return False
    return any(re.search(r"\d{9}$", each["time"]) for each in counted)


def parse_perf_stat(text: str, name: str) -> PerfStat:
    """Lines without a time, such as the program's own messages, are left out."""
    seconds: list[float] = []
    lines: list[int] = []
    events: dict[tuple[str, str], dict[int, float]] = {}
    seen: set[tuple[str, str]] = set()
    for line, time, place, event, count in _readings(text, name):
        if seconds and time < seconds[-1]:
            raise RunshapeError(f"{name}, line {line}: the time goes backward. Keep one run in a file.")
        if not seconds or time > seconds[-1]:
            seconds.append(time)
            lines.append(line)
            seen.clear()
        # An event that is in two groups is printed twice.
        if count is not None and (place, event) not in seen:
            seen.add((place, event))
            values = events.setdefault((_event_name(event), _modifiers(event)), {})
            values[len(seconds) - 1] = values.get(len(seconds) - 1, 0) + count
        if len(events) > _MOST_EVENTS or len(events) * len(seconds) > _MOST_CELLS:
            raise RunshapeError(
                f"{name} has over {_MOST_EVENTS:,} events or {_MOST_CELLS:,} counts. Use fewer."
            )
    if not events:
        raise RunshapeError(
            f"{name} holds no count. Choose events that `perf list` shows, such as task-clock."
        )
    return PerfStat(np.array(seconds), tuple(lines), _by_name(events, len(seconds)))


def _by_name(events: dict[tuple[str, str], dict[int, float]], periods: int) -> dict[str, NDArray[np.float64]]:
    """An event's user and kernel parts add up. Other modifiers may overlap, so they stay in the name."""
    counts: dict[str, NDArray[np.float64]] = {}
    for (event, modifiers), values in events.items():
        own = np.full(periods, np.nan)
        own[list(values)] = list(values.values())
        every = {each for other, each in events if other == event}
        name = event if len(every) == 1 or every == {"u", "k"} else column_name(f"{event} {modifiers}")
        counts[name] = counts[name] + own if name in counts else own
    return counts


def _match(line: str) -> re.Match[str] | None:
    unquoted = line.replace('"', "")
    return _JSON.match(line) or _SEPARATED.match(unquoted) or _PLAIN.match(unquoted)


def _readings(text: str, name: str) -> Iterator[_Reading]:
    for number, line in enumerate(text.splitlines(), 1):
        if not (found := _match(line)):
            if _MEANT_AS_COUNT.match(line):
                raise _no_count(name, number, line)
            continue
        count = _THOUSANDS.sub("", found["count"]) if found.re is _PLAIN else found["count"]
        try:
            value = None if count.startswith("<not ") else float(count.replace(",", "."))
        except ValueError as error:
            raise _no_count(name, number, line) from error
        time = float(found["time"].replace(",", "."))
        if not (math.isfinite(time) and math.isfinite(value or 0)):
            raise _no_count(name, number, line)
        if found.re is _SEPARATED and re.fullmatch(TWO_WAYS, count):
            raise RunshapeError(
                f"{name}, line {number}: '{count}' could have decimals or thousands. "
                "Give the file as perf wrote it."
            )
        yield _Reading(number, time, found["place"] or "", found["event"], value)


def _no_count(name: str, number: int, line: str) -> RunshapeError:
    return RunshapeError(
        f"{name}, line {number}: '{printable(shortened(line.strip(), 60))}' has no count. "
        "Correct the line, or remove it."
    )


def _modifiers(event: str) -> str:
    found = _MODIFIERS.search(event)
    return found[1] if found else ""


def _event_name(event: str) -> str:
    """Without its modifiers, or the kind of core that counted it: `cpu_core/cycles/u` is `cycles`."""
    name = column_name(re.sub(r"^cpu(?:_core|_atom)?/([\w.-]+)(?::\w+)?/\w*$|:[ukhHGpP]+$", r"\1", event))
    return _SPELLINGS.get(name, name)
