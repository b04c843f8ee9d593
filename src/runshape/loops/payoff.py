"""Whether a loop does enough each time that it runs to pay for a parallel region."""

from collections.abc import Sequence
from dataclasses import replace

from runshape.loops.result.loops import Loop

REGION_INSTRUCTIONS = 5000
"""Assumed: starting and joining threads that are awake takes about a microsecond."""


def with_payoff(loops: Sequence[Loop]) -> list[Loop]:
    return [replace(each, parallel=replace(each.parallel, cost_note=cost_note(each))) for each in loops]


def cost_note(loop: Loop) -> str | None:
    """None if it has no pragma, or if that may pay."""
    if not loop.parallel.pragma:
        return None
    trips, size = loop.features["trip-count"], loop.features["instructions"]
    if loop.measured and loop.measured.entries:
        return too_little(sum(loop.measured.instructions.values()) / loop.measured.entries, "measured")
    if (
        isinstance(trips, int)
        and isinstance(size, int)
        and loop.features["innermost"]
        and not loop.features["calls"]
    ):
        return too_little(trips * size, "estimated")
    return None


def too_little(instructions_per_entry: float, origin: str) -> str | None:
    """Two threads save at most half."""
    if instructions_per_entry >= 2 * REGION_INSTRUCTIONS:
        return None
    return (
        f"would not pay: {instructions_per_entry:,.0f} instructions an entry, {origin}, "
        f"against about {2 * REGION_INSTRUCTIONS:,} to repay a parallel region"
    )
