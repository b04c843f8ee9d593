"""Estimates from bursts how often each run of code ran.

A timer starts the bursts, so each stands for a period of time, and slow code gets more of them. A burst's
counts are therefore multiplied by its period over the time that its branches take untraced, and added to
themselves, since the timer stands still meanwhile.
"""

from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Floats, Integers
from runshape.binary.elf import ElfFile
from runshape.inference.evidence.paths import Paths
from runshape.runs.code import Module
from runshape.runs.samples.bursts import Batch, Bursts

# What tracing adds: to each entry of the log, to the first time that a burst runs any code, and at its start,
# each trap and each system call. They were fitted on an Intel Xeon, for the best overlap of nine programs.
_ENTRY_NS, _DISTINCT_RUN_NS, _START_NS, _TRAP_NS, _SYSTEM_CALL_NS = 1, 80, 4000, 300, 20_000
_RUNS_OF_A_SMALL_LOOP = 32
"""With fewer, logging mostly hides behind what each turn waits for anyway."""

# Where those leave little, their own error would decide. So it is at least this share, or this usual speed.
_LEAST_SHARE, _USUAL_ENTRY_NS = 0.3, 3


def untraced_ns(batch: Batch) -> Floats:
    """Modelled, from the measured time. Page faults are left out, as the timer leaves them out."""
    entry_ns = _ENTRY_NS * np.minimum(batch.distinct / _RUNS_OF_A_SMALL_LOOP, 1)
    tracing_ns = entry_ns * batch.entries + _DISTINCT_RUN_NS * batch.distinct
    pauses_ns = batch.faults_ns + _TRAP_NS * batch.traps + _START_NS + _SYSTEM_CALL_NS * batch.system_calls
    least_ns = np.minimum(_LEAST_SHARE * batch.traced_ns, _USUAL_ENTRY_NS * batch.entries) + 1
    return np.asarray(np.maximum(batch.traced_ns - tracing_ns - pauses_ns, least_ns))


@dataclass(frozen=True)
class WeighedRuns:
    paths: Paths
    """Their counts are estimated executions."""
    half_counts: Integers
    """Of each run, from every other burst."""
    weights: Floats
    """Of the bursts that ran any of the binary's code."""


def weighed_runs(bursts: Bursts, ours: set[Module], elf: ElfFile) -> WeighedRuns:
    runs = bursts.runs()
    is_our_module = np.array([module in ours for module in runs.modules])
    is_ours = is_our_module[runs.module]
    first, last = (elf.code_addresses(np.where(is_ours, each, -1)) for each in (runs.first, runs.last))

    executions = np.zeros(2 * len(is_ours))  # of each run, from even bursts and from odd ones
    weights, taken = [], 0
    for batch in bursts.batches():
        weight = 1 + batch.period_ns / untraced_ns(batch)
        burst = np.repeat(np.arange(len(weight)), batch.distinct)
        np.add.at(executions, 2 * batch.run + (taken + burst) % 2, batch.times * weight[burst])
        weights.append(weight[np.bincount(burst, is_ours[batch.run]) > 0])
        taken += len(weight)
    even, odd = np.ceil(executions.reshape(-1, 2)[is_ours]).astype(np.int64).T
    first, last, counts = first[is_ours], last[is_ours], even + odd
    stays = is_our_module[runs.target_module[is_ours]]
    target = elf.code_addresses(runs.target[is_ours][stays])
    return WeighedRuns(
        Paths(first, last, counts, last[stays], target, counts[stays]), even, np.concatenate(weights)
    )
