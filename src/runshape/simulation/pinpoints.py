"""The regions file of PinPoints, which Pin's and SDE's controllers read with -regions:in."""

import shlex
from pathlib import Path

from runshape.simulation.regions import Regions
from runshape.simulation.simulator_files import SimulatorFiles

_HEADER = (
    "comment,thread-id,region-id,simulation-region-start-icount,simulation-region-end-icount,region-weight"
)


def pinpoints_files(plan: Regions, path: Path) -> SimulatorFiles:
    """A region is numbered by its start, since a phase may have several and ids must not repeat."""
    path = path / "regions.csv" if path.is_dir() else path
    lines = [
        f"# Intervals of {plan.interval_length} instructions; -regions:warmup {plan.warmup}",
        f"# {_HEADER}",
    ]
    cold = []
    for number, region in enumerate(plan.regions):
        first, point = region.start + (region.start > 0), region.point
        # The controller refuses a region that ends where it starts.
        last = max(region.start + region.length, first + 1)
        lines.append(
            f"cluster {number} from slice {point.interval},{plan.thread},{number + 1},{first},{last},"
            f"{region.weight:.12g}"
        )
        if 0 < first <= plan.warmup:
            cold.append(number + 1)
    warning = (
        "Pin's controller leaves out a warm-up that is longer than a region's start, so these regions "
        f"get none: {', '.join(map(str, cold))}. Run them apart, with a shorter -regions:warmup."
    )
    return SimulatorFiles(
        {path: "\n".join(lines) + "\n"},
        path.with_suffix(".markers.csv"),
        # Without the last flag it drops, in silence, a region whose warm-up reaches into another.
        f"pin -t TOOL -regions:in {shlex.quote(str(path))} -regions:warmup {plan.warmup} "
        "-regions:overlap-ok -- PROGRAM ARGS...",
        (warning,) if cold else (),
    )
