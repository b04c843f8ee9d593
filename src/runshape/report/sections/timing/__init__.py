"""Modelled CPI and misses over the timeline, and the miss curve."""

import numpy as np

from runshape.phases.metrics import IntervalMetrics
from runshape.phases.result import Phases
from runshape.report.columns import Columns, phase_means, rounded
from runshape.report.context import Context
from runshape.report.page import Finding, Section, build_section
from runshape.report.phase_groups import PhaseGroups

_EVENT_NAMES = {
    "l1i_misses": "L1 instruction misses",
    "l1d_misses": "L1 data misses",
    "l2_misses": "L2 misses",
    "ll_misses": "Last-level misses",
    "mispredictions": "Mispredictions",
}
_CURVE_NAMES = {"l1i": "Instruction cache", "l1d": "Data cache", "ll": "Last level"}


def section(context: Context) -> Section | None:
    phases, source, timing = context.counted_phases, context.source, context.timing
    if not (phases and source and timing and (machine := source.machine) and (curve := source.miss_curve())):
        return None
    columns, cpi, groups = Columns(phases), timing.mean("cpi"), context.groups
    assert groups
    cpis = phase_means(phases, timing.rates["cpi"])
    cycles = {group: group.share * float(group.mean(cpis, phases.phases)) for group in groups.top}
    slowest = max(cycles, key=cycles.__getitem__)
    costs = {name: each * timing.mean(name) for name, each in machine.event_cycles.items()}
    dearest = max(costs, key=costs.__getitem__)
    return build_section(
        __name__,
        "Modelled CPI",
        {
            "machine": machine,
            "step": columns.step,
            "cpi": cpi,
            "dearest": (_EVENT_NAMES[dearest], costs[dearest]),
            "slowest": slowest if len(groups.top) > 1 else None,
            "cycles_share": cycles[slowest] / cpi,
            "command": [
                "runshape",
                "export",
                *context.source_arguments,
                "--format",
                "csv",
                "-o",
                "intervals.csv",
            ],
        },
        data={
            "columns": columns.layout,
            "cpi": columns.means(timing.rates["cpi"]),
            "events": [
                {"name": _EVENT_NAMES[name], "values": columns.means(1000 * timing.rates[name])}
                for name in costs
            ],
            "curves": [_curve(phases, groups, curve, level, title) for level, title in _CURVE_NAMES.items()],
        },
        findings=[
            Finding(
                f"CPI {cpi:.2f}", f"Modelled, not measured. {_EVENT_NAMES[dearest]} add {costs[dearest]:.2f}"
            )
        ],
        uses_plotly=True,
        follows=["phase"],
    )


def _curve(
    phases: Phases, groups: PhaseGroups, curve: IntervalMetrics, level: str, title: str
) -> dict[str, object]:
    names = [name for name in curve.rates if name.startswith(f"{level}_")]
    by_phase = np.column_stack([phase_means(phases, 1000 * curve.rates[name]) for name in names])
    return {
        "name": title,
        "sizes": [name.partition("_")[2].upper() for name in names],
        "run": rounded(np.array([1000 * curve.mean(name) for name in names])),
        "groups": {each.key: rounded(each.mean(by_phase, phases.phases)) for each in groups},
    }
