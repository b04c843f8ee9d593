"""Records programs for tests, and reads their counts back as plain dictionaries."""

import subprocess
from collections import Counter

import numpy as np

import runshape
from runshape.base.progress import no_progress
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.structures.parts import Part
from runshape.runs.code import EdgeKind
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.folder import Recording


def record(folder, *command, name="recording", **settings):
    settings = {"detail": "code", "stdout": subprocess.DEVNULL, **settings}
    runshape.record(command, folder / name, **settings)
    return Recording(folder / name)


def totals(recording, stream=None):
    return StreamCounts(recording.stream(stream)).totals()


def block_counts(counts, module=None):
    """Executions by link-time address."""
    blocks, found = counts.blocks, Counter()
    for block, count in enumerate(counts.block_counts.tolist()):
        if count and module in (None, blocks.modules[blocks.module[block]].name):
            found[int(blocks.address[block])] += count
    return found


def function_instructions(counts):
    blocks, found = counts.blocks, Counter()
    for block, count in enumerate(counts.block_counts.tolist()):
        found[blocks.functions[blocks.function[block]].name] += count * int(blocks.instructions[block])
    return +found


def edges(counts):
    """(source block, kind, target module, target address, count)."""
    columns = counts.edge_source, counts.edge_kind, counts.edge_target_module, counts.edge_target_address
    return zip(*(column.tolist() for column in (*columns, counts.edge_counts)), strict=True)


def assert_flow_is_conserved(recording):
    for stream in recording.streams:
        counts = StreamCounts(stream).totals()
        blocks = counts.blocks
        entering, leaving, executed = Counter(), Counter(), Counter()
        for source, kind, module, address, count in edges(counts):
            entering[module, address] += -count if kind == EdgeKind.DEPART else count
            leaving[source] += count
        for block, count in enumerate(counts.block_counts.tolist()):
            assert leaving[block] == count
            executed[int(blocks.module[block]), int(blocks.address[block])] += count
        assert entering == executed
        assert counts.block_counts @ blocks.instructions == stream.info.instructions


def source_of(recording, stream=None, interval=None):
    return RecordedSource(recording, stream, interval, no_progress)


def vector_of(source, structure):
    """A structure's vector over the whole run, by the names of its dimensions or else their numbers."""
    vectors, found = Part(structure).read(source), Counter()
    names = vectors.names
    for batch in vectors.batches:
        for column, value in zip(batch.columns.tolist(), batch.values.tolist(), strict=True):
            found[names[column] if names else column] += value
    return found


def all_rows(source, structure):
    batches = list(Part(structure).read(source).batches)
    width = max(batch.width for batch in batches)
    return np.concatenate([batch.dense(width) for batch in batches])
