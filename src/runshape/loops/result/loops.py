"""What is known of each source loop. These are also the fields of `runshape loops --json`."""

from dataclasses import dataclass, field
from typing import NamedTuple

from runshape.loops.result.accelerator import Acceleration, Prediction
from runshape.loops.result.measured import Measured

FeatureValue = bool | int | float | str | None

VERDICTS = ("proven", "observed", "unknown", "no")
"""From best to worst."""
PARALLEL_VERDICTS = ("proven", "observed")


class LoopId(NamedTuple):
    """A source loop, however many copies of it the compiler makes."""

    file: str
    line: int
    """0 without debug information."""
    column: int
    function: str
    """Qualified, without template arguments."""
    ordinal: int = 0
    """Tells apart the loops at one place, as those from one use of a macro."""


@dataclass(frozen=True)
class Dependence:
    """Two accesses to the same bytes, from different iterations of the loop, of which one writes."""

    kind: str
    """`RAW`, `WAR` or `WAW`."""
    variable: str
    source_line: int
    """Of the access in the earlier iteration. For one in a callee, the line of the call."""
    sink_line: int
    certain: bool
    """False if it could only not be ruled out."""
    directions: tuple[str, ...] = ()
    """Such as `=<>`: a sign for each loop around both accesses, outermost first. `*` is any."""
    distance: int | None = None
    """In iterations of this loop, if it is always the same."""
    removed_by: str | None = None
    """`reduction`, `private`, `firstprivate` or `lastprivate`, if that makes it harmless."""


@dataclass(frozen=True)
class Clause:
    """A variable that iterations share in the source, and that each thread needs its own copy of."""

    kind: str
    """`private`, `firstprivate`, `lastprivate`, `linear` or `reduction`."""
    variable: str
    operator: str | None = None
    """Of a reduction: `+`, `*`, `&`, `|`, `^`, `min` or `max`; or `argmin` or `argmax` for what is
    noted along with one of those, which no clause of OpenMP's can do."""
    step: int | None = None
    """Of a linear variable, if it is constant."""
    in_memory: bool = False
    """Whether it stays in memory when variables are put in registers, so that a trace sees its dependence."""
    lines: tuple[int, ...] = ()
    """For one in memory: the lines of the loop's accesses to it."""


@dataclass(frozen=True)
class Assumption:
    """Something that a verdict rests on, and that the code does not show."""

    kind: str
    """`no-overlap`, `separate-rows`, `in-bounds`, `row-length`, `no-wrap`, `reordering`, `no-abort`,
    `errno`, `runs-once`, `range`, `section`, `stack`, `linked` or `optimized`;
    from a trace, `input` or `schedule`."""
    text: str
    variables: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    """Of the accesses or calls that it is about."""


@dataclass(frozen=True)
class Obstacle:
    """Something that stands in the way of running a loop in parallel."""

    kind: str
    """`dependence` (in memory), `recurrence` (in a variable), `call`, `io`, `exit`, `trip-count`,
    `synchronization`, `assembly`, `address`, `irreducible` or `too-hard`; from a trace, `assumption` or
    `trace`."""
    text: str
    certain: bool
    """True makes the verdict `no`, and false `unknown`."""
    variable: str | None = None
    """Or the function that is called."""
    lines: tuple[int, ...] = ()


class Option(NamedTuple):
    """A clause that may remove the dependences of a variable, so that they are no reason for `no`."""

    kind: str
    """`reduction`, `linear` or `private`."""
    variable: str
    lines: tuple[int, ...]
    """Of its accesses. 0 stands for those in callees."""
    advice: str
    clause: Clause | None = None
    """If it is known to be right: a reduction always, and a private copy if a run shows no RAW."""
    assumptions: tuple[Assumption, ...] = ()
    is_partial: bool = False
    """Whether the variable may have other dependences, which the clause would leave."""


@dataclass(frozen=True)
class Parallel:
    """Whether a loop's iterations can run on several threads."""

    verdict: str
    """One of `VERDICTS`."""
    pragma: str | None = None
    """To put on the line before the loop, as it stands."""
    rewrite: str | None = None
    """For a parallel loop that cannot take a pragma as it stands: what to change first."""
    clauses: tuple[Clause, ...] = ()
    assumptions: tuple[Assumption, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    simd: str = "unknown"
    """`proven`, `no` or `unknown`: whether neighbouring iterations can run in lockstep."""
    simd_max_lanes: int | None = None
    """If only so many can."""
    cost_note: str | None = None
    """Why `pragma` would not make it faster, if that is known."""
    _pragma: str | None = field(default=None, repr=False, compare=False)
    _rewrite: str | None = field(default=None, repr=False, compare=False)
    """`pragma` and `rewrite` as they would be without uncertain `dependence`, `call` or `io` obstacles."""
    _options: tuple[Option, ...] = field(default=(), repr=False, compare=False)

    @property
    def assumes(self) -> tuple[str, ...]:
        return tuple(each.text for each in self.assumptions)

    @property
    def blockers(self) -> tuple[str, ...]:
        return tuple(each.text for each in self.obstacles)


@dataclass(frozen=True)
class Callee:
    """A function that a loop calls. What needs its body is None if that is in another file."""

    name: str
    calls: int
    arguments: int
    recursive: bool | None
    pure: bool | None
    """It writes nothing but its own variables."""
    idempotent: bool | None
    instruction_mix: dict[str, int] | None


@dataclass(frozen=True)
class Loop:
    file: str
    line: int
    column: int
    function: str
    ordinal: int
    end_line: int
    features: dict[str, FeatureValue]
    """By the names that a query uses."""
    parallel: Parallel
    dependences: tuple[Dependence, ...] = ()
    """Those in memory that this loop carries: at most 100, the certain ones first."""
    callees: tuple[Callee, ...] = ()
    copies: int = 1
    """Template instances and the like. The verdict holds for all of them."""
    via: str | None = None
    """For a system header's loop that is shown where the user's code calls it: its own function."""
    group: int | None = None
    """Similar loops share a number."""
    time_share: float | None = None
    """Of the model CPU's time in the traced run. This and the next three are None if it did not run."""
    iterations: int | None = None
    measured: Measured | None = None
    accelerator: Acceleration | None = None
    prediction: Prediction | None = None
    _origins: tuple[LoopId, ...] = field(default=(), repr=False, compare=False)
    """The loops behind it: itself, or with `via` those of the library."""

    @property
    def id(self) -> LoopId:
        return LoopId(self.file, self.line, self.column, self.function, self.ordinal)


@dataclass(frozen=True)
class FailedFile:
    file: str
    message: str
    """The compiler's own, if it has one."""
