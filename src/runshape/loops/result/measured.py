"""What a traced run measured, as results show it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stride:
    variable: str
    size_bytes: int
    stride_bytes: int | None
    """From one iteration to the next, if that is mostly the same."""


@dataclass(frozen=True)
class Measured:
    """Of one loop, with its callees and inner loops, over all its entries."""

    entries: int
    instructions: dict[str, int]
    """By kind."""
    bytes_in: int
    """The distinct bytes that each entry read before it wrote them."""
    bytes_out: int
    strides: tuple[Stride, ...]
    """Of the accesses outside its inner loops, in the sampled iterations."""


@dataclass(frozen=True)
class TracedRun:
    processes: int
    cpu_cycles: int
    """Of the model CPU, in traced code."""
    untraced_seconds: float
    arguments: tuple[str, ...] | None = None
    """The program's, if Runshape ran it. A trace does not say."""
