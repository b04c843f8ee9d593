"""The hottest functions of some samples, and each one's graph with sampled beside inferred counts."""

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.base.summary import Cell, Table, number, percent
from runshape.base.wording import count_text, percent_text
from runshape.binary.demangling import demangled
from runshape.inference.result import Profile
from runshape.inputs import Kind
from runshape.loops.result.loop_wording import short_path
from runshape.report.context import Context
from runshape.report.page import Bar, Finding, Section, build_section
from runshape.sampled_phases.result import SampledPhases

MAX_FUNCTIONS = 20
_RANKED = 5
_LEAST_SHARE_OF_PHASE = 0.01
_COLOUR = "#2f6fce"


def section(context: Context) -> Section | None:
    if not context.samples:
        return None
    # These load the disassembler and the solvers, which no other input needs.
    from runshape.report.sections.hot_functions.advice import sampling_advice
    from runshape.report.sections.hot_functions.graph import function_graph
    from runshape.report.sections.hot_functions.hot_code import hot_code

    runs = [each.samples(context.binary) for each in context.samples]
    truth = context.run.recording if context.run and context.run.kind is Kind.RECORDING else None
    try:
        hot = hot_code(runs, context.binary, truth, context.progress)
    except RunshapeError as error:
        if not isinstance(context.given.phases, SampledPhases):
            raise
        context.warnings.append(f"No hot functions are shown. {error}")
        return None
    owners, sizes = hot.code.graphs.function, hot.code.block_instructions
    work = float(hot.columns["Sampled"] @ sizes)
    shares = {f"{name} share": np.bincount(owners, each * sizes) / work for name, each in hot.columns.items()}
    samples = np.bincount(owners, hot.block_samples)
    hottest = np.argsort(-shares["Sampled share"], kind="stable")[:MAX_FUNCTIONS].tolist()
    rows = {
        key: {"Function": Cell(demangled(hot.code.names[key])), "Samples": number(int(samples[key]))}
        | {column: percent(float(each[key])) for column, each in shares.items()}
        for key in hottest
    }
    answer, commands = sampling_advice(hot.profile, hot.timer_change, [run.info for run in runs])
    variables = {
        "answer": answer,
        "binary": short_path(hot.profile.binary or ""),
        "commands": commands,
        "profile": hot.profile,
        "runs": [run.info for run in runs],
        "rows": rows,
        "table": Table.of("functions", rows.values()),
        "share_meters": dict.fromkeys(shares, 1),
        "graphs": {key: function_graph(hot, key) for key in hottest},
        "columns": list(hot.columns),
    }
    bars = tuple(
        Bar(rows[key]["Function"].text, float(shares["Sampled share"][key]), _COLOUR, ("function", key))
        for key in hottest[:_RANKED]
    )
    return build_section(
        __name__,
        "Hot functions",
        variables,
        data={"phases": {key: _phases_of(row["Function"].text, context) for key, row in rows.items()}},
        findings=[
            *_findings(hot.profile),
            Finding("Hottest functions", "by share of the samples in the profile", bars),
        ],
        warnings=hot.profile.warnings,
        follows=["phase", "function"],
    )


def _phases_of(function: str, context: Context) -> list[int]:
    """Those that have it among their hottest."""
    phases = context.phases.phases if context.phases else ()
    return [
        phase.phase
        for phase in phases
        if any(
            demangled(each.name) == function and each.share >= _LEAST_SHARE_OF_PHASE
            for each in phase.functions
        )
    ]


def _findings(profile: Profile) -> list[Finding]:
    total, placed = profile.samples or 1, profile.placed_samples or 0
    taken = Finding(
        count_text(total), f"samples were taken; {percent_text(placed / total)} are in the profile"
    )
    overlaps = [
        Finding(f"{each.block_overlap:.2f}", f"is the block overlap of {each.method} with the exact counts")
        for each in profile.accuracy
        if each.method == profile.method
    ]
    return [taken, *overlaps]
