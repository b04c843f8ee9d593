"""What ChampSim's users read: a column of points, one of weights, and the tracer's and simulator's flags."""

import shlex
from pathlib import Path

from runshape.simulation.champsim.output import READ_AHEAD
from runshape.simulation.regions import Regions
from runshape.simulation.simulator_files import SimulatorFiles, point_names

_RECORD_BYTES = 64
_HEAD = """\
#!/bin/sh
# Intervals of {interval} instructions, each after a warm-up of up to {warmup}.
set -e
"""
_TRACE = f"""\
# Writes a trace per point: PIN=.../pin TRACER=.../champsim_tracer.so sh trace.sh PROGRAM ARGS...
: "${{TRACER:?Set TRACER to the path of champsim_tracer.so}}"

# ChampSim before 2023 reads only compressed traces. It also reads past the region's end, so a whole trace
# gets its start again as a tail. Then ChampSim says "Reached end of trace" only of one that is too short.
finish() {{
    if [ ! -f "$1" ]; then
        echo "The tracer did not write $1." >&2
        return
    elif [ "$(wc -c < "$1")" -lt $(($2 * {_RECORD_BYTES})) ]; then
        echo "$1 has fewer than $2 instructions: the program ended sooner than it did when recorded." >&2
    else
        head -c {READ_AHEAD * _RECORD_BYTES} "$1" > "$1.tail"
        cat "$1.tail" >> "$1"
        rm "$1.tail"
    fi
    xz -f -1 "$1"
}}

"""
_SIMULATE = """\
# Writes a result per trace: sh simulate.sh .../bin/champsim
# ChampSim before 2023 spells these two flags with _ between their words.
"""


def champsim_files(plan: Regions, folder: Path) -> SimulatorFiles:
    head = _HEAD.format(interval=plan.interval_length, warmup=plan.warmup)
    trace, simulate = head + _TRACE, head + _SIMULATE
    for name, region in zip(point_names(plan), plan.regions, strict=True):
        traced = region.warmup + region.length
        trace += (
            f'"${{PIN:-pin}}" -t "$TRACER" -o {name}.champsimtrace '
            f'-s {region.start - region.warmup} -t {traced} -- "$@"\n'
            f"finish {name}.champsimtrace {traced}\n"
        )
        simulate += (
            f'"$@" --warmup-instructions {region.warmup} --simulation-instructions {region.length} '
            f"{name}.champsimtrace.xz > {name}.txt\n"
        )
    texts = {
        "simpoints.out": "".join(f"{region.point.interval}\n" for region in plan.regions),
        "weights.out": "".join(f"{region.weight:.12g}\n" for region in plan.regions),
        "trace.sh": trace,
        "simulate.sh": simulate,
    }
    return SimulatorFiles(
        {folder / name: text for name, text in texts.items()},
        folder / "markers.csv",
        f"TRACER=champsim_tracer.so sh {shlex.quote(str(folder / 'trace.sh'))} PROGRAM ARGS...",
    )
