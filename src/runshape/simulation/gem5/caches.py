"""gem5's last-level cache, classic or in Ruby's banks: its misses in stats.txt, its size in config.ini."""

import re
from collections.abc import Iterable
from pathlib import Path

from runshape.io.text import loose_text
from runshape.simulation.gem5.dumps import Dump

_MISSES = re.compile(r"(.*)\.(?:overall_?misses::total|(?:m_)?demand_misses)", re.IGNORECASE)
_LEVEL = re.compile(r"(?<![a-z])(?:l([2-4])|llc)", re.IGNORECASE)
_LLC = 5
_SIZE = re.compile(r"^\[(.+)\]\s*\n(?:[^[\n].*\n)*?size=(\d{1,15})\s", re.MULTILINE)
_CONFIG_BYTES = 32 << 20


def needed_lines(dump: Dump) -> float | None:
    """The misses that went on to memory, less a prefetcher's. None if there are only first levels."""
    banks = _last_level(dump.lines)
    if not banks:
        return None
    total = 0.0
    for bank, misses in banks.items():
        stems = (f"{bank}.demandMshrMisses::", f"{bank}.demand_mshr_misses::", misses.removesuffix("total"))
        stem = next((each for each in stems if f"{each}total" in dump.lines), None)
        if stem is None:
            total += dump.value(misses)
            continue
        prefetched = (key for key in dump.lines if key.startswith(stem) and key.endswith("prefetcher"))
        total += dump.value(f"{stem}total") - sum(map(dump.value, prefetched))
    return total


def last_level_bytes(config: Path, counts: Iterable[str]) -> int | None:
    """`counts` are names of stats.txt. The configuration only sharpens a check, so it need not be there."""
    if not config.is_file():
        return None
    with config.open("rb") as file:
        sizes = dict(_SIZE.findall(loose_text(file.read(_CONFIG_BYTES))))
    banks = _last_level(counts)
    return sum(int(sizes[bank]) for bank in banks) or None if banks.keys() <= sizes.keys() else None


def _last_level(names: Iterable[str]) -> dict[str, str]:
    """Each of its banks, with the name of that bank's misses."""
    levels: dict[int, dict[str, str]] = {}
    for found in filter(None, map(_MISSES.fullmatch, names)):
        if level := _LEVEL.search(found[1].rpartition(".")[2]):
            levels.setdefault(int(level[1] or _LLC), {})[found[1]] = found[0]
    return levels[max(levels)] if levels else {}
