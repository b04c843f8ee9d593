"""What ChampSim prints, in its old and new layouts, and what it writes with --json."""

import json
import re

from runshape.base.errors import RunshapeError
from runshape.simulation.point_result import Result

_REGION = "Region of Interest Statistics"
_CORE = re.compile(
    r"^CPU \d+ cumulative IPC: \S+ instructions: (\d{1,19}) cycles: (\d{1,19})\s", re.MULTILINE
)
_CACHE = re.compile(
    r"^(?:cpu\d+->)?(\w+) TOTAL +ACCESS: +(\d{1,19}) +HIT: +\d+ +MISS: +(\d{1,19})\s", re.MULTILINE
)
_BRANCHES = re.compile(
    r"^CPU \d+ Branch Prediction Accuracy: \S+ MPKI: (\d{1,4}(?:\.\d+)?(?:e-\d+)?)", re.MULTILINE
)
_Found = tuple[list[tuple[float, float]], dict[str, float]]


def is_champsim(text: str) -> bool:
    return _REGION in text or "*** ChampSim" in text or (text.lstrip()[:1] == "[" and '"roi"' in text)


def parse_output(text: str, name: str) -> Result:
    """The region of interest's cycles, each cache's accesses and misses, and mispredictions."""
    cores, counts = (_from_text if _REGION in text or '"roi"' not in text else _from_json)(text, name)
    if len(cores) > 1:
        raise RunshapeError(
            f"{name} has {len(cores)} cores, and a point is of one thread. Simulate one core."
        )
    if not cores or not all(1 <= each < 1e19 for each in cores[0]):
        raise RunshapeError(f"{name} has no final statistics. Let ChampSim finish.")
    instructions, cycles = cores[0]
    rates = {key: count / instructions for key, count in counts.items()}
    return Result(name, instructions, {"cpi": cycles / instructions, **rates}, frozenset(rates))


def _from_text(text: str, name: str) -> _Found:
    if text.count(_REGION) > 1:
        raise RunshapeError(
            f"{name} holds {text.count(_REGION)} runs. Give each point's output its own file."
        )
    region = text.replace("\r", "\n").partition(_REGION)[2]
    cores = [(float(instructions), float(cycles)) for instructions, cycles in _CORE.findall(region)]
    if "DRAM Statistics" not in region and not region.endswith("\n"):
        return [], {}
    counts: dict[str, float] = {}
    for cache, accesses, misses in _CACHE.findall(region):
        counts |= {f"{_cache(cache)}_accesses": float(accesses), f"{_cache(cache)}_misses": float(misses)}
    if cores and (branches := _BRANCHES.search(region)):
        counts["mispredictions"] = float(branches[1]) / 1000 * cores[0][0]
    return cores, counts


def _from_json(text: str, name: str) -> _Found:
    try:
        region = json.loads(text)[-1]["roi"]
        cores = [(float(core["instructions"]), float(core["cycles"])) for core in region["cores"]]
        counts: dict[str, float] = {}
        for cache, figures in region.items():
            if isinstance(figures, dict):
                kinds = [kind for kind in figures.values() if isinstance(kind, dict)]
                hits, misses = (float(sum(sum(kind[key]) for kind in kinds)) for key in ("hit", "miss"))
                counts |= {f"{_cache(cache)}_accesses": hits + misses, f"{_cache(cache)}_misses": misses}
        counts["mispredictions"] = float(sum(region["cores"][0]["mispredict"].values()))
        if not all(0 <= count < 1e19 for count in counts.values()):
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise RunshapeError(f"{name} is not whole JSON from ChampSim. Let it finish.") from error
    return cores, counts


def _cache(name: str) -> str:
    return name.removeprefix("cpu0_").lower()
