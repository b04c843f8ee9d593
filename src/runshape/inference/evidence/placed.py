"""What was observed of one binary, laid on its control-flow graphs."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.flow import Counts, Weights
from runshape.base.wording import percent_text
from runshape.binary.control_flow import machine_code
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import Calls, MachineCode
from runshape.binary.program import Program
from runshape.inference.costs import Costs
from runshape.inference.methods.dispatch import infer_counts
from runshape.inference.methods.network import Network
from runshape.inference.methods.timer import TimerModel
from runshape.inference.result import BurstCoverage, Matching, Unplaced
from runshape.runs.binaries import is_build_of
from runshape.runs.code import Module
from runshape.runs.samples.data import Samples


@dataclass(frozen=True, kw_only=True)
class Evidence:
    kind: str
    program: Program
    code: MachineCode
    weights: Weights
    total: int
    unplaced: tuple[Unplaced, ...]
    samples: Integers | None = None
    """Of each instruction, if the evidence has timer samples."""
    calls: Calls | None = None
    """As observed, which timer samples cannot do."""
    warnings: tuple[str, ...] = ()
    coverage: BurstCoverage | None = None
    matching: Matching | None = None

    @property
    def placed(self) -> int:
        return self.total - sum(each.samples for each in self.unplaced)

    @property
    def _has_only_timer_samples(self) -> bool:
        return self.samples is not None and self.calls is None

    @property
    def default_method(self) -> str:
        return "likelihood" if self._has_only_timer_samples else "profi"

    @cached_property
    def network(self) -> Network:
        return Network(self.code.graphs)

    @cached_property
    def timer_model(self) -> TimerModel:
        """Its `counts` takes any subset of the samples, such as a slice of time, counted by instruction."""
        return TimerModel(self.code)

    def counts(self, method: str, costs: Costs | None = None) -> Counts:
        if method == "likelihood" and self._has_only_timer_samples:
            return self._timer_counts
        return infer_counts(self.network, self.weights, method, costs)

    @cached_property
    def _timer_counts(self) -> Counts:
        assert self.samples is not None
        return self.timer_model.counts(self.samples)

    def instruction_of(self, samples: Samples) -> Integers:
        """Each sample's place in `code.instructions`, or -1."""
        ours = [number for number, each in enumerate(samples.modules) if is_build_of(each, self.program.elf)]
        offsets = np.where(np.isin(samples.module, ours), samples.offset, -1)
        return self.code.instructions.index.find(self.program.elf.code_addresses(offsets))


def code_at(program: Program, addresses: Integers) -> MachineCode:
    if not len(functions := program.functions_at(addresses)):
        raise RunshapeError(
            f"What ran is in no function of {program.elf.path}: it is stripped, or another build. "
            "Give the unstripped program that ran with --binary."
        )
    return machine_code(program, functions)


def not_what_ran(elf: ElfFile, sign: str) -> RunshapeError:
    return RunshapeError(
        f"{elf.path} has changed since it ran: {sign}. Give the build that ran with --binary."
    )


def unplaced_amounts(
    activity: Counter[Module], ours: set[Module], *others: tuple[str, int]
) -> tuple[Unplaced, ...]:
    reasons = Counter(dict(others))
    for module in activity.keys() - ours:
        reasons[f"in {module.name}" if module.path else "in the kernel or generated code"] += activity[module]
    return tuple(Unplaced(*each) for each in sorted((+reasons).items(), key=lambda each: (-each[1], each[0])))


def other_builds_warning(activity: Counter[Module], ours: set[Module], elf: ElfFile) -> list[str]:
    """A warning if some inputs ran another build of the same program."""
    names = {module.name for module in ours}
    others = sum(amount for module, amount in activity.items() if module.name in names and module not in ours)
    if not others:
        return []
    share = percent_text(others / activity.total())
    return [f"{share} is in another build of {elf.path.name}, and is left out. Give runs of one build."]
