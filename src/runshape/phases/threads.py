"""What each thread did in each slice of a whole program."""

from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Floats
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.info import StreamInfo
from runshape.runs.recording.whole.counts import ProgramCounts

_LEAST_WORKER = 0.02
"""Of the busiest thread's work. One with less only helps, as MPI's do."""


@dataclass(frozen=True)
class Lanes:
    streams: tuple[StreamInfo, ...]
    """Those that worked."""
    work: Floats
    """Instructions, by stream and by group of slices."""
    waiting: Floats
    """Each stream's other instructions."""

    @property
    def imbalance(self) -> float:
        """The busiest thread's work over the mean of the workers': 1 if they share it evenly."""
        totals = self.work.sum(axis=1)
        return float(totals.max() / totals[totals >= _LEAST_WORKER * totals.max()].mean())


def lanes_of(recording: Recording, counts: ProgramCounts, step: int = 1) -> Lanes:
    """A group is `step` slices."""
    worked, lane = np.unique(counts.piece_stream, return_inverse=True)
    group = counts.piece_slice // step
    work = np.zeros((len(worked), group[-1] + 1))
    np.add.at(work, (lane, group), counts.piece_work)
    executed = np.bincount(lane, [piece.part.instructions for piece in counts.pieces])
    return Lanes(
        tuple(recording.info.streams[each] for each in worked.tolist()), work, executed - work.sum(axis=1)
    )
