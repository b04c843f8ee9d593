"""Where intervals begin, in terms that hold in another tool: markers, and the iterations of `rep`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.progress import Progress, no_progress
from runshape.runs.code import EdgeKind, Marker
from runshape.runs.recording.counts import StreamCounts

_COMPARING_OPCODES = b"\xa6\xa7\xae\xaf"


@dataclass(frozen=True)
class Boundary:
    marker: Marker | None
    """None at the end of the run."""
    repeats: int
    """How many more instructions precede it for a tool that counts each iteration of `rep`."""


def boundaries_at(
    counts: StreamCounts, intervals: Sequence[int], progress: Progress = no_progress
) -> list[Boundary]:
    """The start of each of these recorded intervals. A number past the last stands for the end."""
    thread, modules = counts.stream.thread, counts.stream.process.modules
    before = [thread.skipped] if thread.skipped else []
    wanted = sorted({min(each, len(thread.intervals)) for each in intervals}, reverse=True)
    places = {number: place for place, number in enumerate(modules)}
    blocks, exits = counts.blocks, counts.exits
    block_keys, steps = blocks.module << 48 | blocks.address, np.diff(exits.path_offsets)
    rep_exits = np.flatnonzero(exits.kind == EdgeKind.REPEAT)
    rep_keys = (exits.target_module << 48 | exits.target_address)[rep_exits]
    # Compares mostly end on a difference, in a pass that is an iteration. The others end on a pass that only
    # finds the count at zero.
    ends = blocks.instruction_offsets[blocks.first_instruction + 1]
    copying = {
        key: np.flatnonzero(block_keys == key)
        for key in np.unique(rep_keys).tolist()
        if any(blocks.code[end - 1] not in _COMPARING_OPCODES for end in ends[block_keys == key])
    }

    def boundary(interval: int, taken: Floats) -> Boundary:
        runs = np.bincount(exits.path_blocks, np.repeat(taken, steps), len(blocks))
        again = taken[rep_exits]
        repeats = again.sum() - sum(
            min(again[rep_keys == key].sum(), runs[own].sum()) for key, own in copying.items()
        )
        if interval == len(thread.intervals):
            return Boundary(None, int(repeats))
        part = thread.intervals[interval]
        at = (blocks.module == places[part.marker_module]) & (blocks.address == part.marker_address)
        path = modules[part.marker_module].path
        marker = Marker(path, part.marker_address, count=int(runs[at].sum()) + 1, offset=part.marker_offset)
        return Boundary(marker, int(repeats))

    found: dict[int, Boundary] = {}
    taken, first = np.zeros(len(exits)), -len(before)
    for batch in counts.exit_batches(progress, [*before, *thread.intervals]):
        done = 0
        while wanted and wanted[-1] <= first + len(batch):
            end = batch.offsets[wanted[-1] - first]
            taken += np.bincount(batch.columns[done:end], batch.values[done:end], len(exits))
            found[wanted[-1]] = boundary(wanted[-1], taken)
            done = end
            wanted.pop()
        if not wanted:
            break
        taken += np.bincount(batch.columns[done:], batch.values[done:], len(exits))
        first += len(batch)
    return [found[min(each, len(thread.intervals))] for each in intervals]
