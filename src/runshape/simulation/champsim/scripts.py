"""What ChampSim's users read: a column of points, one of weights, and the tracer's and simulator's flags."""

import shlex
from pathlib import Path

from runshape.simulation.regions import Regions
from runshape.simulation.simulator_files import SimulatorFiles

_HEAD = """\
#!/bin/sh
# Intervals of {interval} instructions, each after a warm-up of up to {warmup}.
set -e
"""
_TRACE = """\
# Writes a trace per point: PIN=.../pin TRACER=.../champsim_tracer.so sh trace.sh PROGRAM ARGS...
: "${TRACER:?Set TRACER to the path of champsim_tracer.so}"
"""
_SIMULATE = "# Writes a result per trace: sh simulate.sh .../bin/champsim\n"


def champsim_files(plan: Regions, folder: Path) -> SimulatorFiles:
    """Names are numbered by start, with leading zeros, so that a shell lists them in that order."""
    head = _HEAD.format(interval=plan.interval_length, warmup=plan.warmup)
    trace, simulate = head + _TRACE, head + _SIMULATE
    for number, region in enumerate(plan.regions):
        name = f"point{number:0{len(str(len(plan.regions) - 1))}}"
        trace += (
            f'"${{PIN:-pin}}" -t "$TRACER" -o {name}.champsimtrace '
            f'-s {region.start - region.warmup} -t {region.warmup + region.length} -- "$@"\n'
        )
        simulate += (
            f'"$@" --warmup-instructions {region.warmup} --simulation-instructions {region.length} '
            f"{name}.champsimtrace > {name}.txt\n"
        )
    texts = {
        "simpoints.out": "".join(f"{region.point.interval}\n" for region in plan.regions),
        "weights.out": "".join(f"{region.point.weight:.12g}\n" for region in plan.regions),
        "trace.sh": trace,
        "simulate.sh": simulate,
    }
    return SimulatorFiles(
        {folder / name: text for name, text in texts.items()},
        folder / "markers.csv",
        f"TRACER=champsim_tracer.so sh {shlex.quote(str(folder / 'trace.sh'))} PROGRAM ARGS...",
    )
