"""Which source loops each phase of a run spends its instructions in."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.arrays import ranges
from runshape.base.errors import RunshapeError
from runshape.binary.demangling import demangled
from runshape.binary.dwarf import source_lines
from runshape.binary.program import Program
from runshape.loops.attribution import LoopFinder
from runshape.loops.result.listing import Loops
from runshape.phases.naming.symbols import short_name
from runshape.phases.result import Phase, Phases
from runshape.phases.sources.recorded import RecordedSource
from runshape.runs.binaries import choose_binary
from runshape.runs.code import BasicBlocks
from runshape.sampled_phases.result import SampledPhases

PhaseLoops = list[dict[int, float | None]]
"""For each phase, its loops by their place in the list, with their share of it if that is known."""

_LEAST_SHARE = 0.005


def loops_of_phases(
    phases: Phases | SampledPhases, source: RecordedSource | None, loops: Loops, binary: StrPath | None
) -> PhaseLoops:
    """By line where the recorded binaries are at hand with debug information; else by hottest function."""
    finder = LoopFinder(loops.loops)
    by_line: PhaseLoops = [{} for _ in phases.phases]
    located: set[str] = set()
    if source and isinstance(phases, Phases):
        blocks, totals = source.counts.blocks, _block_shares(phases, source)
        for module, program in _programs(blocks, totals, source.name, binary).items():
            inside = _loops_of_blocks(finder, blocks, module, program)
            if inside is None:
                continue
            located.add(blocks.modules[module].name)
            for found, executions in zip(by_line, totals, strict=True):
                for block in executions.keys() & inside.keys():
                    for loop, instructions in inside[block].items():
                        found[loop] = (found.get(loop) or 0) + instructions * executions[block]
    return [
        others | {index: share for index, share in found.items() if (share or 0) >= _LEAST_SHARE}
        for found, others in zip(by_line, _loops_of_functions(phases.phases, finder, located), strict=True)
    ]


def _loops_of_functions(phases: Sequence[Phase], finder: LoopFinder, left_out: Collection[str]) -> PhaseLoops:
    """Those in each phase's hottest functions, but for the modules that are `left_out`."""
    return [
        {
            index: None
            for function in phase.functions
            if function.module not in left_out and function.share >= _LEAST_SHARE
            for index in finder.in_function(short_name(function.name))
        }
        for phase in phases
    ]


def _block_shares(phases: Phases, source: RecordedSource) -> list[dict[int, float]]:
    """Each phase's executions of each block, per instruction of the phase."""
    mix, sizes = source.code_mix(np.array(phases.labels, np.int32)), source.counts.blocks.instructions
    totals = []
    for shares in map(mix.blocks, range(len(mix))):
        ran = np.flatnonzero(shares)
        totals.append(dict(zip(ran.tolist(), (shares[ran] / sizes[ran]).tolist(), strict=True)))
    return totals


def _programs(
    blocks: BasicBlocks, totals: list[dict[int, float]], name: str, binary: StrPath | None
) -> dict[int, Program]:
    """The very builds that ran, of the modules that matter to some phase."""
    shares = np.zeros(len(blocks.modules))
    for executions in totals:
        ran = np.array(list(executions), np.int64)
        weights = np.array(list(executions.values())) * blocks.instructions[ran]
        shares = np.maximum(shares, np.bincount(blocks.module[ran], weights, len(shares)))
    found = {}
    for module in np.flatnonzero(shares >= _LEAST_SHARE).tolist():
        for given in (binary, None) if binary else (None,):
            with suppress(RunshapeError):
                elf, _ = choose_binary(Counter([blocks.modules[module]]), given, [name])
                found[module] = Program(elf)
                break
    return found


def _loops_of_blocks(
    finder: LoopFinder, blocks: BasicBlocks, module: int, program: Program
) -> dict[int, Counter[int]] | None:
    """How many of each block's instructions are in each loop. None without debug information."""
    own = np.flatnonzero(blocks.module == module)
    owners, addresses = _instructions(blocks, own)
    distinct, places = np.unique(addresses, return_inverse=True)
    lines = source_lines(program.debug, distinct)
    around = finder.of_instructions(lines, [short_name(demangled(name)) for name in lines.scope_name])
    inside: dict[int, Counter[int]] = {}
    for block, place in zip(owners.tolist(), places.tolist(), strict=True):
        if around[place]:
            inside.setdefault(block, Counter()).update(around[place])
    return inside if lines.line.any() else None


def _instructions(
    blocks: BasicBlocks, chosen: NDArray[np.intp]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The block and the link-time address of each of these blocks' instructions."""
    owners = np.repeat(chosen, blocks.instructions[chosen])
    rows = ranges(blocks.first_instruction[chosen], blocks.instructions[chosen])
    block_starts = blocks.instruction_offsets[blocks.first_instruction[owners]]
    return owners, blocks.address[owners] + blocks.instruction_offsets[rows] - block_starts
