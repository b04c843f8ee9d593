"""A run as profile viewers take it: where its cost fell, and what it did when."""

from dataclasses import dataclass

from runshape.base.arrays import Integers
from runshape.runs.code import Function

NO_PHASE = -1


@dataclass(frozen=True)
class Site:
    """A sampled instruction; or a recorded block's instructions that have one source line."""

    function: Function
    address: int
    """At link time; or, in a file that was not found, the offset."""
    file: str = ""
    line: int = 0


@dataclass(frozen=True)
class RunCosts:
    """A row for each site, phase and thread that has any cost. There are no call stacks."""

    command: str
    sample_period_ns: int | None
    """None if the counts are a recording's instructions, and not samples."""
    phases: tuple[str, ...]
    """The name of each, which starts with its number."""
    threads: tuple[str, ...]
    sites: tuple[Site, ...]
    site: Integers
    phase: Integers
    """Or NO_PHASE."""
    thread: Integers
    count: Integers

    @property
    def note(self) -> str:
        if self.sample_period_ns is None:
            return "Exact instruction counts, without call stacks."
        return "Timer samples, without call stacks. Phases are slices of time, not instruction offsets."


@dataclass(frozen=True)
class Span:
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Track:
    """Either spans, in order and without overlap, or a value from each time on."""

    name: str
    spans: tuple[Span, ...] = ()
    values: tuple[tuple[int, float], ...] = ()


@dataclass(frozen=True)
class RunTracks:
    title: str
    """Says whether the times are nanoseconds or instructions."""
    tracks: tuple[Track, ...]
