"""Lays bursts, and the timer samples that were taken beside them, on the graphs of one binary."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runshape.base.arrays import Integers, sums_by
from runshape.base.flow import UNKNOWN, Weights
from runshape.binary.machine_code import MachineCode
from runshape.binary.program import Program
from runshape.inference.evidence.burst_weights import weighed_runs
from runshape.inference.evidence.halves import TOLERABLE_CHANGE, expected_change
from runshape.inference.evidence.paths import Paths, block_executions, place_paths
from runshape.inference.evidence.placed import Evidence, code_at
from runshape.inference.evidence.tally import Missed, Tally
from runshape.inference.result import ENOUGH_BURSTS, BurstCoverage
from runshape.runs.samples.data import Samples

LEAST_BURSTS = 20


def burst_evidence(program: Program, runs: Sequence[Samples], tally: Tally) -> Evidence | None:
    """None if too few bursts ran the binary."""
    offsets = (run.offset[np.array([each in tally.ours for each in run.modules])[run.module]] for run in runs)
    sampled = [program.elf.code_addresses(each) for each in offsets]
    weighed = [weighed_runs(run.bursts, tally.ours, program.elf) for run in runs if run.bursts]
    paths = Paths.joined([each.paths for each in weighed])
    weights = np.concatenate([each.weights for each in weighed])
    if len(weights) < LEAST_BURSTS:
        return None
    code = code_at(program, np.concatenate((paths.first, *sampled)))
    placed = place_paths(code, paths)
    rows = code.instructions.index.find(np.concatenate(sampled))
    samples = np.bincount(rows[rows >= 0], minlength=len(code.instructions))
    half_counts = np.concatenate([each.half_counts for each in weighed])
    half, _ = block_executions(code, replace(paths, run_counts=half_counts))
    change = expected_change(half, placed.weights.block - half)
    return Evidence(
        kind="bursts",
        program=program,
        code=code,
        weights=_with_sampled_blocks(code, placed.weights, samples, float(np.median(weights))),
        samples=samples,
        calls=placed.calls,
        total=tally.activity.total(),
        unplaced=tally.unplaced(Missed("in its stubs, or outside its functions", int((rows < 0).sum()), "")),
        coverage=BurstCoverage(
            len(weights), change, len(weights) >= ENOUGH_BURSTS and change <= TOLERABLE_CHANGE
        ),
    )


def _with_sampled_blocks(
    code: MachineCode, traced: Weights, samples: Integers, usual_weight: float
) -> Weights:
    """A block that only the timer saw gets a weight, and the flow method finds its way there.

    In a function that bursts ran, that is what one run in one burst would give: it is rare but slow. A
    function that they all missed is taken to run at the usual speed, and the rest of its blocks are unknown.
    """
    graphs = code.graphs
    block_samples = sums_by(code.block, samples, graphs.size)
    is_missed = (sums_by(graphs.function, traced.block, len(graphs)) == 0)[graphs.function]
    instructions_per_sample = float(traced.block @ code.block_instructions) / max(int(samples.sum()), 1)
    function_samples = sums_by(graphs.function, block_samples, len(graphs))[graphs.function]
    function_instructions = sums_by(graphs.function, code.block_instructions, len(graphs))[graphs.function]
    at_usual_speed = instructions_per_sample * function_samples / function_instructions
    estimate = np.ceil(np.where(is_missed, at_usual_speed, usual_weight)).astype(np.int64)
    is_only_sampled = (block_samples > 0) & (traced.block == 0)
    block = np.where(is_only_sampled, estimate, np.where(is_missed, UNKNOWN, traced.block))
    is_open = is_missed | is_only_sampled
    return Weights(block, np.where(is_open[graphs.source] | is_open[graphs.target], UNKNOWN, traced.edge))
