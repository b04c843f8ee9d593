"""Which dump of gem5's stats.txt is the region, and what the others say about it."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened
from runshape.simulation.gem5.caches import needed_lines
from runshape.simulation.gem5.dumps import Dump, split_dumps
from runshape.simulation.point_result import Core, Origin, Result, simulated_result

TICKS = "simTicks"

_USUAL = re.compile(
    r".*\.overall_?(misses|accesses)::total|.*\.branchPred\.cond(Incorrect|Predicted)"
    r"|.*\.(m_)?demand_(misses|accesses)",  # Ruby's
    re.IGNORECASE,
)
_NOT_ADDITIVE = re.compile(r"\(+(\w+/.*|Ratio|Watt|Volt)\)+\s*$")
_NEVER_RESET = re.compile(r"sim_?(insts|ops|freq)|final_?tick|host.*", re.IGNORECASE)
_NEGLIGIBLE = 0.01
_ALIKE = 0.1
_SLOWEST_WARMUP = 2
"""Times the region's pace."""


def parse_stats(text: str, name: str, wanted: Sequence[str]) -> Result:
    """The last dump in which instructions ran.

    It gives cycles, ticks, cache misses and accesses, mispredictions, and the names that `wanted` matches.
    """
    dumps = split_dumps(text, name)
    position = next((at for at in reversed(range(len(dumps))) if dumps[at].cores), None)
    if position is None:
        raise RunshapeError(f"{name} has no dump in which a core committed instructions. Simulate it again.")
    region, last = dumps[position], dumps[-1]
    # gem5 dumps once more when it exits, which repeats a dump that the script made without a reset.
    while position and region.ticks and region.last_tick and _span(dumps[position - 1]) == _span(region):
        position -= 1
    cores = _busy_cores(region)
    origin = _origin(region, dumps[:position])
    counts, faults = _counts(region, wanted), _faults(region, last)
    return simulated_result(name, cores, counts, origin, faults, needed_lines(region))


def _span(dump: Dump) -> tuple[float | None, float | None]:
    return dump.first_tick, dump.last_tick


def _busy_cores(dump: Dump) -> dict[str, Core]:
    """Without those that ran next to nothing, such as the one that a checkpoint was restored into."""
    least = _NEGLIGIBLE * dump.instructions
    main = max(dump.cores, key=lambda name: dump.cores[name].instructions)
    families: dict[str, dict[str, Core]] = {}
    for name, core in dump.cores.items():
        if name == main or dump.instructions - dump.cores[main].instructions > least:
            families.setdefault(re.sub(r"(?<!switch_cpus_)\d+", "", name), {})[name] = core
    busy = {
        family: cores
        for family, cores in families.items()
        if main in cores or sum(core.instructions for core in cores.values()) > least
    }
    cores = {name: core for family in busy.values() for name, core in family.items()}
    if not _ran_together(busy):
        raise RunshapeError(
            f"{dump.name}: several cores ran one after another ({shortened(', '.join(cores), 200)}). "
            "Reset the statistics after a switch of CPU, or give a table of one core's figures."
        )
    if idle := next((name for name, core in cores.items() if not core.cycles), None):
        raise RunshapeError(f"{dump.name}: {idle}.numCycles is 0. Simulate it with a timing CPU.")
    return cores


def _ran_together(families: Mapping[str, Mapping[str, Core]]) -> bool:
    """Cores whose names differ in more than a number are clusters, or else took over from each other."""
    if len(families) == 1 or all("cluster" in name.lower() for name in families):
        return True
    cycles = [max(core.cycles for core in cores.values()) for cores in families.values()]
    return min(cycles) >= (1 - _NEGLIGIBLE) * max(cycles) and not any("switch" in name for name in families)


def _counts(dump: Dump, wanted: Sequence[str]) -> dict[str, float]:
    counts = {}
    for key, (_, rest) in dump.lines.items():
        is_count = not (_NOT_ADDITIVE.search(rest) or _NEVER_RESET.fullmatch(key))
        if key in wanted and not is_count:
            raise RunshapeError(
                f"{dump.name}: {key} does not add up over points. Give --ratio two counts instead."
            )
        if is_count and (_USUAL.fullmatch(key) or key in (TICKS, "sim_ticks")):
            counts[TICKS if key == "sim_ticks" else key] = dump.count(key) or 0
        elif is_count and any(fnmatchcase(key, pattern) for pattern in wanted):
            counts[key] = dump.value(key)
    return counts


def _origin(region: Dump, earlier: Sequence[Dump]) -> Origin:
    first, previous = (earlier[0], earlier[-1]) if earlier else (region, None)
    is_cumulative = (
        previous is not None
        and region.first_tick is not None
        and region.first_tick == previous.first_tick
        and previous.instructions > _NEGLIGIBLE * region.instructions
    )
    warmup = max(region.instructions_so_far - region.instructions, 0)
    if previous and not is_cumulative:
        warmup = max(warmup, previous.instructions)
    unseen = first.instructions_so_far - first.instructions
    pace = (region.ticks or 0) / region.instructions
    return Origin(
        simulator="gem5",
        warmup=warmup,
        earlier_dumps=len(earlier),
        first_tick=first.first_tick,
        unseen_ticks=_SLOWEST_WARMUP * pace * unseen if unseen > _ALIKE * region.instructions else 0,
        is_cumulative=is_cumulative,
        ticks_per_second=region.count("simFreq", "sim_freq"),
    )


def _faults(region: Dump, last: Dump) -> tuple[str, ...]:
    """What ran after the region's dump, and is in no dump, was lost to a reset."""
    lost = last.instructions_so_far - region.instructions_so_far
    lost_ticks = (last.first_tick or 0) - (region.last_tick or 0)
    if lost > _ALIKE * region.instructions:
        evidence = f"simInsts rose by {lost:,.0f}"
    elif region.last_tick and region.ticks and lost_ticks > _ALIKE * region.ticks:
        evidence = f"{lost_ticks:,.0f} ticks passed"
    else:
        return ()
    return (
        f"{region.name}: its last dump with instructions seems to be the warm-up's, since {evidence} after "
        "it and the statistics were then reset without a dump.",
    )
