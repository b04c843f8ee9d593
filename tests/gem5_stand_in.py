"""Stands in for `gem5.opt -d FOLDER se.py ...`, with the habits of gem5 24.0's SimPoint options.

A checkpoint is a file that holds the instruction at which it was taken. The region that starts at
instruction N has a CPI of 1 + N / 1,000,000.
"""

import re
from pathlib import Path

from simulator_outputs import TICKS_PER_CYCLE, Gem5, write


def run(arguments):
    options = dict(each.split("=", 1) for each in arguments if "=" in each)
    folder = Path(arguments[arguments.index("-d") + 1])
    if "--take-simpoint-checkpoints" in options:
        take(folder, *options["--take-simpoint-checkpoints"].split(","))
    else:
        restore(folder, Path(options["--checkpoint-dir"]), int(arguments[arguments.index("-r") + 1]))


def take(folder, points, weights, interval, warmup):
    starts = [int(line.split()[0]) * int(interval) for line in Path(points).read_text().splitlines()]
    shares = [float(line.split()[0]) for line in Path(weights).read_text().splitlines()]
    wanted = [
        (max(start - int(warmup), 0), start, share) for start, share in zip(starts, shares, strict=True)
    ]
    wanted.sort(key=lambda each: each[0])
    exits, waited_for = [begin for begin, _, _ in wanted], None
    for number, (begin, start, share) in enumerate(wanted):
        if begin != waited_for:
            now, waited_for = exits.pop(0), begin
        name = f"cpt.simpoint_{number:02}_inst_{begin}_weight_{share:f}"
        write(folder / f"{name}_interval_{interval}_warmup_{start - begin}", str(now))


def restore(folder, checkpoints, number):
    name = sorted(each.name for each in checkpoints.iterdir())[number - 1]
    interval, warmup = map(int, re.search(r"interval_(\d+)_warmup_(\d+)", name).groups())
    if not warmup:  # It ends at the limit that was meant for the switch of CPU.
        interval = 1
    taken = int((checkpoints / name).read_text())
    gem5 = Gem5(taken * TICKS_PER_CYCLE).run(warmup, 9).dump().reset()
    write(folder / "stats.txt", gem5.run(interval, 1 + (taken + warmup) / 1e6).dump().text)
