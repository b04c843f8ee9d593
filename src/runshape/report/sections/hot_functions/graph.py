"""A function's graph: its hottest blocks as rows, by address, and the edges between them as arcs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from runshape.base.summary import Cell
from runshape.base.wording import count_text, percent_text
from runshape.report.sections.hot_functions.hot_code import HotCode

MAX_BLOCKS = 60
_LEAST_HEAT = 1 / 1000
"""Of a block that is shown, as a share of the hottest's."""
_MAX_EDGES = 120
_MAX_LANES = 14


def function_graph(hot: HotCode, function: int) -> dict[str, object]:
    span, columns = hot.code.graphs.blocks_of(function), hot.columns
    heat = np.maximum.reduce([counts[span] for counts in columns.values()])
    hottest = np.argsort(-heat, kind="stable")[: MAX_BLOCKS - 1]
    warm = hottest[heat[hottest] >= heat.max() * _LEAST_HEAT]
    shown = (span.start + np.union1d(warm, [0])).tolist()  # The entry is always shown.
    blocks = [
        {
            "number": block - span.start,
            "address": f"{hot.code.block_address[block]:#x}",
            "source": hot.sources[block],
            "instructions": int(hot.code.block_instructions[block]),
            "samples": int(hot.block_samples[block]),
            "cells": {name: _count_cell(float(counts[block])) for name, counts in columns.items()},
        }
        for block in shown
    ]
    arcs = _arcs(hot, function, {block: row for row, block in enumerate(shown)})
    return {
        "blocks": blocks,
        "meters": dict.fromkeys(columns, float(heat.max()) or 1),
        "arcs": arcs,
        "size": span.stop - span.start,
        "lanes": max((arc["lane"] for arc in arcs), default=0),
    }


def _arcs(hot: HotCode, function: int, row_of: Mapping[int, int]) -> list[dict[str, Any]]:
    """An edge to the next row is in lane 0. Each other takes the first free lane, the shortest first."""
    graphs = hot.code.graphs
    own, entry = graphs.edges_of(function), graphs.blocks_of(function).start
    edges = np.column_stack((hot.counts.edge[own], graphs.source[own], graphs.target[own])).tolist()
    between_rows = [edge for edge in edges if edge[1] in row_of and edge[2] in row_of]
    drawn = sorted(between_rows, reverse=True)[:_MAX_EDGES]
    most = max((count for count, _, _ in drawn), default=0) or 1
    arcs = []
    taken = np.zeros((_MAX_LANES + 1, 2 * len(row_of)), bool)  # By lane and half row.
    for count, source, target in sorted(drawn, key=lambda edge: abs(edge[1] - edge[2])):
        start, end, lane = row_of[source], row_of[target], 0
        if end != start + 1:
            low, high = sorted((2 * start + 1, 2 * end))
            free = (each for each in range(1, _MAX_LANES) if not taken[each, low : high + 1].any())
            lane = next(free, _MAX_LANES)
            taken[lane, low : high + 1] = True
        share = percent_text(count / (int(hot.counts.block[source]) or 1))
        label = f"block {source - entry} to {target - entry}: {share} of its runs"
        arcs.append({"start": start, "end": end, "lane": lane, "heat": count / most, "label": label})
    return arcs


def _count_cell(count: float) -> Cell:
    return Cell(f"{count:.2f}" if 0 < count < 1 else count_text(count), count)
