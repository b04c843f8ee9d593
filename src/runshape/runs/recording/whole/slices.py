"""Gathers the pieces that threads wrote into slices of their process. native/recording/slices.h cuts them."""

from collections import defaultdict
from typing import NamedTuple

from runshape.base.errors import RunshapeError
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.process import Part, Piece, ProcessFile


class Slice(NamedTuple):
    marker: tuple[int, int]
    """Where it begins: a module's id, and an address."""
    pieces: list[Piece]


def why_no_slices(recording: Recording) -> str | None:
    start = recording.manifest.start
    threaded = [
        each for each in recording.processes if sum(bool(t.intervals) for t in each.threads.values()) > 1
    ]
    if threaded and (start.skip_instructions or start.length_instructions):
        return "--skip and --length count in each thread by itself. Record without them."
    if any(not each.pieces for each in threaded):
        return "an older Runshape recorded it. Record it again."
    return None


def require_slices(recording: Recording) -> None:
    recording.stream()
    if reason := why_no_slices(recording):
        raise RunshapeError(f"{recording.folder} has no slices of the whole program: {reason}")


def slices_of(process: ProcessFile) -> list[Slice]:
    """Until a process has a second thread, each interval is a slice. A killed one lacks its last pieces."""
    if not (
        first := next((number for number, each in sorted(process.threads.items()) if each.intervals), None)
    ):
        return []
    intervals = process.threads[first].intervals
    alone = min((each.interval for each in process.pieces if each.thread == first), default=len(intervals))
    slices = [
        Slice(_marker(part), [Piece(first, 0, index, 0, part)])
        for index, part in enumerate(intervals[:alone])
    ]
    by_number = defaultdict(list)
    for piece in process.pieces:
        if piece.thread in process.threads and piece.interval < len(process.threads[piece.thread].intervals):
            by_number[piece.slice].append(piece)
    opening = _marker(intervals[min(alone, len(intervals) - 1)])
    return slices + [
        Slice(process.slice_markers.get(n, opening), each) for n, each in sorted(by_number.items())
    ]


def _marker(part: Part) -> tuple[int, int]:
    return part.marker_module, part.marker_address
