"""Writing the HTML report."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import command_text
from runshape.inputs import Input, Kind, open_input
from runshape.io.files import write_text
from runshape.loops.result.listing import Loops
from runshape.loops.saved import load_loops
from runshape.phases.api import find_phases, open_source
from runshape.phases.result import Phases
from runshape.phases.saved import load_phases
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.sources.source import IntervalSource
from runshape.phases.structures.embedding import embedded
from runshape.phases.structures.parts import parse_structure
from runshape.report.memory_report import memory_sections
from runshape.report.page import Section, render_page
from runshape.report.phase_loops import loops_of_phases
from runshape.report.phase_sections import phase_sections
from runshape.report.sections.loop_gains import loop_gain_sections
from runshape.report.sections.loop_table import loop_table_section, loops_title
from runshape.report.sections.phase_detail import phase_detail_section
from runshape.report.sections.provenance import provenance_section
from runshape.sampled_phases.result import SampledPhases
from runshape.sampled_phases.saved import load_sampled_phases

Result = Phases | SampledPhases | Loops
_KINDS = (Kind.RECORDING, Kind.BBV, Kind.SAMPLES, Kind.PHASES, Kind.SAMPLED_PHASES, Kind.LOOPS)


@dataclass
class _Inputs:
    runs: list[Input] = field(default_factory=list)
    """Recordings and BBV files."""
    phases: list[Phases] = field(default_factory=list)
    sampled_phases: list[SampledPhases] = field(default_factory=list)
    samples: list[Input] = field(default_factory=list)
    loops: list[Loops] = field(default_factory=list)


def write_report(
    inputs: StrPath | Result | Sequence[StrPath | Result],
    output: StrPath,
    *,
    binary: StrPath | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write one offline HTML page from any mix of a recording or BBV file, its phases, samples and loops.

    Phases and loops may be results or their saved JSON. A recording beside samples is their truth. `binary`
    is the program or library to show, if it is not the busiest or no longer where it ran.
    """
    given = _sorted([inputs] if isinstance(inputs, str | os.PathLike | Result) else inputs, progress)
    parts: list[tuple[str, list[Section]]] = []
    closing: list[Section] = []
    if given.sampled_phases or (given.samples and not given.runs and not given.phases):
        from runshape.report.sampled_phases_report import sampled_phase_part

        saved = next(iter(given.sampled_phases), None)
        parts += sampled_phase_part(saved, given.samples, given.loops, binary, progress)
    elif given.runs or given.phases:
        title, (*sections, provenance) = _phase_part(given, binary, progress)
        parts.append((title, sections))
        closing.append(provenance)
    if given.samples:
        from runshape.report.samples_report import samples_section

        truth = next((run.recording for run in given.runs if run.kind is Kind.RECORDING), None)
        try:
            title, section = samples_section(given.samples, binary, truth, progress)
            parts.append((title, [section]))
        except RunshapeError as error:
            if not given.sampled_phases:
                raise
            first = parts[0][1][0]
            parts[0][1][0] = replace(
                first, warnings=(*first.warnings, f"No hot functions are shown. {error}")
            )
    for loops in given.loops:
        parts.append((loops_title(loops), [*loop_gain_sections(loops), loop_table_section(loops)]))
    write_text(output, render_page(parts[0][0], [each for _, some in parts for each in some] + closing))


def _sorted(inputs: Sequence[StrPath | Result], progress: Progress) -> _Inputs:
    given = _Inputs()
    for each in inputs:
        if isinstance(each, Phases):
            given.phases.append(each)
        elif isinstance(each, Loops):
            given.loops.append(each)
        elif isinstance(each, SampledPhases):
            given.sampled_phases.append(each)
        elif (opened := open_input(each, *_KINDS, progress=progress)).kind is Kind.LOOPS:
            given.loops.append(load_loops(opened))
        elif opened.kind is Kind.SAMPLED_PHASES:
            given.sampled_phases.append(load_sampled_phases(opened))
        elif opened.kind is Kind.PHASES:
            given.phases.append(load_phases(opened))
        else:
            (given.samples if opened.kind is Kind.SAMPLES else given.runs).append(opened)
    if len(given.loops) > 1:
        raise RunshapeError("A report shows one set of loops. Analyse the sources together.")
    if len(given.phases) + len(given.sampled_phases) > 1 or len(given.runs) > 1 or not inputs:
        raise RunshapeError("A report is about one run. Give one recording or BBV file, its phases, or both.")
    if given.sampled_phases and given.runs and not given.samples:
        source = given.sampled_phases[0].source
        raise RunshapeError(
            f"These phases are slices of time, not of {given.runs[0]}. Give their source, {source}."
        )
    return given


def _phase_part(given: _Inputs, binary: StrPath | None, progress: Progress) -> tuple[str, list[Section]]:
    """A title, and the sections. The last says how the run was made."""
    phases = given.phases[0] if given.phases else find_phases(given.runs[0], progress=progress)
    source = None
    for run in given.runs:
        stream = phases.stream if run.kind is Kind.RECORDING else None
        source = open_source(run, stream=stream, interval=phases.interval_length, progress=progress)
        if phases._vectors is None or phases.source != source.name:
            phases = _with_vectors(phases, source)
    info = source.recording.info if isinstance(source, RecordedSource) else None
    memory, modelled = memory_sections(source, phases) if isinstance(source, RecordedSource) else ([], None)
    timeline, *others = phase_sections(phases)
    detail = []
    if modelled or given.loops:
        loops = given.loops[0] if given.loops else None
        shares = loops_of_phases(phases, source, loops, binary) if loops else []
        detail.append(phase_detail_section(phases.phases, modelled and (phases, *modelled), loops, shares))
    title = command_text(info.command) if info else phases.source
    return title, [timeline, *detail, *others, *memory, provenance_section(info, phases)]


def _with_vectors(phases: Phases, source: IntervalSource) -> Phases:
    projection = embedded(source, parse_structure(phases.structure), phases.seed)
    if tuple(projection.instructions.tolist()) != phases.lengths:
        raise RunshapeError(
            f"These phases were not found in {source.name}. Give their source, {phases.source}."
        )
    return replace(phases, _vectors=projection.vectors)
