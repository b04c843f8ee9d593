"""Weights for a simulator that counts each iteration of a `rep` instruction, where Runshape counts one."""

from runshape.base.wording import percent_text
from runshape.phases.result import Phases

_LARGEST_CORRECTION = 2
_TOLERATED_GAP = 0.02
"""As a share of the run."""


def repeat_stretches(phases: Phases) -> dict[int, float]:
    """By interval, the instructions that such a simulator counts for each that the point stands for.

    A point that `rep` lengthens gains as much weight, since the intervals like it are longer too. The gains
    are scaled so that they add up to the run's own iterations, if they come near that.
    """
    correction = repeat_correction(phases)
    return {point.interval: 1 + correction * point.repeats / point.length for point in phases.points}


def repeat_correction(phases: Phases) -> float:
    """The factor on each point's iterations with which they add up to the run's."""
    return _correction(phases) or 1


def unrepresented_repeats(phases: Phases) -> tuple[str, ...]:
    """Points are chosen by instructions, so they may stand for far too few iterations, or too many."""
    if phases.repeats is None or phases.skipped_instructions or _correction(phases):
        return ()
    gap = abs(_implied(phases) - phases.repeats) / (phases.instructions + phases.repeats)
    if gap <= _TOLERATED_GAP:
        return ()
    return (
        f"The points stand for {_implied(phases):,.0f} iterations of rep instructions, and the run has "
        f"{phases.repeats:,}. The gap is {percent_text(gap)} of the simulator's count: choose more points.",
    )


def _implied(phases: Phases) -> float:
    return phases.instructions * sum(point.weight * point.repeats / point.length for point in phases.points)


def _correction(phases: Phases) -> float | None:
    """The run's iterations include those of a part that was skipped, so they then say nothing."""
    if not phases.repeats or phases.skipped_instructions or not _implied(phases):
        return None
    correction = phases.repeats / _implied(phases)
    return correction if 1 / _LARGEST_CORRECTION <= correction <= _LARGEST_CORRECTION else None
