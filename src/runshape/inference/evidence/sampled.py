"""Lays timer samples or branch stacks on the graphs of one binary."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Flags, Integers, sums_by
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text, plural
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import Kind, MachineCode
from runshape.binary.program import Program
from runshape.inference.evidence.bursts import burst_evidence
from runshape.inference.evidence.paths import Paths, branch_paths, place_paths
from runshape.inference.evidence.placed import Evidence, code_at, not_what_ran, other_builds_warning
from runshape.inference.evidence.tally import LEAST_SAMPLES, Missed, Tally
from runshape.inference.methods.timer import samples_per_instruction
from runshape.runs.samples.data import Samples
from runshape.runs.samples.mappings import NoFile
from runshape.runs.samples.perf_events import suits_profiles

ADVISED_SAMPLES = 1000
_MOST_MISALIGNED_SHARE = 0.1
_MOST_MISALIGNED_SHARE_WITH_ID = 0.3
"""perf reads build ids when it ends, and so gives a file that was replaced meanwhile the new one's."""
_FILTERS = ((Kind.CALL, Kind.INDIRECT_CALL), (Kind.RETURN,))
_NO_HISTORY = "branch stacks give too few runs of code, as stacks of calls (`--call-graph lbr`) do"


def sampled_evidence(runs: Sequence[Samples], binary: StrPath | None, debug_file: StrPath | None) -> Evidence:
    tally = Tally(runs, binary)
    program, warnings = Program(tally.elf, debug_file), [each for run in runs for each in run.info.warnings]
    marked = [(run, np.array([module in tally.ours for module in run.modules])) for run in runs]
    evidence = None
    if all(run.bursts for run in runs):
        evidence = burst_evidence(program, runs, tally)
        if not evidence:
            warnings.append(
                f"Too few bursts ran {tally.elf.path.name}, so only the timer samples are used. "
                "Sample with --burst-frequency 1000: a large program gets few by default."
            )
    elif any(run.bursts for run in runs):
        warnings.append("Not every input has bursts, so none are used. Give those with them alone.")
    elif all(run.branches for run in runs):
        paths = Paths.joined(
            [branch_paths(run, is_ours, tally.elf.code_addresses) for run, is_ours in marked]
        )
        if not (evidence := _from_branch_stacks(program, paths, tally)):
            warnings.append(f"The {_NO_HISTORY}. Only the samples' own addresses are used.")
    elif any(run.branches for run in runs):
        warnings.append("Not every input has branch stacks, so none are used. Give those with them alone.")
    if not evidence:
        for run in runs:
            if run.branches and not run.branches.has_addresses:
                raise RunshapeError(
                    f"{run.info.path} has no addresses, and the {_NO_HISTORY}. "
                    "Print it with `perf script -F +ip`."
                )
            if not suits_profiles(run.info.event):
                warnings.append(
                    f"{run.info.path} samples {run.info.event}, which follows neither time nor instructions. "
                    "Sample cycles or cpu-clock for a true profile."
                )
        offsets = np.concatenate([run.offset[is_ours[run.module]] for run, is_ours in marked])
        is_moved = np.concatenate([run.is_moved[is_ours[run.module]] for run, is_ours in marked])
        evidence = _from_timer_samples(program, offsets, is_moved, tally)
        if evidence.placed < ADVISED_SAMPLES:
            warnings.append(
                f"There are only {evidence.placed:,} samples in {tally.elf.path.name}, so the counts "
                f"are rough. Take {ADVISED_SAMPLES:,} or more: sample for longer, or give several runs."
            )
    warnings += (*evidence.warnings, *other_builds_warning(tally.activity, tally.ours, tally.elf))
    return replace(evidence, warnings=tuple(dict.fromkeys(warnings)))


def _from_timer_samples(
    program: Program, offsets: Integers, is_moved: Flags, tally: Tally, *missed: Missed
) -> Evidence:
    tally.require_enough(len(offsets), *missed)
    distinct, places, times = np.unique(offsets, return_inverse=True, return_counts=True)
    addresses = program.elf.code_addresses(distinct)
    code = code_at(program, addresses)
    rows = code.instructions.index.find(addresses)
    is_misaligned = _is_misaligned(code, addresses, rows)
    if is_moved.any() and is_misaligned[np.unique(places[is_moved])].mean() > _MOST_MISALIGNED_SHARE:
        other_code = Missed(NoFile.GENERATED.where, int(is_moved.sum()), _other_code_fix(program.elf))
        evidence = _from_timer_samples(program, offsets[~is_moved], is_moved[~is_moved], tally, other_code)
        return replace(evidence, warnings=(f"Samples in other memory are left out. {other_code.fix}",))
    is_identified = all(module.build_id for module in tally.ours)
    if is_misaligned.mean() > (_MOST_MISALIGNED_SHARE_WITH_ID if is_identified else _MOST_MISALIGNED_SHARE):
        raise not_what_ran(program.elf, "the samples do not fall on its instructions")

    samples = sums_by(rows[rows >= 0], times[rows >= 0], len(code.instructions))
    is_unowned = program.symbols.piece_at(addresses) < 0
    missed += (
        Missed(
            "in its stubs, or outside its functions",
            int(times[is_unowned].sum()),
            "If it is stripped, give the unstripped program with --binary.",
        ),
        Missed(
            "in code that no known branch leads to",
            int(times[(rows < 0) & ~is_unowned].sum()),
            "Such code, as in assembly with computed jumps, gets no counts.",
        ),
    )
    tally.require_enough(int(samples.sum()), *missed)
    return Evidence(
        kind="timer samples",
        program=program,
        code=code,
        weights=samples_per_instruction(code, samples),
        samples=samples,
        total=tally.activity.total(),
        unplaced=tally.unplaced(*missed),
    )


def _other_code_fix(elf: ElfFile) -> str:
    return (
        f"That memory lies where the code of {elf.path.name} belongs, but holds other instructions: "
        "a JIT's, or those of another build, which --binary can name."
    )


def _is_misaligned(code: MachineCode, addresses: Integers, rows: Integers) -> Flags:
    """Whether each lies within an instruction, or outside the file's code. `rows` are their instructions."""
    bytes_back, unmatched = np.arange(1, 15), np.flatnonzero(rows < 0)  # An x86 instruction has at most 15.
    earlier = code.instructions.index.find(addresses[unmatched, None] - bytes_back)
    is_misaligned: Flags = addresses < 0
    is_misaligned[unmatched] |= ((earlier >= 0) & (code.instructions.size_bytes[earlier] > bytes_back)).any(1)
    return is_misaligned


def _from_branch_stacks(program: Program, paths: Paths, tally: Tally) -> Evidence | None:
    """None unless they are a history of all taken branches. Text does not say, but what they hold does."""
    if (ranges := int(paths.run_counts.sum())) < LEAST_SAMPLES:
        return None
    code = code_at(program, paths.first)
    placed = place_paths(code, paths)
    ends = code.instructions.index.find(paths.last)
    endings = code.instructions.kind[ends[ends >= 0]]
    if len(endings) and any(np.isin(endings, kinds).all() for kinds in _FILTERS):
        return None
    possible = int(paths.run_counts[placed.is_placed].sum())
    if possible < ranges / 2 and any(not module.build_id for module in tally.ours):
        raise not_what_ran(program.elf, "most ranges in the branch stacks do not fit its instructions")
    if possible < LEAST_SAMPLES:
        return None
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
        total=tally.activity.total(),
        unplaced=tally.unplaced(),
        warnings=(impossible,) if possible < ranges else (),
    )
