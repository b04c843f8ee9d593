"""A lane for each thread of a whole program: when it worked, in which phase, and how much."""

from itertools import groupby

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.wording import plural
from runshape.phases.threads import lanes_of
from runshape.report.columns import Columns
from runshape.report.context import Context
from runshape.report.page import Finding, Section, build_section
from runshape.runs.recording.whole.counts import ProgramCounts

_MOST_LANES, _MOST_COLUMNS, _HEIGHTS = 64, 200, 5


def section(context: Context) -> Section | None:
    phases, source = context.counted_phases, context.source
    if not (phases and source and isinstance(source.counts, ProgramCounts)):
        return None
    columns = Columns(phases, _MOST_COLUMNS)
    lanes = lanes_of(source.recording, source.counts, columns.step)
    totals = lanes.work.sum(axis=1)
    rows = [
        {
            "stream": lanes.streams[lane],
            "share": totals[lane] / totals.sum(),
            "waiting": lanes.waiting[lane] / (lanes.waiting[lane] + totals[lane] or 1),
            "bars": _bars(lanes.work[lane] / lanes.work.max(axis=0), columns),
        }
        for lane in sorted(np.argsort(-totals, kind="stable")[:_MOST_LANES].tolist())
    ]
    variables = {
        "rows": rows,
        "threads": len(totals),
        "groups": context.groups,
        "imbalance": lanes.imbalance,
        "busiest": max(rows, key=lambda row: row["share"]),
    }
    finding = Finding(plural(len(totals), "thread"), f"with an imbalance of {lanes.imbalance:.2f}")
    return build_section(__name__, "Threads", variables, findings=[finding], follows=["phase"])


def _bars(heights: Floats, columns: Columns) -> list[tuple[float, float, float, int]]:
    """Left, width and height from 0 to 1, and the phase. Neighbours that look alike are one."""
    edges = np.array(columns.layout["edges"]) / columns.layout["edges"][-1]
    looks = zip(np.ceil(heights * _HEIGHTS).tolist(), columns.layout["phases"], strict=True)
    bars, first = [], 0
    for (height, phase), alike in groupby(looks):
        end = first + len(list(alike))
        if height:
            bars.append(
                (round(edges[first], 4), round(edges[end] - edges[first], 4), height / _HEIGHTS, phase)
            )
        first = end
    return bars
