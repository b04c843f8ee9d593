"""What gem5 reads: two files and an option for its se.py, and a module for its standard library."""

import shlex
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text
from runshape.simulation.regions import Regions
from runshape.simulation.simulator_files import SimulatorFiles

_UNEVEN = 0.1
_MISPLACED = 0.01

_SCRIPT = """\
#!/bin/sh
# Takes a checkpoint before each point: sh checkpoints.sh gem5.opt se.py --cmd=PROGRAM ...
# Then simulate checkpoint N, from 1 to {count}, with: --restore-simpoint-checkpoint -r N
here=$(dirname "$0")
exec "$@" --take-simpoint-checkpoints="$here/points.simpoints,$here/points.weights,{interval},{warmup}"
"""
_MODULE = '''\
"""For gem5's standard library: board.set_se_simpoint_workload(binary, arguments, simpoint=simpoint)."""

from gem5.resources.resource import SimpointResource

simpoint = SimpointResource(
    simpoint_interval={interval},
    simpoint_list={indices},
    weight_list={weights},
    warmup_interval={warmup},{note}
)

# The exact instruction counts at which the warm-ups begin, for a script that schedules its own exits.
warmup_starts = {starts}
'''


def gem5_files(plan: Regions, folder: Path) -> SimulatorFiles:
    """gem5 starts a point at its number times the interval, so each gets the number nearest its start."""
    interval = plan.interval_length
    if "," in str(folder):
        raise RunshapeError(f"gem5 splits its option at commas. Choose a name other than {folder}.")
    indices = [(region.start + interval // 2) // interval for region in plan.regions]
    warnings = []
    for region in plan.regions:
        if abs(region.point.length - interval) <= _UNEVEN * interval:
            continue
        problem = (
            f"Interval {region.point.interval} has {region.point.length:,} instructions, not {interval:,}"
        )
        if region is not plan.regions[-1] or region.point.length > interval:
            raise RunshapeError(
                f"{problem}, and gem5 needs intervals of one length. "
                "Use vectors of one length, or --format champsim or pinpoints, which give each point its own."
            )
        warnings.append(f"{problem}. gem5 will simulate past it, or to the program's end.")
    gap, number = max(
        (abs(index * interval - region.start), region.point.interval)
        for index, region in zip(indices, plan.regions, strict=True)
    )
    if gap > _MISPLACED * interval:
        warnings.append(
            f"gem5 starts points at multiples of {interval:,}, which moves interval {number} by "
            f"{percent_text(gap / interval)} of its length. simpoints.py also has the exact starts."
        )
    weights = [f"{region.point.weight:.12g}" for region in plan.regions]
    texts = {
        "points.simpoints": "".join(f"{index} {n}\n" for n, index in enumerate(indices)),
        "points.weights": "".join(f"{weight} {n}\n" for n, weight in enumerate(weights)),
        "checkpoints.sh": _SCRIPT.format(count=len(indices), interval=interval, warmup=plan.warmup),
        "simpoints.py": _MODULE.format(
            interval=interval,
            indices=indices,
            weights=f"[{', '.join(weights)}]",
            warmup=max(plan.warmup, 1),
            note="" if plan.warmup else "  # gem5 24.0 fails on 0.",
            starts=[region.start - region.warmup for region in plan.regions],
        ),
    }
    option = f"{folder / 'points.simpoints'},{folder / 'points.weights'},{interval},{plan.warmup}"
    return SimulatorFiles(
        {folder / name: text for name, text in texts.items()},
        folder / "markers.csv",
        f"gem5.opt se.py --cmd=PROGRAM --take-simpoint-checkpoints={shlex.quote(option)}",
        tuple(warnings),
    )
