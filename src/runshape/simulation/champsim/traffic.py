"""How many lines a program needed from memory, apart from what ChampSim's prefetchers fetched in vain."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

Traffic = Counter[tuple[str, str]]
"""By cache, and by a name such as `LOAD miss`, `PREFETCH hit` or `useful`."""

_LEVELS = (("L1I", "L1D"), ("L2C",), ("LLC",))
_CACHE = r"(L1I|L1D|L2C|LLC)"
_REQUESTS = re.compile(rf"{_CACHE} (LOAD|RFO|PREFETCH) ACCESS: \d+ HIT: (\d{{1,19}}) MISS: (\d{{1,19}})\s")
_USEFUL = re.compile(rf"{_CACHE} PREFETCH REQUESTED: \d+ ISSUED: \d+ USEFUL: (\d{{1,19}})\s")


def printed_traffic(text: str) -> Traffic:
    """From a text whose words are one space apart."""
    traffic: Traffic = Counter()
    for cache, kind, hits, misses in _REQUESTS.findall(text):
        traffic.update({(cache, f"{kind} hit"): int(hits), (cache, f"{kind} miss"): int(misses)})
    for cache, useful in _USEFUL.findall(text):
        traffic[cache, "useful"] += int(useful)
    return traffic


def saved_traffic(region: Mapping[str, Any]) -> Traffic:
    """From the region of interest in ChampSim's JSON."""
    traffic: Traffic = Counter()
    for name, figures in region.items():
        cache = name.rpartition("_")[2]
        if not isinstance(figures, dict):
            continue
        traffic[cache, "useful"] += int(figures.get("useful prefetch", 0))
        for kind in figures.keys() & {"LOAD", "RFO", "PREFETCH"}:
            traffic.update(
                {(cache, f"{kind} {end}"): int(sum(figures[kind][end])) for end in ("hit", "miss")}
            )
    return traffic


def needed_lines(traffic: Traffic) -> int | None:
    """The last level's misses on demand, and the fewest prefetches from memory that can have been used.

    Write-backs and page walks are left out, as the recording has neither.
    """
    if ("LLC", "LOAD miss") not in traffic:
        return None
    used, hits_below = 0, 0
    for caches in reversed(_LEVELS):
        used = max(used, sum(traffic[cache, "useful"] for cache in caches) - hits_below)
        hits_below += sum(traffic[cache, "PREFETCH hit"] for cache in caches)
    demanded = traffic["LLC", "LOAD miss"] + traffic["LLC", "RFO miss"]
    return demanded + min(used, traffic["LLC", "PREFETCH miss"])
