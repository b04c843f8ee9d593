"""The hottest functions of some samples, and each one's graph with sampled beside inferred counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.flow import Counts
from runshape.base.wording import count_text, percent_text
from runshape.binary.machine_code import MachineCode
from runshape.inference.result import Profile
from runshape.report.page import Bar, Finding, Section, build_section
from runshape.runs.samples.data import SamplesInfo

MAX_FUNCTIONS = 20
MAX_BLOCKS = 60
_MAX_EDGES = 120
_MAX_LANES = 14
_RANKED = 5
_COLOUR = "#2f6fce"


@dataclass(frozen=True)
class HotCode:
    code: MachineCode
    names: Sequence[str]
    """Of each function, for people."""
    block_samples: Integers
    sampled: np.ndarray
    """Each block's weight, in samples per instruction."""
    counts: Counts
    exact: Integers | None
    sources: Sequence[str]
    """Where each block starts in the source, or empty."""


def hot_functions_section(hot: HotCode, profile: Profile, runs: Sequence[SamplesInfo]) -> Section:
    graphs, sizes = hot.code.graphs, hot.code.block_instructions
    # All three are scaled to the same number of instructions, so that they can stand side by side.
    columns = {"sampled": hot.sampled, "inferred": hot.counts.block}
    columns |= {} if hot.exact is None else {"exact": hot.exact}
    work = float(hot.sampled @ sizes)
    columns = {name: each * (work / (each @ sizes.astype(float) or 1)) for name, each in columns.items()}
    shares = {name: np.bincount(graphs.function, each * sizes) / work for name, each in columns.items()}
    samples = np.bincount(graphs.function, hot.block_samples)
    functions = [
        {
            "key": function,
            "name": hot.names[function],
            "samples": int(samples[function]),
            "shares": {name: float(each[function]) for name, each in shares.items()},
            **_drawing(hot, function, columns),
        }
        for function in np.argsort(-shares["sampled"], kind="stable")[:MAX_FUNCTIONS].tolist()
    ]
    bars = tuple(
        Bar(each["name"], each["shares"]["sampled"], _COLOUR, ("function", each["key"]))
        for each in functions[:_RANKED]
    )
    total, placed = profile.samples or 1, profile.placed_samples or 0
    findings = [
        Finding(count_text(total), f"samples were taken; {percent_text(placed / total)} are in the profile"),
        *(
            Finding(
                f"{each.block_overlap:.2f}", f"is the block overlap of {each.method} with the exact counts"
            )
            for each in profile.accuracy
            if each.method == profile.method
        ),
        Finding("Hottest functions", "by share of the samples in the profile", bars),
    ]
    context = {"profile": profile, "runs": runs, "functions": functions, "columns": list(columns)}
    return build_section(
        "hot_functions",
        "Hot functions",
        context,
        data={"first": functions[0]["key"]},
        findings=findings,
        warnings=profile.warnings,
    )


def _drawing(hot: HotCode, function: int, columns: dict[str, np.ndarray]) -> dict[str, object]:
    """The hottest blocks as rows, by address, and the edges between them as arcs."""
    graphs = hot.code.graphs
    span, edges = graphs.blocks_of(function), graphs.edges_of(function)
    heat = np.maximum.reduce([each[span] for each in columns.values()])
    hottest = np.argsort(-heat, kind="stable")[: MAX_BLOCKS - 1]
    shown = (span.start + np.union1d(hottest[heat[hottest] >= heat.max() / 1000], [0])).tolist()
    row_of = {block: row for row, block in enumerate(shown)}
    blocks = [
        {
            "number": block - span.start,
            "address": f"{hot.code.block_address[block]:#x}",
            "source": hot.sources[block],
            "instructions": int(hot.code.block_instructions[block]),
            "samples": int(hot.block_samples[block]),
            "cells": [
                (_number_text(each[block]), each[block] / (heat.max() or 1)) for each in columns.values()
            ],
        }
        for block in shown
    ]
    ends = zip(
        hot.counts.edge[edges].tolist(),
        graphs.source[edges].tolist(),
        graphs.target[edges].tolist(),
        strict=True,
    )
    drawn = sorted((each for each in ends if each[1] in row_of and each[2] in row_of), reverse=True)[
        :_MAX_EDGES
    ]
    most = max((count for count, _, _ in drawn), default=0) or 1
    arcs, lanes = [], np.zeros((_MAX_LANES + 1, 2 * len(shown)), bool)
    for count, source, target in sorted(drawn, key=lambda edge: abs(edge[1] - edge[2])):
        start, end, lane = row_of[source], row_of[target], 0
        if end != start + 1:
            low, high = sorted((2 * start + 1, 2 * end))
            lane = next(
                (each for each in range(1, _MAX_LANES) if not lanes[each, low : high + 1].any()), _MAX_LANES
            )
            lanes[lane, low : high + 1] = True
        share = percent_text(count / (int(hot.counts.block[source]) or 1))
        label = f"block {source - span.start} to {target - span.start}: {share} of its runs"
        arcs.append({"start": start, "end": end, "lane": lane, "heat": count / most, "label": label})
    return {
        "blocks": blocks,
        "arcs": arcs,
        "size": span.stop - span.start,
        "lanes": max((arc["lane"] for arc in arcs), default=0),
    }


def _number_text(value: float) -> str:
    return count_text(value) if value >= 1 or not value else f"{value:.2f}"
