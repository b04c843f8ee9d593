"""An inferred profile, as users get it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Part, Summary, Table, number
from runshape.base.wording import (
    percent_text,
    plural,
)

ENOUGH_BURSTS = 200
_MOST_REASONS = 4


@dataclass(frozen=True)
class BlockProfile:
    id: int | str
    weight: int | None
    """As given or observed; None if unknown. From timer samples, 1,000 times its samples per instruction."""
    count: int
    exit: bool
    """Whether control may leave the function here. If so, its edges need not add up to its count."""
    address: int | None = None
    """At link time. This and the rest are None unless the graph is a binary's."""
    size: int | None = None
    """In bytes."""
    instructions: int | None = None
    samples: int | None = None


@dataclass(frozen=True)
class EdgeProfile:
    source: int | str
    target: int | str
    weight: int | None
    unlikely: bool
    count: int


@dataclass(frozen=True)
class FunctionProfile:
    name: str
    blocks: tuple[BlockProfile, ...]
    """The first is the entry."""
    edges: tuple[EdgeProfile, ...]


Columns = dict[str, list[Any]]
"""By their names in JSON, in the order of the fields of `BlockProfile` or `EdgeProfile`."""


class FunctionColumns(NamedTuple):
    name: str
    blocks: Columns
    edges: Columns


@dataclass(frozen=True)
class Accuracy:
    """A method's overlap with exact counts: the sum of the smaller of two shares, from 0 to 1."""

    method: str
    block_overlap: float
    edge_overlap: float


@dataclass(frozen=True)
class Unplaced:
    reason: str
    samples: int


@dataclass(frozen=True)
class BurstCoverage:
    """Whether there are enough bursts. It tells of chance alone, and not of bias."""

    bursts: int
    """That ran any of the binary's code."""
    expected_change: float
    """The share of the block counts that endless sampling would move, judged by halves of the bursts."""
    is_enough: bool

    def text(self) -> str:
        bursts, advice = (
            plural(self.bursts, "burst"),
            "Sample for longer, raise --burst-frequency, or give several runs.",
        )
        if self.bursts < ENOUGH_BURSTS:
            return f"There are only {bursts}, so more may well change the profile. {advice}"
        share = percent_text(self.expected_change)
        change = f"More sampling would change about {share} of the counts from {bursts}"
        return f"{change}: these are enough." if self.is_enough else f"{change}. {advice}"


@dataclass(frozen=True)
class Matching:
    """How much of an older build's profile was found in this one. Shares are of its instructions' counts."""

    old_binary: str
    functions: float
    blocks: float
    unchanged_blocks: float

    def text(self) -> str:
        return (
            f"Of what ran in {self.old_binary}, {percent_text(self.functions)} is in functions that were "
            f"matched, {percent_text(self.blocks)} in blocks that were, and "
            f"{percent_text(self.unchanged_blocks)} in unchanged ones. The other blocks' counts are inferred."
        )


@dataclass(frozen=True)
class Profile(Shown):
    """Weights are measured and counts are inferred. Counts from samples are only relative to one another."""

    method: str
    evidence: str
    """One of "timer samples", "bursts", "branch stacks", "exact counts" or "given weights"."""
    _functions: Callable[[], Iterable[FunctionColumns]] = field(repr=False, compare=False)
    """Made on demand, as a compiler's profile does not need them."""
    function_count: int
    binary: str | None = None
    build_id: str | None = None
    samples: int | None = None
    """All that were read. For exact counts, the instructions."""
    placed_samples: int | None = None
    """Those that the profile rests on."""
    unplaced: tuple[Unplaced, ...] = ()
    accuracy: tuple[Accuracy, ...] = ()
    """Of every method, if a recording was given as the truth."""
    format: str = "json"
    next_step: str | None = None
    """The compiler flags, or the command, that use the profile that was written."""
    warnings: tuple[str, ...] = ()
    coverage: BurstCoverage | None = None
    matching: Matching | None = None
    """If the samples are of another build."""
    _consumer: str = field(default="", repr=False)
    """Who takes the profile that was written: clang, rustc, Go, BOLT, or GCC with its version."""

    @cached_property
    def functions(self) -> tuple[FunctionProfile, ...]:
        """In the order given; a binary's with the hottest first."""
        return tuple(
            FunctionProfile(
                name, tuple(map(BlockProfile, *blocks.values())), tuple(map(EdgeProfile, *edges.values()))
            )
            for name, blocks, edges in self._functions()
        )

    def summary(self, *, functions: bool = True, written_to: str | None = None) -> Summary:
        """Without the table of `functions`, it does not make them."""
        parts: list[Part] = []
        if self.samples and self.placed_samples is not None:
            total = plural(self.samples, "instruction" if self.evidence == "exact counts" else "sample")
            share = percent_text(self.placed_samples / self.samples)
            sampled = self.matching.old_binary if self.matching else self.binary
            parts.append(f"Placed {self.placed_samples:,} of {total} ({share}) in {sampled}.")
            for each in self.unplaced[:_MOST_REASONS]:
                parts.append(f"{percent_text(each.samples / self.samples):>9} {each.reason}")
        parts += (each.text() for each in (self.coverage, self.matching) if each)
        inferred = f"{plural(self.function_count, 'function')} from {self.evidence} by {self.method}"
        written = f", and wrote {written_to}" if written_to else ""
        parts.append(f"Inferred the counts of {inferred}{written}.")
        if self.accuracy:
            parts.append(Table.of("accuracy", map(_accuracy_row, self.accuracy)))
        if functions:
            parts.append(Table.of("functions", map(_function_row, self.functions)))
        return Summary(parts)


def _accuracy_row(accuracy: Accuracy) -> dict[str, Cell]:
    return {
        "Method": Cell(accuracy.method),
        "Block overlap": number(accuracy.block_overlap, ".3f"),
        "Edge overlap": number(accuracy.edge_overlap, ".3f"),
    }


def _function_row(function: FunctionProfile) -> dict[str, Cell]:
    return {
        "Function": Cell(function.name, most_characters=100),
        "Blocks": number(len(function.blocks)),
        "Entry count": number(function.blocks[0].count),
        "Largest count": number(max(block.count for block in function.blocks)),
    }
