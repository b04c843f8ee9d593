"""The report's section about samples."""

from collections.abc import Sequence

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.progress import Progress
from runshape.base.wording import command_text
from runshape.binary.demangling import demangled
from runshape.binary.dwarf import source_lines
from runshape.inference.api import described_profile
from runshape.inference.evidence.placed import Evidence
from runshape.inference.evidence.sampled import sampled_evidence
from runshape.inference.methods.timer import SAMPLE_WEIGHT
from runshape.inference.truth import exact_counts, score_methods
from runshape.inputs import Input
from runshape.report.page import Section
from runshape.report.sections.hot_functions import HotCode, hot_functions_section
from runshape.runs.recording.folder import Recording


def samples_section(
    inputs: Sequence[Input], binary: StrPath | None, truth: Recording | None, progress: Progress
) -> tuple[str, Section]:
    """A title for the page, and the section."""
    runs = [each.samples(binary) for each in inputs]
    evidence = sampled_evidence(runs, binary, None)
    code, method = evidence.code, evidence.default_method
    counts, exact = evidence.counts(method), truth and exact_counts(evidence, truth, progress)
    profile = described_profile(
        evidence, method, counts, score_methods(evidence, exact, None, progress) if exact else ()
    )
    rows = [evidence.instruction_of(run) for run in runs]
    hot = HotCode(
        code=code,
        names=[demangled(name) for name in code.names],
        block_samples=np.bincount(
            code.block[np.concatenate([each[each >= 0] for each in rows])], minlength=code.graphs.size
        ),
        sampled=evidence.weights.block / (1 if evidence.samples is None else SAMPLE_WEIGHT),
        counts=counts,
        exact=exact.weights.block if exact else None,
        sources=_block_sources(evidence),
    )
    title = command_text(runs[0].info.command) or runs[0].info.path
    return title, hot_functions_section(hot, profile, [run.info for run in runs])


def _block_sources(evidence: Evidence) -> list[str]:
    """From each block's first instruction that has a line."""
    code = evidence.code
    lines = source_lines(evidence.program.debug, code.instructions.address)
    with_line = np.append(np.flatnonzero(lines.line), len(lines.line))
    rows = with_line[np.searchsorted(with_line, code.instruction_offsets[:-1])].clip(0, code.last_instruction)
    inlined = [
        f" of {demangled(name)}, inlined" if parent >= 0 else ""
        for name, parent in zip(lines.scope_name, lines.scope_parent.tolist(), strict=True)
    ]
    places = zip(lines.line[rows].tolist(), lines.scope[rows].tolist(), strict=True)
    return [f"line {line}{inlined[scope] if scope >= 0 else ''}" if line else "" for line, scope in places]
