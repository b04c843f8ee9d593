"""Bursts of traced branches, as native/translator/bursts/file.c adds them to a file of samples."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.base.errors import RunshapeError
from runshape.io.chunks import Fields
from runshape.runs.code import Module
from runshape.runs.recording.varints import decode_numbers
from runshape.runs.samples.address_spaces import AddressSpaces

BURST_TAGS = (b"OWNM", b"RUNS", b"BRST")
_RUN_FIELDS, _BURST_FIELDS = 5, 10


class Runs(NamedTuple):
    """Stretches of straight code. Places are offsets in the files of `modules`, whose first is no file."""

    modules: tuple[Module, ...]
    module: Integers
    first: Integers
    last: Integers
    target_module: Integers
    """Of the branch that ends it; 0 if it ends in none."""
    target: Integers


class Batch(NamedTuple):
    """Some bursts, with a value for each. `run` and `times` list each one's `distinct` runs, in order."""

    period_ns: Integers
    """The time for which it stands."""
    traced_ns: Integers
    faults_ns: Integers
    """Of that, an estimate of what went to page faults."""
    traps: Integers
    system_calls: Integers
    entries: Integers
    """In its log."""
    distinct: Integers
    run: Integers
    times: Integers


@dataclass
class BurstChunks:
    """Gathers them while a file is read."""

    own_memory: list[Integers] = field(default_factory=list)
    runs: list[Integers] = field(default_factory=list)
    batches: list[bytes] = field(default_factory=list)
    count: int = 0

    def add(self, tag: bytes, payload: bytes) -> None:
        """Raises ValueError if it is malformed."""
        if tag == b"OWNM":
            self.own_memory += list(decode_numbers(payload).reshape(-1, 3))
        elif tag == b"RUNS":
            self.runs.append(decode_numbers(payload).reshape(-1, _RUN_FIELDS))
        else:
            self.count += Fields(payload).number()
            self.batches.append(payload)

    def are_tracers(self, pid: Integers, address: Integers) -> Flags:
        """Which timer samples fell in the tracer, or in its copy of the code."""
        found = np.zeros(len(pid), bool)
        order = np.argsort(pid)
        in_order = pid[order]
        for process, start, size_bytes in self.own_memory:
            rows = order[slice(*in_order.searchsorted([process, process + 1]))]
            found[rows] |= (address[rows] >= start) & (address[rows] - start < size_bytes)
        return found


@dataclass(frozen=True)
class Bursts:
    """They are decoded on demand, since only inference needs them."""

    name: str
    chunks: BurstChunks
    spaces: AddressSpaces

    def runs(self) -> Runs:
        pid, time_ns, first, length, target = np.concatenate(self.chunks.runs).T
        here = self.spaces.locate(pid, time_ns, first)
        # An indirect branch may lead to a library that was loaded since. No run of a profile ends there.
        there = self.spaces.locate(pid, time_ns, target)
        return Runs(
            self.spaces.modules,
            here.module.clip(0),
            here.offset,
            here.offset + length,
            there.module.clip(0),
            there.offset,
        )

    def batches(self) -> Iterator[Batch]:
        run_count = sum(map(len, self.chunks.runs))
        for payload in self.chunks.batches:
            try:
                yield _batch(decode_numbers(payload), run_count)
            except ValueError as error:
                raise RunshapeError(f"The bursts in {self.name} are malformed. Sample again.") from error


def _batch(numbers: Integers, run_count: int) -> Batch:
    end = 1 + int(numbers[0]) * _BURST_FIELDS
    _pid, _thread, _time_ns, *facts = numbers[1:end].reshape(int(numbers[0]), _BURST_FIELDS).T
    batch = Batch(*facts, *numbers[end:].reshape(-1, 2).T)
    if numbers.min() < 0 or not (batch.distinct * batch.period_ns).all():
        raise ValueError("a burst is empty")
    if batch.distinct.sum() != len(batch.run) or (batch.run >= run_count).any():
        raise ValueError("the counts do not fit the bursts")
    return batch
