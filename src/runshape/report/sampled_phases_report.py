"""The report's sections about the phases of samples."""

from collections.abc import Sequence
from dataclasses import replace

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.wording import command_text
from runshape.loops.result.listing import Loops
from runshape.phases.pipeline import Settings
from runshape.phases.structures.embedding import embedded
from runshape.phases.structures.parts import Part
from runshape.report.page import Section
from runshape.report.phase_loops import loops_of_functions
from runshape.report.sampled_phases import sampled_phase_sections
from runshape.report.sections.phase_detail import phase_detail_section
from runshape.sampled_phases.api import sampled_phases_of, source_for
from runshape.sampled_phases.result import SampledPhases
from runshape.sampled_phases.source import SampledRun
from runshape.sampled_phases.time_slices import obstacle_to_phases


def sampled_phase_part(
    phases: SampledPhases | None,
    samples: Sequence[StrPath],
    loops: Sequence[Loops],
    binary: StrPath | None,
    progress: Progress,
) -> list[tuple[str, list[Section]]]:
    """A title and the sections, unless the samples are too few, or of several runs."""
    if phases and not samples:
        return [(phases.source, _sections(phases, loops))]
    if len(samples) > 1:
        if phases:
            raise RunshapeError(f"These phases are of one run. Give only its samples, {phases.source}.")
        return []
    run = SampledRun(samples[0], phases.stream if phases else None, binary, progress)
    if not phases and obstacle_to_phases(run.ordered):
        return []
    title = command_text(run.samples.info.command) or run.samples.info.path
    if phases:
        projection = embedded(source_for(phases, run), [Part("blocks")], phases.seed)
        phases = replace(phases, _vectors=projection.vectors)
    return [(title, _sections(phases or sampled_phases_of(run, None, Settings(), progress), loops))]


def _sections(phases: SampledPhases, loops: Sequence[Loops]) -> list[Section]:
    timeline, *others = sampled_phase_sections(phases)
    details = (
        phase_detail_section(phases.phases, None, each, loops_of_functions(phases.phases, each))
        for each in loops
    )
    return [timeline, *details, *others]
