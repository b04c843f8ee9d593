"""The report's sections about a recording with memory detail."""

from runshape.complexity.api import Settings, complexity_of
from runshape.complexity.recorded_series import recorded_series
from runshape.complexity.result import Complexity
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.result import Phases
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.structures.api import compare_on
from runshape.report.page import Section
from runshape.report.sections.complexity import complexity_section
from runshape.report.sections.structures import structures_section
from runshape.report.sections.timing import timing_section


def memory_sections(
    source: RecordedSource, phases: Phases
) -> tuple[list[Section], tuple[IntervalMetrics, Complexity] | None]:
    """They, and what they show; nothing with code detail. The source must have the intervals of `phases`."""
    timing, curve = source.timing(), source.miss_curve()
    if not (source.machine and timing and curve):
        return [], None
    found = complexity_of(source, Settings(seed=phases.seed))
    typical = [
        next(recorded_series(source, [found.statistic], only=each.typical_interval))[found.statistic][0]
        for each in found.classes
    ]
    return [
        timing_section(phases, source.machine, timing, curve),
        structures_section(compare_on(source, timing, seed=phases.seed)),
        complexity_section(phases, found, typical),
    ], (timing, found)
