"""The counts of each slice of a whole program, without its waiting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np

from runshape.base.arrays import Flags, Floats, Integers, offsets_of, sums_by
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.vectors import VectorBatch
from runshape.runs.code import EdgeKind, GlobalMarker
from runshape.runs.recording.blocks import split_blocks
from runshape.runs.recording.counts import read_parts, reading
from runshape.runs.recording.definitions import Definitions, Places, joined_definitions, read_definitions
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.process import Part, ProcessFile
from runshape.runs.recording.whole.slices import Slice, require_slices, slices_of

_PIECES_AT_A_TIME = 256
_OPENMP = re.compile(r"lib[gi]?omp|GOMP_|__kmp")
_MOSTLY_ALONE = 0.9


class ProgramCounts:
    """The slices of one process follow those of another. All share one set of blocks.

    Every `factor` recorded slices are joined, and one without work joins the one before.
    """

    def __init__(self, recording: Recording, factor: int, progress: Progress = no_progress) -> None:
        require_slices(recording)
        self.processes = recording.processes
        definitions, self._places = joined_definitions(map(_definitions, self.processes))
        self.blocks, self.exits = split_blocks(definitions)
        self.slices: list[Slice] = []
        owners, work = [], []
        for number, process in enumerate(self.processes):
            progress("Reading processes", number, len(self.processes))
            own = slices_of(process)
            work_by_slice = self._work(number, own)
            firsts = [n for n, each in enumerate(work_by_slice) if each.any()][::factor]
            for first, end in zip([0, *firsts[1:]], [*firsts[1:], len(own)], strict=True) if firsts else ():
                self.slices.append(
                    Slice(own[first].marker, [p for each in own[first:end] for p in each.pieces])
                )
                work += work_by_slice[first:end]
                owners.append(number)
        if not work:
            raise RunshapeError(
                f"{recording.folder} holds only waiting, and no work. Record more of the run."
            )
        self.process_of_slice = np.array(owners)

        self.pieces = [piece for each in self.slices for piece in each.pieces]
        self.piece_offsets = offsets_of(np.array([len(each.pieces) for each in self.slices]))
        self.piece_slice = np.repeat(np.arange(len(self.slices)), np.diff(self.piece_offsets))
        self.piece_work: Integers = np.concatenate(work)
        streams = {(each.process.id, each.info.thread): each.info.index for each in recording.streams}
        owned = zip(self.process_of_slice[self.piece_slice].tolist(), self.pieces, strict=True)
        self.piece_stream = np.array([streams[self.processes[n].id, piece.thread] for n, piece in owned])
        self.lengths = sums_by(self.piece_slice, self.piece_work, len(self.slices))

    def exit_batches(self, progress: Progress = no_progress) -> Iterator[VectorBatch]:
        """How often each slice took each exit that is work. A column may be repeated."""
        for first, batch in self._batches(range(len(self.slices))):
            works = ~self.exits.waits[batch.columns]
            offsets = offsets_of(works.astype(np.int64))[batch.offsets]
            lengths = self.lengths[first : first + len(batch)]
            yield VectorBatch(offsets, batch.columns[works], batch.values[works], lengths, batch.width)
            progress("Reading slices", first + len(batch), len(self.slices))

    def has_free_threads(self) -> bool:
        """Whether threads share much of the work, with no OpenMP to keep them in step."""
        if any(
            _OPENMP.match(name) for each in self.blocks.functions for name in (each.symbol, each.module.name)
        ):
            return False
        _, pair = np.unique(self.piece_slice << 32 | self.piece_stream, return_inverse=True)
        busiest = np.zeros(len(self.slices))
        np.maximum.at(busiest, self.piece_slice, np.bincount(pair, self.piece_work)[pair])
        return bool(busiest.sum() < _MOSTLY_ALONE * self.lengths.sum())

    def slices_in(self, process: int) -> range:
        return range(*np.searchsorted(self.process_of_slice, [process, process + 1]).tolist())

    def edges_of(self, slices: Sequence[int]) -> list[tuple[GlobalMarker, GlobalMarker | None]]:
        """Where each begins and ends. The last of a process ends at its call to exit, if it made one."""
        found = {}
        for process in np.unique(self.process_of_slice[list(slices)]).tolist():
            own, modules = self.slices_in(process), self.processes[process].modules
            wanted = sorted({each + side for each in slices if each in own for side in (0, 1)} - {own.stop})
            sites = [(modules[self.slices[n].marker[0]].path, self.slices[n].marker[1]) for n in wanted]
            last = self._last_site(own) if own[-1] in slices else None
            before = self.executions(process, [*sites, last] if last else sites)
            for column, (each, site) in enumerate(zip(wanted, sites, strict=True)):
                found[process, each] = GlobalMarker(*site, int(before[each - own.start, column]) + 1)
            if last:
                found[process, own.stop] = GlobalMarker(*last, int(before[-1, -1]))
        owners = self.process_of_slice[list(slices)].tolist()
        return [(found[n, each], found.get((n, each + 1))) for n, each in zip(owners, slices, strict=True)]

    def executions(self, process: int, sites: Sequence[tuple[str, int]]) -> Floats:
        """By all its threads, of each module's address: before each of its slices, and after the last."""
        from scipy.sparse import csr_array

        blocks, exits = self.blocks, self.exits
        paths = np.array([each.path for each in blocks.modules])[blocks.module]
        is_site = csr_array(np.column_stack([(blocks.address == at) & (paths == path) for path, at in sites]))
        ones = np.ones(len(exits.path_blocks))
        passes = csr_array((ones, exits.path_blocks, exits.path_offsets), (len(exits), len(blocks))) @ is_site

        def counted(batch: VectorBatch) -> Floats:
            taken = csr_array((batch.values, batch.columns, batch.offsets), (len(batch), len(exits)))
            return np.asarray((taken @ passes).toarray())

        skipped = [each.skipped for each in self.processes[process].threads.values() if each.skipped]
        first = sum(
            (counted(each).sum(axis=0) for each in self._read(process, skipped)), np.zeros(len(sites))
        )
        rows = [counted(batch) for _, batch in self._batches(self.slices_in(process))]
        return np.vstack([first, *rows]).cumsum(axis=0)

    def _last_site(self, slices: range) -> tuple[str, int] | None:
        """A system call that is work, and from which the thread never came back."""
        exits, blocks = self.exits, self.blocks
        ((_, batch),) = self._batches(slices[-1:])
        taken = np.unique(batch.columns)
        target = (exits.target_module << 48 | exits.target_address)[taken]
        kind, sources = exits.kind[taken], exits.last_block[taken]
        is_last = (kind == EdgeKind.SYSCALL) & np.isin(target, target[kind == EdgeKind.DEPART])
        is_last &= ~exits.waits[taken] & ~np.isin(target, blocks.module << 48 | blocks.address)
        if not is_last.any():
            return None
        block = sources[is_last].max()  # Blocks are numbered as they first ran.
        return blocks.modules[blocks.module[block]].path, int(blocks.address[block])

    def _read(self, process: int, parts: Sequence[Part]) -> Iterator[VectorBatch]:
        return read_parts(self.processes[process], self.exits.instructions, self._places[process], parts)

    def _work(self, process: int, slices: list[Slice]) -> list[Integers]:
        """Of each piece of each slice."""
        parts = [piece.part for each in slices for piece in each.pieces]
        work = np.array([part.instructions for part in parts], np.int64)
        if self.processes[process].waiting_tables and parts:
            batches = self._read(process, parts)
            work -= np.concatenate(
                [waited(batch, self.exits.instructions, self.exits.waits) for batch in batches]
            )
        return np.split(work, list(accumulate(len(each.pieces) for each in slices)))[:-1]

    def _batches(self, slices: range) -> Iterator[tuple[int, VectorBatch]]:
        """With waiting. Each comes with its first slice."""
        group = self.piece_offsets[slices.start : slices.stop] // _PIECES_AT_A_TIME
        owner = self.process_of_slice[slices.start : slices.stop]
        firsts = (
            slices.start + np.flatnonzero(np.diff(group, prepend=-1) | np.diff(owner, prepend=-1))
        ).tolist()
        for first, end in zip(firsts, [*firsts[1:], slices.stop], strict=True):
            bounds = self.piece_offsets[first : end + 1]
            parts = [piece.part for piece in self.pieces[bounds[0] : bounds[-1]]]
            read = list(self._read(int(self.process_of_slice[first]), parts))
            offsets = offsets_of(np.fromiter(chain(*(np.diff(each.offsets) for each in read)), np.int64))
            joined = replace(
                read[0],
                offsets=offsets[bounds - bounds[0]],
                columns=np.concatenate([each.columns for each in read]),
                values=np.concatenate([each.values for each in read]),
                instructions=self.lengths[first:end],
            )
            yield first, joined


def waited(batch: VectorBatch, instructions: Integers, waits: Flags) -> Integers:
    """The instructions that each row spent waiting. The last two are of each exit."""
    spent = batch.values.astype(np.int64) * (instructions * waits)[batch.columns]
    return np.diff(offsets_of(spent)[batch.offsets])


def _definitions(process: ProcessFile) -> tuple[Definitions, Places]:
    with reading(process):
        return read_definitions(process)
