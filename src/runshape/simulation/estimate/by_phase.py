"""What each phase's own points say of one design or two."""

from collections.abc import Sequence

import numpy as np

from runshape.base.arrays import Floats
from runshape.simulation.estimate.figures import Design, clocks_of
from runshape.simulation.estimate.points import Points
from runshape.simulation.estimate.result import PhaseEstimate


def phase_estimates(points: Points, designs: Sequence[Design]) -> tuple[PhaseEstimate, ...]:
    first, second = designs[0], designs[-1]
    clock = next((name for name in clocks_of(first, second) if first.amounts(name).any()), None)
    if not (points.phases and clock):
        return ()
    intervals, weights = np.array(list(points.weights)), np.array(list(points.weights.values()))
    labels = np.array([points.recorded[each].phase for each in points.weights])
    times, versus_times = first.amounts(clock), second.amounts(clock)
    names, is_compared = points.phases.names, len(designs) > 1

    def of_phase(phase: int) -> PhaseEstimate:
        own = np.where(labels == phase, weights, 0)
        return PhaseEstimate(
            phase=phase,
            name=names[phase],
            intervals=tuple(sorted(intervals[labels == phase].tolist())),
            weight=float(own.sum()),
            time_share=_ratio(own @ times, weights @ times) or 0,
            cpi=_cpi(first, own),
            versus_cpi=_cpi(second, own) if is_compared else None,
            speedup=_ratio(own @ times, own @ versus_times) if is_compared else None,
        )

    return tuple(map(of_phase, np.unique(labels).tolist()))


def _cpi(design: Design, weights: Floats) -> float | None:
    return (
        _ratio(weights @ design.amounts("cpi"), weights @ design.stretches) if "cpi" in design.kinds else None
    )


def _ratio(above: np.floating | Floats, below: np.floating | Floats) -> float | None:
    return float(above / below) if below else None
