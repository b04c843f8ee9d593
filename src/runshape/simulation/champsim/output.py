"""What ChampSim prints, in its old and new layouts, and what it writes with --json."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.simulation.champsim.traffic import needed_lines, printed_traffic, saved_traffic
from runshape.simulation.point_result import Core, Origin, Result, simulated_result

READ_AHEAD = 4096
"""More instructions than ChampSim reads beyond the last that it has retired."""

_REGION = "Region of Interest Statistics"
_TRACE_END = "Reached end of trace"
_COUNT = r"(\d{1,19})(?=\s)(?! \d)"
_CORE = re.compile(rf"^ *CPU (\d+) cumulative IPC: \S+ instructions: {_COUNT} cycles: {_COUNT}", re.MULTILINE)
_CACHE = re.compile(rf" *(?:cpu\d+->)?([\w-]+) +TOTAL +ACCESS: +{_COUNT} +HIT: +{_COUNT} +MISS: +{_COUNT}")
_BRANCHES = re.compile(
    r"^ *CPU (\d+) Branch Prediction Accuracy: \S+ MPKI: (\d{1,4}(?:[.,]\d+)?(?:e-\d+)?)", re.MULTILINE
)
_ASKED = re.compile(r"^ *(Warmup|Simulation) Instructions: (\d{1,19})\s", re.MULTILINE)
_WARMED = re.compile(r"Warmup complete CPU \d+ instructions: (\d{1,19})\s")
_HEARTBEAT = re.compile(r"Heartbeat CPU \d+ instructions: (\d{1,19})\s")
_RUNS = re.compile(r"^ *CPU \d+ runs (.+)", re.MULTILINE)
_UNTIL_THE_END = 2**62
_SHORTFALL = 0.01


def is_champsim(text: str) -> bool:
    marks = (_REGION, "*** ChampSim", "cumulative IPC: ")
    return any(mark in text for mark in marks) or (text.lstrip()[:1] == "[" and '"roi"' in text)


def parse_output(text: str, name: str) -> Result:
    """The region of interest's cycles, each cache's accesses and misses, and mispredictions.

    Counts are summed over the cores.
    """
    if _REGION not in text and '"roi"' in text:
        return _from_json(text, name)
    text = re.sub(r"[^\S\n]+", " ", text.replace("\r", "\n"))
    if (runs := max(text.count(_REGION), text.count("*** ChampSim"))) > 1:
        raise RunshapeError(f"{name} holds {runs} runs. Give each point's output its own file.")
    log, _, region = text.partition(_REGION)
    cores = {f"cpu{cpu}": Core(float(ran), float(cycles)) for cpu, ran, cycles in _CORE.findall(region)}
    is_whole = "DRAM Statistics" in region or region.endswith("\n")
    _require_figures(cores if is_whole else {}, name)
    counts = _cache_counts(region, name)
    for cpu, rate in dict(_BRANCHES.findall(region)).items():
        if core := cores.get(f"cpu{cpu}"):
            mispredictions = float(rate.replace(",", ".")) / 1000 * core.instructions
            counts["mispredictions"] = counts.get("mispredictions", 0) + mispredictions
    warmed = [float(each) for each in _WARMED.findall(log)]
    asked = {phase: float(count) for phase, count in _ASKED.findall(log)}
    warmup = min(warmed) if warmed else asked.get("Warmup")
    faults = tuple(f"{name}: {fault}" for fault in _faults(log, asked, warmup, cores))
    traces = ", ".join(each.strip() for each in _RUNS.findall(log)) or None
    origin = Origin("ChampSim", warmup, trace=traces, trace_ended=_TRACE_END in log and not faults)
    return simulated_result(name, cores, counts, origin, faults, needed_lines(printed_traffic(region)))


def _require_figures(cores: Mapping[str, Core], name: str) -> None:
    if not cores or not all(1 <= each < 1e19 for core in cores.values() for each in core):
        raise RunshapeError(f"{name} has no final statistics. Let ChampSim finish.")


def _cache_counts(region: str, name: str) -> dict[str, float]:
    counts: Counter[str] = Counter()
    for line in region.splitlines(keepends=True):
        if "TOTAL ACCESS:" not in line:
            continue
        if not (found := _CACHE.match(line)):
            raise RunshapeError(
                f"{name}: '{printable(shortened(line.strip(), 60))}' lacks its counts. "
                "Give the file as ChampSim wrote it."
            )
        counts[f"{_cache(found[1])}_accesses"] += int(found[2])
        counts[f"{_cache(found[1])}_misses"] += int(found[4])
    return {key: float(count) for key, count in counts.items()}


def _faults(
    log: str, asked: Mapping[str, float], warmup: float | None, cores: Mapping[str, Core]
) -> Iterator[str]:
    """ChampSim stops at a trace's end if it was given no length, and else starts the trace again."""
    ran = min(core.instructions for core in cores.values())
    if warmup is not None and warmup < (1 - _SHORTFALL) * asked.get("Warmup", 0):
        yield f"the trace ran out after {warmup:,.0f} instructions, within the warm-up."
    elif ran < (1 - _SHORTFALL) * asked.get("Simulation", 0) < _UNTIL_THE_END:
        yield f"the region ended after {ran:,.0f} of its {asked['Simulation']:,.0f} instructions."
    # With several cores, those that have finished run on, and may well reach their traces' ends.
    before_any_finished = re.split(r"Finished CPU|Simulation finished CPU", log)[0]
    _, ended, after = before_any_finished.partition(_TRACE_END)
    if not ended:
        return
    beats = [float(each) for each in _HEARTBEAT.findall(after)] if len(cores) == 1 else []
    went_on = warmup is not None and any(each < warmup + ran - READ_AHEAD for each in beats)
    in_warmup = "Warmup complete" in after and ran > READ_AHEAD
    if went_on or in_warmup or after.count(_TRACE_END) >= len(cores):
        yield "the trace ran out before the region's end, and ChampSim ran it again from its start."


def _from_json(text: str, name: str) -> Result:
    try:
        phase = json.loads(text)[-1]
        region = phase["roi"]
        cores = {
            f"cpu{cpu}": Core(float(core["instructions"]), float(core["cycles"]))
            for cpu, core in enumerate(region["cores"])
        }
        counts: dict[str, float] = {}
        for cache, figures in region.items():
            if isinstance(figures, dict):
                kinds = [kind for kind in figures.values() if isinstance(kind, dict)]
                hits, misses = (float(sum(sum(kind[key]) for kind in kinds)) for key in ("hit", "miss"))
                for key, count in (
                    (f"{_cache(cache)}_accesses", hits + misses),
                    (f"{_cache(cache)}_misses", misses),
                ):
                    counts[key] = counts.get(key, 0) + count
        counts["mispredictions"] = float(sum(sum(core["mispredict"].values()) for core in region["cores"]))
        if not all(0 <= count < 1e19 for count in counts.values()):
            raise ValueError
        lines = needed_lines(saved_traffic(region))
        traces = ", ".join(phase.get("traces", ())) or None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise RunshapeError(f"{name} is not whole JSON from ChampSim. Let it finish.") from error
    _require_figures(cores, name)
    return simulated_result(name, cores, counts, Origin("ChampSim", None, trace=traces), (), lines)


def _cache(name: str) -> str:
    return re.sub(r"^cpu\d+_", "", name).lower()
