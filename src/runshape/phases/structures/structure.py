"""What a structure is: a way to turn a recording into one vector for each interval."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from runshape.base.vectors import VectorBatch
from runshape.phases.sources.recorded import RecordedSource


@dataclass(frozen=True)
class Vectors:
    batches: Iterator[VectorBatch]
    names: Sequence[str] = ()
    """Of each dimension, unless they are only numbered."""
    addresses: Sequence[int] = ()
    """Of each dimension at link time, if they are places in the code."""


@dataclass(frozen=True)
class Structure:
    read: Callable[[RecordedSource], Vectors]
    meaning: str
    """What an interval's vector counts."""
    needs_memory: bool = False
    is_rates: bool = False
    """Whether a vector's length matters, and not only its direction."""
