"""The sampled code, with each block's sampled, inferred and exact counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Floats, Integers
from runshape.base.flow import Counts
from runshape.base.progress import Progress
from runshape.binary.demangling import demangled
from runshape.binary.dwarf import source_lines
from runshape.binary.machine_code import MachineCode
from runshape.inference.api import described_profile
from runshape.inference.evidence.halves import timer_change
from runshape.inference.evidence.placed import Evidence
from runshape.inference.evidence.sampled import sampled_evidence
from runshape.inference.methods.timer import SAMPLE_WEIGHT
from runshape.inference.result import Accuracy, Profile
from runshape.inference.truth import exact_counts, score_methods
from runshape.runs.recording.folder import Recording
from runshape.runs.samples.data import Samples


@dataclass(frozen=True)
class HotCode:
    code: MachineCode
    profile: Profile
    counts: Counts
    block_samples: Integers
    columns: dict[str, Floats]
    """Sampled, Inferred and perhaps Exact: each block's count, scaled to the same instructions in all."""
    sources: Sequence[str]
    """Where each block starts in the source, or empty."""
    timer_change: float | None
    """The share of the counts that more timer samples would change. None for other evidence."""


def hot_code(
    runs: Sequence[Samples], binary: StrPath | None, truth: Recording | None, progress: Progress
) -> HotCode:
    evidence = sampled_evidence(runs, binary, None)
    code, method = evidence.code, evidence.default_method
    counts = evidence.counts(method)
    sampled = evidence.weights.block / (1 if evidence.samples is None else SAMPLE_WEIGHT)
    columns = {"Sampled": sampled, "Inferred": counts.block.astype(float)}
    accuracy: tuple[Accuracy, ...] = ()
    if truth:
        exact = exact_counts(evidence, truth, progress)
        columns["Exact"] = exact.weights.block.astype(float)
        accuracy = score_methods(evidence, exact, None, progress)
    totals = {name: float(each @ code.block_instructions) for name, each in columns.items()}
    instructions = np.concatenate([evidence.instruction_of(run) for run in runs])
    sampled_blocks = code.block[instructions[instructions >= 0]]
    return HotCode(
        code=code,
        profile=described_profile(evidence, method, counts, accuracy),
        counts=counts,
        block_samples=np.bincount(sampled_blocks, minlength=code.graphs.size),
        columns={name: each * (totals["Sampled"] / (totals[name] or 1)) for name, each in columns.items()},
        sources=_block_sources(evidence),
        timer_change=timer_change(evidence) if method == "likelihood" else None,
    )


def _block_sources(evidence: Evidence) -> list[str]:
    """From each block's first instruction that has a line."""
    code = evidence.code
    lines = source_lines(evidence.program.debug, code.instructions.address)
    with_line = np.append(np.flatnonzero(lines.line), len(lines.line))
    next_with_line = with_line[np.searchsorted(with_line, code.instruction_offsets[:-1])]
    rows = next_with_line.clip(0, code.last_instruction)
    inlined = [
        f" of {demangled(name)}, inlined" if parent >= 0 else ""
        for name, parent in zip(lines.scope_name, lines.scope_parent.tolist(), strict=True)
    ]
    places = zip(lines.line[rows].tolist(), lines.scope[rows].tolist(), strict=True)
    return [f"line {line}{inlined[scope] if scope >= 0 else ''}" if line else "" for line, scope in places]
