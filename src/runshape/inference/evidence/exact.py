"""Lays the exact counts of recordings on the graphs of one binary."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.progress import Progress
from runshape.binary.elf import ElfFile
from runshape.binary.program import Program
from runshape.inference.evidence.paths import Paths, place_paths, recorded_paths
from runshape.inference.evidence.placed import (
    Evidence,
    code_at,
    not_what_ran,
    other_builds_warning,
    unplaced_amounts,
)
from runshape.runs.binaries import choose_binary
from runshape.runs.code import ExactCounts, Module
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.folder import Recording


def exact_evidence(
    recordings: Sequence[Recording], binary: StrPath | None, debug_file: StrPath | None, progress: Progress
) -> Evidence:
    totals = recorded_totals(recordings, progress)
    activity: Counter[Module] = Counter()
    for each in totals:
        executed = each.block_counts * each.blocks.instructions
        for number, module in enumerate(each.blocks.modules):
            activity[module] += int(executed[each.blocks.module == number].sum())
    elf, ours = choose_binary(activity, binary, [recording.info.path for recording in recordings])
    program, paths = Program(elf, debug_file), exact_paths(totals, ours, elf)
    code = code_at(program, paths.first)
    placed = place_paths(code, paths)
    rest = sum(activity[module] for module in ours) - int(placed.weights.block @ code.block_instructions)
    unplaced = unplaced_amounts(activity, ours, ("in its stubs, or outside its functions", max(rest, 0)))
    warnings = [warning for each in recordings for warning in each.info.warnings]
    return Evidence(
        kind="exact counts",
        program=program,
        code=code,
        weights=placed.weights,
        calls=placed.calls,
        total=activity.total(),
        unplaced=unplaced,
        warnings=(*warnings, *other_builds_warning(activity, ours, elf)),
    )


def recorded_totals(recordings: Iterable[Recording], progress: Progress) -> list[ExactCounts]:
    streams = (stream for recording in recordings for stream in recording.streams)
    return [StreamCounts(stream).totals(progress) for stream in streams if stream.info.instructions]


def exact_paths(totals: list[ExactCounts], ours: set[Module], elf: ElfFile) -> Paths:
    loads = [(each, n) for each in totals for n, module in enumerate(each.blocks.modules) if module in ours]
    for each, number in loads:
        blocks = each.blocks
        if blocks.modules[number].build_id:
            continue  # It has been matched by that. Others are matched by their bytes.
        starts = blocks.instruction_offsets[blocks.first_instruction]
        for block in np.flatnonzero(blocks.module == number).tolist():
            start, size = int(starts[block]), int(blocks.size_bytes[block])
            if elf.read(int(blocks.address[block]), size) != blocks.code[start : start + size]:
                raise not_what_ran(elf, "the recording holds other instructions")
    return Paths.joined([recorded_paths(each, number) for each, number in loads])
