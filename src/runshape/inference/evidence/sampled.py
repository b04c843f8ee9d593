"""Lays timer samples or branch stacks on the graphs of one binary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text, plural
from runshape.binary.program import Program
from runshape.inference.evidence.paths import Paths, branch_paths, place_paths
from runshape.inference.evidence.placed import (
    Evidence,
    code_at,
    not_what_ran,
    other_builds_warning,
    unplaced_amounts,
)
from runshape.inference.methods.timer import samples_per_instruction
from runshape.runs.binaries import choose_binary
from runshape.runs.code import Module
from runshape.runs.samples.data import Samples

LEAST_SAMPLES = 100
_ADVISED_SAMPLES = 1000
_MOST_MISALIGNED_SHARE = 0.1
_TIME_EVENTS = ("clock", "cycles", "instructions", "inst_retired", "unnamed")


def sampled_evidence(runs: Sequence[Samples], binary: StrPath | None, debug_file: StrPath | None) -> Evidence:
    if sum(run.info.samples for run in runs) < LEAST_SAMPLES:
        for run in runs:
            if not run.info.complete and run.branches is None:
                raise RunshapeError(f"{run.info.warnings[0]}\nToo few samples are left. Sample again.")
    activity: Counter[Module] = Counter()
    for run in runs:
        activity.update({Module(each.path, each.build_id): each.samples for each in run.info.modules})
    elf, ours = choose_binary(activity, binary, [run.info.path for run in runs])
    program, warnings = Program(elf, debug_file), [warning for run in runs for warning in run.info.warnings]
    marked = [(run, np.array([module in ours for module in run.modules])) for run in runs]
    if all(run.branches for run in runs):
        paths = Paths.joined([branch_paths(run, is_ours, elf.code_addresses) for run, is_ours in marked])
        evidence = _from_branch_stacks(program, paths, activity, ours)
    else:
        offsets = np.concatenate([run.offset[is_ours[run.module]] for run, is_ours in marked])
        evidence = _from_timer_samples(program, offsets, activity, ours)
        warnings += (
            f"{run.info.path} samples {run.info.event}, which follows neither time nor instructions. "
            "Sample cycles or cpu-clock for a true profile."
            for run in runs
            if not any(word in run.info.event.lower() for word in _TIME_EVENTS)
        )
        if any(run.branches for run in runs):
            warnings.append(
                "Not every input has branch stacks, so none are used. Give those with them alone."
            )
        if evidence.placed < _ADVISED_SAMPLES:
            warnings.append(
                f"There are only {evidence.placed:,} samples in {elf.path.name}, so the counts are rough. "
                f"Take {_ADVISED_SAMPLES:,} or more: sample for longer, or give several runs."
            )
    warnings += (*evidence.warnings, *other_builds_warning(activity, ours, elf))
    return replace(evidence, warnings=tuple(dict.fromkeys(warnings)))


def _from_timer_samples(
    program: Program, offsets: Integers, activity: Counter[Module], ours: set[Module]
) -> Evidence:
    _require_enough(len(offsets), program, activity)
    offsets, times = np.unique(offsets, return_counts=True)
    addresses = program.elf.code_addresses(offsets)
    code = code_at(program, addresses)
    rows = code.instructions.index.find(addresses)
    samples = np.zeros(len(code.instructions), np.int64)
    samples[rows[rows >= 0]] = times[rows >= 0]

    if any(not module.build_id for module in ours):
        bytes_back = np.arange(1, 15)  # An x86 instruction has at most 15 bytes.
        earlier = code.instructions.index.find(addresses[:, None] - bytes_back)
        is_mid_instruction = ((earlier >= 0) & (code.instructions.size_bytes[earlier] > bytes_back)).any(1)
        if np.mean(is_mid_instruction | (addresses < 0)) > _MOST_MISALIGNED_SHARE:
            raise not_what_ran(program.elf, "the samples do not fall on its instructions")
    _require_enough(int(samples.sum()), program, activity)
    is_unowned = program.symbols.piece_at(addresses) < 0
    unplaced = unplaced_amounts(
        activity,
        ours,
        ("in its stubs, or outside its functions", int(times[is_unowned].sum())),
        ("in code that no known branch leads to", int(times[(rows < 0) & ~is_unowned].sum())),
    )
    return Evidence(
        kind="timer samples",
        program=program,
        code=code,
        weights=samples_per_instruction(code, samples),
        samples=samples,
        total=activity.total(),
        unplaced=unplaced,
    )


def _from_branch_stacks(
    program: Program, paths: Paths, activity: Counter[Module], ours: set[Module]
) -> Evidence:
    _require_enough(int(paths.run_counts.sum()), program, activity)
    code = code_at(program, paths.first)
    placed = place_paths(code, paths)
    possible, ranges = int(paths.run_counts[placed.is_placed].sum()), int(paths.run_counts.sum())
    if possible < ranges / 2 and any(not module.build_id for module in ours):
        raise not_what_ran(program.elf, "most ranges in the branch stacks do not fit its instructions")
    _require_enough(possible, program, activity)
    impossible = (
        f"{plural(ranges - possible, 'range')} in the branch stacks ({percent_text(1 - possible / ranges)}) "
        "cannot have run, being reversed or crossing a jump. They are left out."
    )
    return Evidence(
        kind="branch stacks",
        program=program,
        code=code,
        weights=placed.weights,
        calls=placed.calls,
        total=activity.total(),
        unplaced=unplaced_amounts(activity, ours),
        warnings=(impossible,) if possible < ranges else (),
    )


def _require_enough(count: int, program: Program, activity: Counter[Module]) -> None:
    if count < LEAST_SAMPLES:
        raise RunshapeError(
            f"Too few samples: {count:,} of {activity.total():,} are in the code of {program.elf.path}, "
            f"and a profile needs {LEAST_SAMPLES}. Sample for longer, raise --frequency, or give more runs."
        )
