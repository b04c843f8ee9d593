"""Which code each of some groups of intervals ran, and who called it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Flags, Floats, Integers
from runshape.base.vectors import VectorBatch
from runshape.phases.result import FunctionShare
from runshape.runs.calls import Calls

_FUNCTIONS_KEPT = 5
_LEAST_SHARE = 1e-4
_HOT_SITE_SHARE = 1e-3
_MAINS = ("main", "MAIN__", "_QQmain", "main.main")


@dataclass(frozen=True)
class CodeMap:
    """What an input knows of its vectors' columns, which are blocks."""

    functions: Sequence[tuple[str, str]]
    """Each one's name and module."""
    function_of: Integers
    calls: Calls = field(default_factory=lambda: Calls(np.zeros(0, np.int64), np.zeros(0, np.int64)))
    site_instructions: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    """Of the block of each of `calls`."""
    places_of: Callable[[Sequence[int]], list[str]] = lambda blocks: [""] * len(blocks)
    """Where some blocks are within their functions, in words."""

    @cached_property
    def are_mains(self) -> Flags:
        return np.array([name in _MAINS for name, _ in self.functions], np.bool_)


@dataclass(frozen=True)
class CodeMix:
    code: CodeMap
    totals: Any
    """Sparse: the instructions of each group (row) in each block."""

    @classmethod
    def of(cls, batches: Iterable[VectorBatch], labels: NDArray[np.int32], code: CodeMap) -> "CodeMix":
        return cls(code, sums_by_label(batches, labels, len(code.function_of)))

    def __len__(self) -> int:
        return int(self.totals.shape[0])

    def joined(self, labels: NDArray[np.integer]) -> "CodeMix":
        """The mix of larger groups. `labels` gives the one that each of these is in."""
        return CodeMix(self.code, _membership(labels, int(labels.max()) + 1) @ self.totals)

    def blocks(self, group: int) -> Floats:
        """Each block's share of the group."""
        own = slice(*self.totals.indptr[group : group + 2])
        row = np.bincount(self.totals.indices[own], self.totals.data[own], len(self.code.function_of))
        return np.asarray(row / (row.sum() or 1))

    def functions(self, group: int) -> Floats:
        return self.by_function(self.blocks(group))

    def by_function(self, blocks: Floats) -> Floats:
        return np.asarray(np.bincount(self.code.function_of, blocks, len(self.code.functions)), np.float64)

    def hottest(self, group: int) -> tuple[FunctionShare, ...]:
        shares = self.functions(group)
        kept = np.argsort(-shares, kind="stable")[:_FUNCTIONS_KEPT]
        named = ((self.code.functions[int(each)], float(shares[each])) for each in kept)
        return tuple(
            FunctionShare(name, module, share) for (name, module), share in named if share > _LEAST_SHARE
        )

    @cached_property
    def links(self) -> tuple[Integers, Integers, Integers]:
        """Each pair of a calling and a called function, and the pair that each call belongs to.

        Stages may be inlined into `main`, so each hot place there that calls makes a pair of its own.
        """
        calls, whole = self.code.calls, np.asarray(self.totals.sum(axis=0))
        caller = self.code.function_of[calls.site]
        is_apart = self.code.are_mains[caller] & (whole[calls.site] >= _HOT_SITE_SHARE * whole.sum())
        keys = np.column_stack((caller, calls.callee, np.where(is_apart, calls.site, -1)))
        pairs, of_call = np.unique(keys, axis=0, return_inverse=True)
        return pairs[:, 0], pairs[:, 1], of_call.ravel()

    def caller_shares(self, blocks: Floats) -> Floats:
        """For each of `links`, its share of the calls of its callee. A pointer's targets all count alike."""
        _, callee, of_call = self.links
        runs = blocks[self.code.calls.site] / self.code.site_instructions
        counts = np.bincount(of_call, runs, len(callee))
        totals = np.bincount(callee, counts, len(self.code.functions))[callee]
        return np.asarray(counts / np.where(totals > 0, totals, 1), np.float64)

    def main_links(self, blocks: Floats) -> Integers:
        """Of each function: the one of `links` by which it was called most, or -1."""
        shares = self.caller_shares(blocks)
        rising = np.flatnonzero(shares)[np.argsort(shares[shares > 0], kind="stable")]
        found = np.full(len(self.code.functions), -1)
        found[self.links[1][rising]] = rising
        return found

    def main_callers(self, blocks: Floats) -> Integers:
        """Of each function: the one that called it most, or -1."""
        return np.append(self.links[0], -1)[self.main_links(blocks)]


def sums_by_label(batches: Iterable[VectorBatch], labels: NDArray[np.int32], width: int) -> Any:
    """A sparse row for each label."""
    from scipy.sparse import csr_array

    groups, done = int(labels.max()) + 1, 0
    totals = csr_array((groups, width))
    for batch in batches:
        rows = csr_array((batch.values, batch.columns, batch.offsets), (len(batch), width))
        totals += _membership(labels[done : done + len(batch)], groups) @ rows
        done += len(batch)
    return totals


def _membership(labels: NDArray[np.integer], groups: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), (groups, len(labels)))
