"""Which binary samples are about, where the others are, and why too few may be left."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text
from runshape.binary.elf import ElfFile
from runshape.inference.evidence.placed import unplaced_amounts
from runshape.inference.result import Unplaced
from runshape.runs.binaries import choose_binary, is_build_of
from runshape.runs.code import Module
from runshape.runs.samples.data import Samples

LEAST_SAMPLES = 100


class Missed(NamedTuple):
    where: str
    samples: int
    fix: str


class Tally:
    def __init__(self, runs: Sequence[Samples], binary: StrPath | None) -> None:
        self.activity: Counter[Module] = Counter()
        self._in_no_file: list[Missed] = []
        for run in runs:
            self.activity.update(
                {Module(each.path, each.build_id): each.samples for each in run.info.modules}
            )
            self._in_no_file += (Missed(each.where, n, each.fix) for each, n in run.in_no_file.items())
        self._in_files = Counter({module: count for module, count in self.activity.items() if module.path})
        if self.activity.total() < LEAST_SAMPLES:
            for run in runs:
                if not run.info.complete and run.branches is None:
                    raise RunshapeError(f"{run.info.warnings[0]}\nToo few samples are left. Sample again.")

        self.ours: set[Module] = set()
        """The loads of `elf`."""
        given = ElfFile(binary) if binary else None
        self._subject = str(given.path) if given else "any program or library"
        was_loaded = given and any(is_build_of(module, given) for run in runs for module in run.loaded)
        if given and was_loaded and not any(is_build_of(module, given) for module in self._in_files):
            self.require_enough(0)
        # If nearly all samples are in no file, the one that has a stray sample must not get the blame.
        has_stacks = any(run.branches for run in runs)
        if self._in_files.total() < min(LEAST_SAMPLES, self.activity.total() / 2) and not has_stacks:
            self.ours = {module for module in self._in_files if not given or is_build_of(module, given)}
            self.require_enough(sum(self._in_files[module] for module in self.ours))
        self.elf, self.ours = choose_binary(self.activity, binary, [run.info.path for run in runs])
        self._subject = str(self.elf.path)

    def unplaced(self, *within: Missed) -> tuple[Unplaced, ...]:
        """`within` are the samples in the binary that are of no use."""
        return unplaced_amounts(self._in_files, self.ours, *self._summed(*self._in_no_file, *within).items())

    def require_enough(self, count: int, *within: Missed) -> None:
        if count >= LEAST_SAMPLES:
            return
        total, names = self.activity.total(), {module.name for module in self.ours}
        missed = [*within, *self._in_no_file]
        for module in self._in_files.keys() - self.ours:
            where = f"in another build of {module.path}" if module.name in names else f"in {module.path}"
            fix = "Name that file with --binary, or sample a run that computes more in this one."
            missed.append(Missed(where, self._in_files[module], fix))
        advice = " Sample for longer, raise --frequency, or give more runs."
        if total >= LEAST_SAMPLES and count < total / 2:
            where, most = self._summed(*missed).most_common(1)[0]
            fix = next(each.fix for each in missed if each.where == where)
            advice = f"\n{percent_text(most / total)} are {where}. {fix}"
        raise RunshapeError(
            f"Too few samples: {count:,} of {total:,} are in the code of {self._subject}, "
            f"and a profile needs {LEAST_SAMPLES}.{advice}"
        )

    @staticmethod
    def _summed(*missed: Missed) -> Counter[str]:
        sums: Counter[str] = Counter()
        for each in sorted(missed):
            sums[each.where] += each.samples
        return sums
