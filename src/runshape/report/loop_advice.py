"""Which loop to parallelise, and which to offload. Each is given by its place in the list."""

import shlex
from collections.abc import Sequence
from pathlib import PurePath

from runshape.loops.result.accelerator import CLASSES
from runshape.loops.result.listing import Loops
from runshape.loops.result.loop_wording import short_path
from runshape.loops.result.loops import PARALLEL_VERDICTS, Loop

_IR_SUFFIXES = (".ll", ".bc")


def short_place(loop: Loop) -> str:
    return f"{PurePath(loop.file).name}:{loop.line}"


def to_parallelise(loops: Sequence[Loop], *, is_traced: bool) -> int | None:
    """Of those with a pragma that may pay, the one with the most time, or else estimated work."""
    sizes = {
        place: (each.time_share or 0) if is_traced else float(each.features["estimated-work"] or 0)
        for place, each in enumerate(loops)
        if each.parallel.pragma and not each.parallel.cost_note and (each.time_share or not is_traced)
    }
    return max(sizes, key=sizes.__getitem__, default=None)


def to_offload(loops: Sequence[Loop]) -> int | None:
    """The parallel loop that gains the program most, if any gains."""
    gains = {
        place: each.accelerator.program_speedup
        for place, each in enumerate(loops)
        if each.accelerator
        and each.accelerator.program_speedup > 1
        and each.parallel.verdict in PARALLEL_VERDICTS
    }
    return max(gains, key=gains.__getitem__, default=None)


def best_predicted(loops: Sequence[Loop]) -> int | None:
    """Without a run: the parallel loop of the best predicted class above the lowest, with the most work."""
    ranks = {
        place: (CLASSES.index(each.prediction.predicted_class), float(each.features["estimated-work"] or 0))
        for place, each in enumerate(loops)
        if each.prediction
        and each.prediction.predicted_class in CLASSES[1:]
        and each.parallel.verdict in PARALLEL_VERDICTS
    }
    return max(ranks, key=ranks.__getitem__, default=None)


def loops_command(verb: str, loops: Loops, *options: str) -> tuple[str, list[str]] | None:
    """The end of its purpose, and a command that runs the same sources again. None if they were IR."""
    if any(each.endswith(_IR_SUFFIXES) for each in loops.files):
        return None
    arguments = loops.run.arguments if loops.run else None
    sources = ["-p", loops.build] if loops.build else list(map(short_path, loops.files))
    run = "ARGS" if arguments is None else shlex.join(arguments)
    flags = ["--", *loops.flags] if loops.flags else []
    ending = ", with the program's arguments for ARGS:" if arguments is None else ":"
    return ending, ["runshape", verb, *sources, "--run", run, *options, *flags]
