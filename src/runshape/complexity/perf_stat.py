"""The output of `perf stat -I`: plain, with `-x`, or with `-j`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.io.table import column_name

_MOST_EVENTS = 1000
_MOST_CELLS = 1 << 25
_TIME = r" *(?P<time>\d+[.,]\d{9})"
_PLACE = r"(?:CPU\d+{0}|[SN]\d+(?:-\w+)*{0}\d+{0})?"
_PLAIN = re.compile(
    _TIME
    + " +"
    + _PLACE.format(" +")
    + r"(?P<count><not \w+>|[^ #]+) +(?:(?:[mnu]sec|ns|Joules|MiB|\w?Bytes) +)?"
    r"(?P<event>[A-Za-z][^ ]*)"
)
_SEPARATED = re.compile(
    _TIME + r"(?P<s>[,;|\t])" + _PLACE.format("(?P=s)") + r"(?P<count>\d+,\d+|[^,;|\t]+)(?P=s)[A-Za-z]*(?P=s)"
    r"(?P<event>[A-Za-z](?:[^/]{0,99}/[^/]{0,199}/)?[^,;|\t]*)(?P=s)"
)
_THOUSANDS = re.compile(r"[,.'\u2019\u202f\xa0](?=\d{3}(?!\d))|,(?=\d\d,)")
_SPELLINGS = {"cpu_cycles": "cycles"}


@dataclass(frozen=True)
class PerfStat:
    seconds: NDArray[np.float64]
    """When each period ended."""
    lines: tuple[int, ...]
    """Where each period begins in the file."""
    counts: dict[str, NDArray[np.float64]]
    """By event, summed over CPUs; NaN where it was not counted."""


def is_perf_stat(text: str) -> bool:
    head = text[:100_000]
    if re.search(
        r'^# +time\b.* counts +(unit +)?events|^\{"interval" *:.*"counter-value"', head, re.MULTILINE
    ):
        return True
    first = next((line for line in head.splitlines() if line.strip() and not line.startswith("#")), "")
    has_header = re.match(r" *[A-Za-z_\"]", first) and re.search(r"[,;|\t]", first)
    found = (_PLAIN.match(line) or _SEPARATED.match(line) for line in head.splitlines()[:100])
    return not has_header and any(each and re.match(r"\d|<not", each["count"]) for each in found)


def parse_perf_stat(text: str, name: str) -> PerfStat:
    """Lines without a time, such as the program's own messages, are left out."""
    seconds: list[float] = []
    lines: list[int] = []
    events: dict[str, dict[int, float]] = {}
    for line, time, count, event in _readings(text, name):
        if seconds and time < seconds[-1]:
            raise RunshapeError(f"{name}, line {line}: the time goes backward. Keep one run in a file.")
        if not seconds or time > seconds[-1]:
            seconds.append(time)
            lines.append(line)
        if count is not None:
            values = events.setdefault(_event_name(event), {})
            values[len(seconds) - 1] = values.get(len(seconds) - 1, 0) + count
        if len(events) > _MOST_EVENTS or len(events) * len(seconds) > _MOST_CELLS:
            raise RunshapeError(
                f"{name} has over {_MOST_EVENTS:,} events or {_MOST_CELLS:,} counts. Use fewer."
            )
    if not events:
        raise RunshapeError(
            f"{name} holds no count. Choose events that `perf list` shows, such as task-clock."
        )
    counts = {event: np.full(len(seconds), np.nan) for event in events}
    for event, values in events.items():
        counts[event][list(values)] = list(values.values())
    return PerfStat(np.array(seconds), tuple(lines), counts)


def _readings(text: str, name: str) -> Iterator[tuple[int, float, float | None, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if line.startswith('{"interval"') and '"counter-value"' in line:
                fields = json.loads(line)
                time, count, event = fields["interval"], str(fields["counter-value"]), str(fields["event"])
            elif found := _PLAIN.match(line) or _SEPARATED.match(line):
                time, event = found["time"].replace(",", "."), found["event"]
                count = (
                    _THOUSANDS.sub("", found["count"]) if found.re is _PLAIN else found["count"]
                ).replace(",", ".")
            else:
                continue
            value = None if count.startswith("<not ") else float(count)
            if not np.isfinite([float(time), value or 0]).all():
                raise ValueError(count)
            yield number, float(time), value, event
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise RunshapeError(
                f"{name}, line {number}: '{printable(shortened(line.strip(), 60))}' has no count. "
                "Correct the line, or remove it."
            ) from error


def _event_name(event: str) -> str:
    """Without its modifiers, or the kind of core that counted it: `cpu_core/cycles/u` is `cycles`."""
    name = column_name(re.sub(r"^cpu(?:_core|_atom)?/([\w.-]+)(?::\w+)?/\w*$|:[ukhHGpP]+$", r"\1", event))
    return _SPELLINGS.get(name, name)
