"""The result of simulating one point, whichever simulator or table it comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runshape.io.table_columns import ColumnKind


class Core(NamedTuple):
    instructions: float
    cycles: float


class LastLevel(NamedTuple):
    """The cache before memory."""

    misses: float
    """Per instruction: the lines that the program needed from memory, without idle prefetches."""
    size_bytes: int | None = None


@dataclass(frozen=True)
class Origin:
    """What a simulator's file says about where its region lies, and how it came to be measured."""

    simulator: str
    warmup: float | None
    """The instructions that the simulation ran before the region, if it says."""
    earlier_dumps: int = 0
    first_tick: float | None = None
    """When gem5's first dump begins. A checkpoint keeps the clock, so this rises with the point's start."""
    unseen_ticks: float = 0
    """A rough bound on the time before that, if the statistics were reset without a dump."""
    is_cumulative: bool = False
    """Whether the figures include those of an earlier dump."""
    trace: str | None = None
    trace_ended: bool = False
    """Once, at a moment that the file does not tell from the region's end."""
    ticks_per_second: float | None = None


@dataclass(frozen=True)
class Result:
    """What a simulator found for one point."""

    where: str
    """Its file, and for a table its line."""
    instructions: float | None
    """Of all its cores."""
    rates: Mapping[str, float]
    """By name, per instruction, as in `Rates`. Cycles are `cpi`."""
    kinds: Mapping[str, ColumnKind]
    """What each rate was made from."""
    cores: Mapping[str, Core] = field(default_factory=dict)
    """Those that were busy. A table names none."""
    origin: Origin | None = None
    """None for a table."""
    faults: tuple[str, ...] = ()
    """Why this is not a whole, measured region. Each is a sentence without its fix."""
    last_level: LastLevel | None = None
    timings: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Natively, each repeat's value of the rates that measure time. `rates` has their medians."""


def simulated_result(
    where: str,
    cores: Mapping[str, Core],
    counts: Mapping[str, float],
    origin: Origin,
    faults: tuple[str, ...],
    needed_lines: float | None = None,
) -> Result:
    """The system's CPI is the cycles of the core that ran longest, over the instructions of all."""
    instructions = sum(core.instructions for core in cores.values())
    cpi = max(core.cycles for core in cores.values()) / instructions
    rates = {"cpi": cpi} | {name: count / instructions for name, count in counts.items()}
    kinds = {"cpi": ColumnKind.RATE} | dict.fromkeys(counts, ColumnKind.COUNT)
    last_level = None if needed_lines is None else LastLevel(needed_lines / instructions)
    return Result(where, instructions, rates, kinds, cores, origin, faults, last_level)
