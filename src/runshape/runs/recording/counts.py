"""Reads one stream's counts, a batch of intervals at a time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from runshape.base.arrays import Integers, offsets_of, sums_by
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.vectors import VectorBatch
from runshape.runs.code import EdgeKind, ExactCounts
from runshape.runs.recording.blocks import split_blocks
from runshape.runs.recording.definitions import Places, look_up, read_definitions
from runshape.runs.recording.folder import Stream
from runshape.runs.recording.process import Part, ProcessFile
from runshape.runs.recording.varints import decode_numbers, undo_deltas

_BATCH_BYTES = 1 << 20


class StreamCounts:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        with reading(stream.process):
            definitions, self._places = read_definitions(stream.process)
        self.blocks, self.exits = split_blocks(definitions)

    def exit_batches(
        self, progress: Progress = no_progress, parts: Sequence[Part] | None = None
    ) -> Iterator[VectorBatch]:
        """How often each interval, or each of `parts`, took each exit."""
        parts = self.stream.thread.intervals if parts is None else parts
        return read_parts(self.stream.process, self.exits.instructions, self._places, parts, progress)

    def totals(self, progress: Progress = no_progress) -> ExactCounts:
        """Block and edge counts over all of the stream's intervals."""
        exits, blocks = self.exits, self.blocks
        taken = np.zeros(len(exits), np.int64)
        for batch in self.exit_batches(progress):
            np.add.at(taken, batch.columns, batch.values.astype(np.int64))
        steps = np.repeat(taken, np.diff(exits.path_offsets))
        block_counts = sums_by(exits.path_blocks, steps, len(blocks))

        # Within a superblock each block falls into the next. Edges are rows of source, kind, module, address.
        source = exits.last_block
        falls = block_counts - sums_by(source[source >= 0], taken[source >= 0], len(blocks))
        ends = blocks.address + blocks.size_bytes
        inner = (np.arange(len(blocks)), np.full(len(blocks), EdgeKind.FALL), blocks.module, ends)
        is_edge = (source >= 0) | (exits.kind >= EdgeKind.ARRIVE)
        kind = np.where(exits.kind == EdgeKind.REPEAT, EdgeKind.FALL, exits.kind)
        outer = (source, kind, exits.target_module, exits.target_address)
        edges = np.concatenate((np.column_stack(inner), np.column_stack(outer)[is_edge]))
        counts = np.concatenate((falls, taken[is_edge]))
        distinct, places = np.unique(edges[counts > 0], axis=0, return_inverse=True)
        edge_counts = sums_by(places.ravel(), counts[counts > 0], len(distinct))
        source, kind, module, address = distinct.T
        return ExactCounts(blocks, block_counts, source, kind, module, address, edge_counts)


def read_parts(
    process: ProcessFile,
    instructions: Integers,
    places: Places,
    parts: Sequence[Part],
    progress: Progress = no_progress,
) -> Iterator[VectorBatch]:
    """How often each took each exit. `places` are by an exit's id, and `instructions` by its place."""
    with reading(process), process.path.open("rb") as file:
        batch: list[Part] = []
        size_bytes = 0
        for done, part in enumerate(parts, 1):
            batch.append(part)
            size_bytes += part.size_bytes
            if size_bytes >= _BATCH_BYTES or done == len(parts):
                data = b"".join(os.pread(file.fileno(), each.size_bytes, each.offset) for each in batch)
                yield _decode(batch, data, instructions, places)
                progress("Reading intervals", done, len(parts))
                batch, size_bytes = [], 0


def _decode(parts: list[Part], data: bytes, exit_instructions: Integers, places: Places) -> VectorBatch:
    numbers = decode_numbers(data)
    sizes = np.array([min(part.exits, len(data)) for part in parts], np.int64)
    if 2 * sizes.sum() != len(numbers):
        raise ValueError("an interval has the wrong size")
    offsets, counts = offsets_of(sizes), numbers[1::2]
    columns = look_up(places, undo_deltas(numbers[::2], offsets))

    # The recorder counts an interval's length apart from its exits, so each checks the other.
    instructions = np.array([part.instructions for part in parts], np.int64)
    running = offsets_of(counts * exit_instructions[columns])
    if np.any(np.diff(running[offsets]) != instructions) or np.any(counts < 0):
        raise ValueError("an interval's counts do not add up to its length")
    return VectorBatch(
        offsets, columns.astype(np.int32), counts.astype(np.float64), instructions, len(exit_instructions)
    )


@contextmanager
def reading(process: ProcessFile) -> Iterator[None]:
    """Names its file in an OSError, or in a ValueError about its content."""
    path = process.path
    try:
        yield
    except OSError as error:
        raise RunshapeError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise RunshapeError(f"{path} is damaged: {error}. Copy it again, or record again.") from error
