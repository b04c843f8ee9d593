"""All that is known of the selected stage or phase: its functions, its complexity and its source loops."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from runshape.complexity.result import ComplexityClass
from runshape.phases.result import FunctionShare, Phase
from runshape.report.columns import phase_means
from runshape.report.complexity_classes import class_shares, period_text
from runshape.report.context import Context
from runshape.report.page import Section, build_section
from runshape.report.phase_groups import Group
from runshape.report.sections.loop_table import MAX_ROWS

_MOST_LOOPS, _MOST_FUNCTIONS = 12, 5
_LEAST_SHARE = 0.001


@dataclass(frozen=True)
class _Panel:
    group: Group
    functions: Sequence[FunctionShare]
    loops: Sequence[tuple[int, float | None]]
    """Each one's place in the list, and its share if that is known."""
    cpi: float | None = None
    classes: Sequence[tuple[ComplexityClass, float]] = ()
    """With their shares, the largest first."""


def section(context: Context) -> Section | None:
    run, groups = context.phases, context.groups
    if not (run and groups and (context.timing or context.loops)):
        return None
    panels = [
        _Panel(each, _functions(each, run.phases), _loops(each, run.phases, context.phase_loops))
        for each in groups
    ]
    if (counted := context.counted_phases) and context.timing and (found := context.complexity):
        cpis, shares = phase_means(counted, context.timing.rates["cpi"]), class_shares(counted, found)
        for place, panel in enumerate(panels):
            own = panel.group.mean(shares, run.phases)
            classes = [
                (found.classes[each], own[each])
                for each in np.argsort(-own, kind="stable").tolist()
                if own[each]
            ]
            panels[place] = replace(panel, cpi=float(panel.group.mean(cpis, run.phases)), classes=classes)
    variables = {
        "panels": panels,
        "largest": max(groups.top, key=lambda group: group.share),
        "run_cpi": context.timing.mean("cpi") if context.timing else None,
        "period_text": period_text,
        "loops": context.loops,
        "loop_table": context.loop_table,
        "most_selectable": MAX_ROWS,
    }
    return build_section(__name__, "Selected phase", variables, follows=["phase", "loop"])


def _functions(group: Group, phases: Sequence[Phase]) -> list[FunctionShare]:
    """A stage's come from its phases' hottest, so a share may be a little low."""
    totals: Counter[tuple[str, str]] = Counter()
    for phase in (phases[each] for each in group.phases):
        totals.update(
            {
                (each.name, each.module): each.share * phase.share / (group.share or 1)
                for each in phase.functions
            }
        )
    return [
        FunctionShare(name, module, share)
        for (name, module), share in totals.most_common(_MOST_FUNCTIONS)
        if share >= _LEAST_SHARE
    ]


def _loops(
    group: Group, phases: Sequence[Phase], of_phases: Sequence[Mapping[int, float | None]]
) -> list[tuple[int, float | None]]:
    shares: dict[int, float | None] = {}
    for phase in group.phases if of_phases else ():
        weight = phases[phase].share / (group.share or 1)
        for loop, share in of_phases[phase].items():
            shares[loop] = shares.get(loop) if share is None else (shares.get(loop) or 0) + weight * share
    return sorted(shares.items(), key=lambda each: (-(each[1] or 0), each[0]))[:_MOST_LOOPS]
