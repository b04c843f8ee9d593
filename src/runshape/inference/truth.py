"""Scores every method against the exact counts of a recording."""

from dataclasses import dataclass

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.base.flow import Weights
from runshape.base.progress import Progress
from runshape.binary.control_flow import machine_code
from runshape.inference.costs import METHODS, Costs
from runshape.inference.evidence.exact import exact_paths, recorded_totals
from runshape.inference.evidence.paths import place_paths
from runshape.inference.evidence.placed import Evidence
from runshape.inference.overlap import overlap
from runshape.inference.result import Accuracy
from runshape.runs.binaries import is_build_of
from runshape.runs.recording.folder import Recording


@dataclass(frozen=True)
class Truth:
    weights: Weights
    blocks_elsewhere: int
    """The counts in functions that have no sample."""
    edges_elsewhere: int
    """Those too, and the counts of jumps that the graphs lack."""


def exact_counts(evidence: Evidence, truth: Recording, progress: Progress) -> Truth:
    program, code, totals = evidence.program, evidence.code, recorded_totals([truth], progress)
    ours = {module for each in totals for module in each.blocks.modules if is_build_of(module, program.elf)}
    if not ours or not len((paths := exact_paths(totals, ours, program.elf)).first):
        raise RunshapeError(
            f"This build of {program.elf.path} did not run in {truth.info.path}. Record the sampled one."
        )
    placed = place_paths(code, paths)
    unsampled = np.setdiff1d(program.functions_at(paths.first), program.functions_at(code.block_address))
    if not len(unsampled):
        return Truth(placed.weights, blocks_elsewhere=0, edges_elsewhere=placed.stray_jumps)
    rest = place_paths(machine_code(program, unsampled), paths)
    edges_elsewhere = int(rest.weights.edge.clip(0).sum()) + rest.stray_jumps + placed.stray_jumps
    return Truth(placed.weights, int(rest.weights.block.sum()), edges_elsewhere)


def score_methods(
    evidence: Evidence, truth: Truth, costs: Costs | None, progress: Progress
) -> tuple[Accuracy, ...]:
    scores = []
    for done, method in enumerate(METHODS):
        progress("Scoring the methods", done, len(METHODS))
        counts = evidence.counts(method, costs)
        blocks = overlap(counts.block, truth.weights.block, truth.blocks_elsewhere)
        edges = overlap(counts.edge, truth.weights.edge.clip(0), truth.edges_elsewhere)
        scores.append(Accuracy(method, blocks, edges))
    return tuple(scores)
