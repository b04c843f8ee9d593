"""The sections that show a phase analysis."""

from runshape.phases.result import Phases
from runshape.report.page import Section
from runshape.report.sections.phase_table import phase_table_section
from runshape.report.sections.similarity import similarity_section
from runshape.report.sections.timeline import timeline_section


def phase_sections(phases: Phases) -> list[Section]:
    """The timeline, the similarity matrix if the intervals' vectors are at hand, and the table."""
    sections = (timeline_section(phases), similarity_section(phases), phase_table_section(phases))
    return [section for section in sections if section is not None]
