"""How gem5's se.py takes and numbers checkpoints, as its configs/common/Simulation.py does in version 24.0.

Two of its habits would pair a checkpoint with the wrong point. It schedules an exit for each point but
waits only once for those that start together, which points do whose warm-up reaches the program's start:
every later checkpoint is then taken at an earlier point. And `-r N` counts the checkpoints in the text
order of their names, in which 100 comes before 10.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Checkpoint(NamedTuple):
    point: int
    """Its position by start."""
    multiple: int
    """Of the interval, at which gem5 starts it."""
    weight: str
    is_apart: bool
    """Whether it is taken in a run of its own."""


def plan_checkpoints(
    indices: Sequence[int], weights: Sequence[str], interval: int, warmup: int
) -> list[Checkpoint]:
    """In the order in which `-r N` counts them. `indices` ascend."""
    apart = max(sum(index * interval <= warmup for index in indices) - 1, 0)
    checkpoints = [
        Checkpoint(point, index, weight, point < apart)
        for point, (index, weight) in enumerate(zip(indices, weights, strict=True))
    ]

    def folder_name(checkpoint: Checkpoint) -> str:
        start = checkpoint.multiple * interval
        return (
            f"cpt.simpoint_{max(checkpoint.point - apart, 0):02d}_inst_{max(start - warmup, 0)}"
            f"_weight_{float(checkpoint.weight):f}_interval_{interval}_warmup_{min(warmup, start)}"
        )

    return sorted(checkpoints, key=folder_name)
