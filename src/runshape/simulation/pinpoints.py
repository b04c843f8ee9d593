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
    rows = [_row(plan, number) for number in range(len(plan.regions))]
    texts = {path: _file(plan, plan.warmup, rows)}
    cold = [number for number, region in enumerate(plan.regions, 1) if 0 < region.start < plan.warmup]
    fix = "Run them apart, with a shorter -regions:warmup."
    if plan.is_modelled:
        fix = f"Run each from its own file, {path.stem}.N.csv, with the -regions:warmup in its first line."
        for number in cold:
            own = _file(plan, plan.regions[number - 1].warmup, [rows[number - 1]])
            texts[path.with_suffix(f".{number}.csv")] = own
    warning = (
        "Pin's controller leaves out a warm-up that is longer than a region's start, so these regions "
        f"get none: {', '.join(map(str, cold))}. {fix}"
    )
    return SimulatorFiles(
        texts,
        path.with_suffix(".markers.csv"),
        # Without the last flag it drops, in silence, a region whose warm-up reaches into another.
        f"pin -t TOOL -regions:in {shlex.quote(str(path))} -regions:warmup {plan.warmup} "
        "-regions:overlap-ok -- PROGRAM ARGS...",
        (warning,) if cold else (),
    )


def _file(plan: Regions, warmup: int, rows: list[str]) -> str:
    head = [f"# Intervals of {plan.interval_length} instructions; -regions:warmup {warmup}", f"# {_HEADER}"]
    return "\n".join([*head, *rows]) + "\n"


def _row(plan: Regions, number: int) -> str:
    region = plan.regions[number]
    first = region.start + (region.start > 0)
    # The controller refuses a region that ends where it starts.
    last = max(region.start + region.length, first + 1)
    return (
        f"cluster {number} from slice {region.point.interval},{plan.thread},{number + 1},{first},{last},"
        f"{region.weight:.12g}"
    )
