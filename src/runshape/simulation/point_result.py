"""The result of simulating one point, whichever simulator or table it comes from."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """What a simulator found for one point."""

    where: str
    """Its file, and for a table its line."""
    instructions: float | None
    rates: Mapping[str, float]
    """By name. An event count is per instruction, and cycles are `cpi`."""
    counts: frozenset[str]
    """The rates that were event counts."""
