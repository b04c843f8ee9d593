"""An inferred profile, as users get it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Part, Summary, Table, number
from runshape.base.wording import (
    percent_text,
    plural,
)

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
class Profile(Shown):
    """Weights are measured and counts are inferred. Counts from samples are only relative to one another."""

    method: str
    evidence: str
    """One of "timer samples", "branch stacks", "exact counts" or "given weights"."""
    _functions: Callable[[], Iterable[dict[str, Any]]] = field(repr=False, compare=False)
    """In JSON's shapes. Made on demand, as a compiler's profile does not need them."""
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
    _consumer: str = field(default="", repr=False)
    """Who takes the profile that was written: clang, rustc, Go, BOLT, or GCC with its version."""

    @cached_property
    def functions(self) -> tuple[FunctionProfile, ...]:
        """In the order given; a binary's with the hottest first."""
        return tuple(
            FunctionProfile(
                function["name"],
                tuple(BlockProfile(**block) for block in function["blocks"]),
                tuple(EdgeProfile(*edge.values()) for edge in function["edges"]),
            )
            for function in self._functions()
        )

    def summary(self, *, functions: bool = True, written_to: str | None = None) -> Summary:
        """Without the table of `functions`, it does not make them."""
        parts: list[Part] = []
        if self.samples and self.placed_samples is not None:
            total = plural(self.samples, "instruction" if self.evidence == "exact counts" else "sample")
            share = percent_text(self.placed_samples / self.samples)
            parts.append(f"Placed {self.placed_samples:,} of {total} ({share}) in {self.binary}.")
            for each in self.unplaced[:_MOST_REASONS]:
                parts.append(f"{percent_text(each.samples / self.samples):>9} {each.reason}")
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
