"""What gem5 reads: two files and an option for its se.py, and a module for its standard library."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text
from runshape.phases.metrics_table import intervals_text
from runshape.simulation.gem5.checkpoints import Checkpoint, plan_checkpoints
from runshape.simulation.regions import Regions
from runshape.simulation.simulator_files import SimulatorFiles, point_names

_UNEVEN = 0.1
_MISPLACED = 0.01

_TAKE = """\
#!/bin/sh
# Takes a checkpoint before each point: sh checkpoints.sh gem5.opt -d FOLDER se.py --cmd=PROGRAM ...
# Then simulate.sh restores them.
set -e
here=$(dirname "$0")
"""
_PASS = '"$@" --take-simpoint-checkpoints="$here/{stem}.simpoints,$here/{stem}.weights,{interval},{warmup}"\n'
_SIMULATE = """\
#!/bin/sh
# Simulates each point into a folder of its own under RESULTS, numbered by start:
#     sh simulate.sh RESULTS gem5.opt se.py --cmd=PROGRAM --checkpoint-dir=FOLDER --cpu-type=...
# gem5's -r counts the checkpoints in the text order of their names, which need not be that of their starts.
set -e
results=${1:?Name a folder for the results}
gem5=${2:?Give the gem5 command}
shift 2
"""
_WARM_BRIEFLY = """\
# se.py reads the warm-up from a checkpoint's name, and stops at once if that is 0. So those get 100.
previous=
for option; do
    case $previous=$option in
    --checkpoint-dir=* | *=--checkpoint-dir=*)
        for cold in "${option#--checkpoint-dir=}"/cpt.simpoint_*_warmup_0; do
            if [ -e "$cold" ]; then mv "$cold" "${cold%0}100"; fi
        done
    esac
    previous=$option
done
"""
_RESTORE = '"$gem5" -d "$results/{name}" "$@" --restore-simpoint-checkpoint -r {number}\n'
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
    weights = [f"{region.weight:.12g}" for region in plan.regions]
    checkpoints = plan_checkpoints(indices, weights, interval, plan.warmup)
    texts = _point_files(checkpoints) | _scripts(plan, checkpoints)
    texts["simpoints.py"] = _MODULE.format(
        interval=interval,
        indices=indices,
        weights=f"[{', '.join(weights)}]",
        warmup=max(plan.warmup, 1),
        note="" if plan.warmup else "  # gem5 24.0 fails on 0.",
        starts=[region.start - region.warmup for region in plan.regions],
    )
    option = f"{folder / 'points.simpoints'},{folder / 'points.weights'},{interval},{plan.warmup}"
    command = f"gem5.opt se.py --cmd=PROGRAM --take-simpoint-checkpoints={shlex.quote(option)}"
    if apart := sorted(plan.regions[each.point].point.interval for each in checkpoints if each.is_apart):
        command = f"sh {shlex.quote(str(folder / 'checkpoints.sh'))} gem5.opt se.py --cmd=PROGRAM"
        warnings.append(
            "gem5 misplaces its checkpoints if several warm-ups reach the program's start. "
            f"So points.simpoints leaves out {intervals_text(apart)}, which checkpoints.sh takes apart. "
            "all.simpoints has every point."
        )
    files = {folder / name: text for name, text in texts.items()}
    return SimulatorFiles(files, folder / "markers.csv", command, tuple(warnings))


def _point_files(checkpoints: Sequence[Checkpoint]) -> dict[str, str]:
    """Line N of each list is the checkpoint that `-r N` restores, from a folder that holds just those."""
    lists = {"points": [each for each in checkpoints if not each.is_apart]}
    if apart := {_stem(each): [each] for each in checkpoints if each.is_apart}:
        lists |= {"all": list(checkpoints), **apart}
    texts = {}
    for stem, own in lists.items():
        texts[f"{stem}.simpoints"] = "".join(f"{each.multiple} {each.point}\n" for each in own)
        texts[f"{stem}.weights"] = "".join(f"{each.weight} {each.point}\n" for each in own)
    return texts


def _scripts(plan: Regions, checkpoints: Sequence[Checkpoint]) -> dict[str, str]:
    stems = [*(_stem(each) for each in sorted(checkpoints) if each.is_apart), "points"]
    passes = (_PASS.format(stem=stem, interval=plan.interval_length, warmup=plan.warmup) for stem in stems)
    numbers = {each.point: number for number, each in enumerate(checkpoints, 1)}
    restores = (_RESTORE.format(name=name, number=numbers[at]) for at, name in enumerate(point_names(plan)))
    has_cold = any(not each.multiple or not plan.warmup for each in checkpoints)
    opening = _SIMULATE + _WARM_BRIEFLY if has_cold else _SIMULATE
    return {"checkpoints.sh": _TAKE + "".join(passes), "simulate.sh": opening + "".join(restores)}


def _stem(checkpoint: Checkpoint) -> str:
    return f"early/{checkpoint.multiple}"
