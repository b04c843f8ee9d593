"""An accelerator's settings, and what the models say of a loop on it."""

from dataclasses import dataclass, replace
from itertools import product

CLASSES = ("poor", "moderate", "good", "excellent")
CLASS_STARTS = (5, 11, 21)
"""The speed-ups from which "Peruse and Profit" calls a loop moderate, good and excellent."""
MOST = {"unroll": 64, "partitions": 64, "ports": 4}
"""These three are powers of two, so that every smaller design can be tried."""
MOST_COPIES = 64
DEFAULT_AREA_BUDGET = 4000.0


def class_of(speedup: float) -> str:
    return CLASSES[sum(speedup >= start for start in CLASS_STARTS)]


@dataclass(frozen=True)
class Delays:
    """Of each kind of operation, in nanoseconds. They are assumed, and are of no particular technology."""

    load: float = 1.0
    store: float = 1.0
    address: float = 0.5
    integer_add: float = 0.5
    integer_multiply: float = 2.0
    integer_divide: float = 10.0
    logic: float = 0.25
    compare: float = 0.5
    select: float = 0.25
    convert: float = 1.0
    float_add: float = 2.0
    float_multiply: float = 3.0
    float_divide: float = 10.0
    math: float = 20.0
    branch: float = 0.25


@dataclass(frozen=True)
class Areas:
    """Of the unit for each kind of operation, where an integer adder has 1. They are assumed too."""

    load: float = 1.0
    store: float = 1.0
    address: float = 1.0
    integer_add: float = 1.0
    integer_multiply: float = 8.0
    integer_divide: float = 32.0
    logic: float = 0.5
    compare: float = 1.0
    select: float = 0.5
    convert: float = 4.0
    float_add: float = 16.0
    float_multiply: float = 16.0
    float_divide: float = 64.0
    math: float = 128.0
    branch: float = 0.5
    control: float = 4.0
    """The counters and index arithmetic of one iteration."""
    memory_port: float = 4.0


@dataclass(frozen=True)
class Design:
    """A fixed-function accelerator. Without `area_budget`, the same settings serve every loop."""

    unroll: int = 8
    """How many iterations start together."""
    pipelining: bool = True
    """Whether the next ones may start a cycle later, and need not wait for these to end."""
    partitions: int = 4
    """The banks over which each array's elements are dealt out."""
    ports: int = 2
    """The accesses that a bank serves in a cycle."""
    clock_ns: float = 1.0
    cpu_clock_ns: float = 1.0
    regroup: bool = True
    """Whether a chain of sums, products or the like may become a tree."""
    transfer_bytes_per_ns: float = 16.0
    launch_ns: float = 100.0
    """To start the accelerator, and to go back to the CPU for a call of untraced code."""
    delay_ns: Delays = Delays()
    area_budget: float | None = None
    """With it each loop gets the best design that fits, whatever `unroll` and `partitions` are."""
    area: Areas = Areas()

    @property
    def summary(self) -> str:
        if self.area_budget:
            area = f"an area of {self.area_budget:,.10g} adders"
            return f"each loop's best design within {area}, {self.clock_ns:g} ns"
        banks = f"{self.partitions} x {self.ports} ports per array"
        pipelined = "pipelined" if self.pipelining else "not pipelined"
        return f"unroll {self.unroll}, {pipelined}, {banks}, {self.clock_ns:g} ns"


def sweep_designs(base: Design) -> list[Design]:
    """The 24 designs of a sweep, and of training: six sizes, pipelined or not, at two clock periods."""
    sizes = ((1, 1, 1), (2, 1, 2), (4, 4, 1), (8, 4, 2), (16, 2, 2), (32, 16, 2))
    base = replace(base, area_budget=None)
    return [
        replace(
            base, unroll=unroll, partitions=partitions, ports=ports, pipelining=pipelining, clock_ns=clock
        )
        for clock, pipelining, (unroll, partitions, ports) in product(
            (base.clock_ns, 2 * base.clock_ns), (True, False), sizes
        )
    ]


def budget_designs(base: Design) -> list[Design]:
    """The 8 designs of training that explore: four budgets, at two clock periods."""
    budget = base.area_budget or DEFAULT_AREA_BUDGET
    return [
        replace(base, area_budget=budget * factor, clock_ns=clock)
        for clock, factor in product((base.clock_ns, 2 * base.clock_ns), (1 / 16, 1 / 4, 1, 4))
    ]


@dataclass(frozen=True)
class LoopSettings:
    file: str
    line: int
    unroll: int
    copies: int
    """Of the loop with all that is inside it. They divide its iterations."""


@dataclass(frozen=True)
class BestDesign:
    """The fastest within the budget, or the smallest if none fits."""

    area: float
    memory_area: float
    """The part of it that is the banks' ports."""
    partitions: int
    loops: tuple[LoopSettings, ...]
    """The busiest of the loops that are unrolled or copied."""
    fits: bool


@dataclass(frozen=True)
class SweepPoint:
    unroll: int
    pipelining: bool
    partitions: int
    ports: int
    clock_ns: float
    speedup: float


@dataclass(frozen=True)
class Prediction:
    """What the learned model says."""

    predicted_class: str
    probabilities: dict[str, float]
    rules: tuple[str, ...]
    """Those that fired, the strongest for the predicted class first."""
    is_static: bool
    """Whether it had only the source to go by."""

    @property
    def confidence(self) -> float:
        return self.probabilities.get(self.predicted_class, 0.0)


@dataclass(frozen=True)
class Acceleration:
    """What the scheduler says. All of it is modelled."""

    speedup: float
    """The model CPU's time over the accelerator's, with the data already in place."""
    limit: str
    """The resource of which more would help most."""
    cpu_ns: float
    accelerator_ns: float
    transfer_ns: float
    """To launch each entry, and to move its data in and out."""
    speedup_with_transfer: float
    program_speedup: float
    """Of the whole run if this loop alone is moved, transfers included. Below 1, moving it is a loss."""
    sweep: tuple[SweepPoint, ...] = ()
    """For the loops that gain most."""
    best_design: BestDesign | None = None
    """What these figures are for, if there was a budget to explore."""

    @property
    def speedup_class(self) -> str:
        return class_of(self.speedup)
