"""What a format is given to write one region, and what it says of the file."""

from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import NamedTuple, Protocol

from runshape.simulation.cutting.log import Code, Logged


@dataclass(frozen=True)
class Found:
    """A region in the second run. `start` and `end` are positions in its window."""

    logged: Logged
    code: Code
    start: int
    end: int
    warmup: int
    """As was asked. The window may hold more or less."""
    cancelled: Event


class Written(NamedTuple):
    """In instructions, as the format's simulator counts them."""

    replay: int
    warmup: int
    """The replay included."""
    length: int
    instructions: int
    """The length if a `rep` instruction counts once."""
    added: int = 0
    warnings: tuple[str, ...] = ()


class RegionFormat(Protocol):
    suffix: str
    keeps_state: bool
    """Whether it needs the registers and memory, in place of each access."""

    def write(self, found: Found, path: Path) -> Written:
        """Is called on several threads at once. A RunshapeError says why this region cannot be cut."""
