"""A phase's label and legend, which are the same in every section."""

from runshape.base.colours import phase_colour
from runshape.base.wording import printable, shortened
from runshape.phases.result import Phase, Phases
from runshape.sampled_phases.result import SampledPhases

_HOVER_CHARACTERS = 60


def phase_label(phase: Phase) -> str:
    """Its number, and its name if it has one."""
    return f"Phase {phase.phase}: {phase.name}" if phase.name else f"Phase {phase.phase}"


def phase_legend(phases: Phases | SampledPhases) -> list[dict[str, object]]:
    """What a script needs to draw each phase, in the order of their numbers."""
    return [
        {
            "colour": phase_colour(phase.phase),
            "label": shortened(printable(phase_label(phase)), _HOVER_CHARACTERS),
        }
        for phase in phases.phases
    ]
