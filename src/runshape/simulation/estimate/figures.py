"""Which whole-run figures one design's results give, and how each is weighted."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened
from runshape.io.table_columns import ColumnKind
from runshape.io.table_headings import column_name
from runshape.simulation.estimate.estimator import Estimator
from runshape.simulation.estimate.result import Figure
from runshape.simulation.gem5.stats import TICKS
from runshape.simulation.point_result import Core, Result

SECONDS = "seconds"
WHOLE_RUN = "in the whole run"
_MISSES = re.compile(r"(.*)([mM])isses(.*)")

Figures = dict[str, Figure | None]


@dataclass(frozen=True)
class Design:
    """One design's results, in the order of the estimator's weights."""

    results: Sequence[Result]
    stretches: Floats
    """The instructions that the simulator counts for each that a weight does."""

    @cached_property
    def kinds(self) -> dict[str, ColumnKind]:
        return {name: kind for each in self.results for name, kind in each.kinds.items()}

    @property
    def is_timed(self) -> bool:
        """Whether the regions ran natively."""
        return bool(self.results[0].timings)

    def amounts(self, name: str) -> Floats:
        """At each point, for one instruction as the weights count them. A simulator may leave out a zero."""
        if name == "instructions":
            return self.stretches
        rates: Floats = np.array([each.rates.get(name, 0.0) for each in self.results])
        return rates * self.stretches


def whole_run(
    estimator: Estimator, design: Design, instructions: int | None, ratios: Mapping[str, Sequence[str]]
) -> dict[str, Figure]:
    """Per-instruction rates are weighted, and IPC is the inverse of CPI, never a mean of IPCs."""
    figures: Figures = {}
    if "cpi" in design.kinds:
        cycles = design.amounts("cpi")
        figures["cpi"] = estimator.ratio(cycles, design.stretches, "cycles per instruction")
        figures["ipc"] = estimator.ratio(design.stretches, cycles, "instructions per cycle")
        if instructions:
            figures["cycles"] = estimator.ratio(cycles, 1, WHOLE_RUN, instructions)
    figures |= _of_cores(estimator, design)
    for name in sorted(design.kinds.keys() - {"cpi"}, key=lambda name: (name.lower(), name)):
        figures |= _of_column(estimator, design, name, instructions)
    for name, (above, below) in ratios.items():
        figure = estimator.ratio(design.amounts(above), design.amounts(below), "ratio of totals")
        is_share = _accesses_of(above) == below and (design.amounts(above) <= design.amounts(below)).all()
        figures[name] = (
            replace(figure, high=min(figure.high, 1.0)) if is_share and figure and figure.high else figure
        )
    return {name: figure for name, figure in figures.items() if figure}


def clocks_of(first: Design, second: Design) -> dict[str, str]:
    """The figures by which both tell time, the best first, each with a unit for a speed-up."""
    times = [name for name, kind in first.kinds.items() if kind is second.kinds.get(name) is ColumnKind.TIME]
    clocks = {TICKS: "by simulated time", "cpi": "by cycles"}
    if first.is_timed and second.is_timed:
        clocks = {SECONDS: "by measured time"}
    elif len(times) == 1:
        clocks[times[0]] = f"by {times[0]}"
    return {name: unit for name, unit in clocks.items() if name in first.kinds and name in second.kinds}


def speedup(estimator: Estimator, first: Design, second: Design) -> Figure:
    """The first design's time over the second's."""
    for clock, unit in clocks_of(first, second).items():
        if figure := estimator.ratio(first.amounts(clock), second.amounts(clock), unit):
            return figure
    raise RunshapeError("A speed-up needs cycles, cpi or ipc for both designs. Add such a column.")


def _of_column(estimator: Estimator, design: Design, name: str, instructions: int | None) -> Figures:
    amounts, kind, counted = design.amounts(name), design.kinds[name], design.stretches
    if kind is ColumnKind.RATE:
        return {name: estimator.ratio(amounts, counted, "mean, by instructions")}
    if kind is ColumnKind.INVERSE:
        return {name: estimator.ratio(counted, amounts, "harmonic mean, by instructions")}
    if kind is ColumnKind.PER_TIME:
        return {name: estimator.ratio(amounts, design.amounts("cpi"), "mean, by cycles")}
    figures: Figures = {}
    if instructions:
        figures[name] = estimator.ratio(amounts, 1, WHOLE_RUN, instructions)
    elif kind is ColumnKind.TIME:
        lengths = np.array([each.instructions for each in design.results])
        figures[name] = estimator.ratio(amounts * lengths, counted, "of a region, on average")
    figures[f"{name}_pki"] = estimator.ratio(amounts, counted, "per 1,000 instructions", 1000)
    return figures


def _of_cores(estimator: Estimator, design: Design) -> Figures:
    if all(len(each.cores) < 2 for each in design.results):
        return {}
    scale = design.stretches / np.array([each.instructions for each in design.results])
    figures: Figures = {}
    for core in dict.fromkeys(core for each in design.results for core in each.cores):
        instructions, cycles = (
            np.array([each.cores.get(core, Core(0, 0)) for each in design.results]).T * scale
        )
        figures[f"{core}.cpi"] = estimator.ratio(cycles, instructions, "cycles per instruction of this core")
        figures[f"{core}.ipc"] = estimator.ratio(instructions, cycles, "instructions per cycle of this core")
    return figures


def require_matches(design: Design, stats: Sequence[str]) -> None:
    for pattern in stats:
        if not any(fnmatchcase(name, pattern) for name in design.kinds):
            raise RunshapeError(f"No count in the results matches {pattern}. Copy its name from stats.txt.")


def ratios_of(design: Design, asked: Mapping[str, tuple[str, str]]) -> dict[str, Sequence[str]]:
    """Each cache's miss rate, and what was asked for."""
    names = [name for name, kind in design.kinds.items() if kind is not ColumnKind.INVERSE]
    ratios: dict[str, Sequence[str]] = {}
    for name in sorted(names, key=str.lower):
        if (found := _MISSES.fullmatch(name)) and (accesses := _accesses_of(name)) in names:
            ratios[f"{found[1]}{'miss_rate' if found[2] == 'm' else 'MissRate'}{found[3]}"] = name, accesses
    known = {name: name for name in (*names, "instructions")} | ({"cycles": "cpi"} if "cpi" in names else {})
    for name, pair in asked.items():
        found_pair = [known.get(each) or known.get(column_name(each), "") for each in pair]
        if "" in found_pair:
            listed = shortened(", ".join(known), 300)
            raise RunshapeError(f"The results have no {pair[found_pair.index('')]}. They have: {listed}.")
        ratios[name] = found_pair
    return ratios


def _accesses_of(misses: str) -> str:
    """Empty if that is no name of misses."""
    found = _MISSES.fullmatch(misses)
    return f"{found[1]}{'a' if found[2] == 'm' else 'A'}ccesses{found[3]}" if found else ""
