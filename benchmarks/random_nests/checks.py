"""Holds each verdict, from the source alone and with a trace, against brute force and real threads."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from random_nests.brute_force import Facts, InvalidInputError, Run, Shared
from random_nests.generator import Generator
from random_nests.programs import Builder, Trial
from random_nests.syntax import GLOBALS, LOCALS, SCRATCH, Input, Loop, Nest, Statement, walk
from runshape.base.progress import no_progress
from runshape.loops.api import analyse
from runshape.loops.clang.driver import find_clang
from runshape.loops.project_files import Tools, gather_inputs
from runshape.loops.result.loops import Clause, Parallel
from runshape.loops.tracing.descriptors import source_digest
from runshape.loops.tracing.matching import match
from runshape.loops.tracing.trace_file import read_traces
from runshape.loops.tracing.verdicts import with_observations

_LOOPS_PER_FILE = 250
_EXTRA_INPUTS = 6
_SEARCHED_INPUTS = 800
# Each holds for every valid input of a generated nest.
_TRUE_ASSUMPTIONS = {
    "no-overlap",
    "in-bounds",
    "no-wrap",
    "errno",
    "range",
    "section",
    "stack",
    "input",
    "schedule",
}


@dataclass
class Outcome:
    static: Counter[str] = field(default_factory=Counter)
    traced: Counter[str] = field(default_factory=Counter)
    pragmas: Counter[str] = field(default_factory=Counter)
    """How many were `compiled` and `run`, and how many have each kind of clause."""
    wrong: list[tuple[str, str]] = field(default_factory=list)
    """The verdict or `pragma`, and the nest's text with the reason above the loop."""


class Case:
    """A nest, with its runs on those inputs that are valid for it."""

    def __init__(self, seed: int, nest: Nest | None = None) -> None:
        generator, self._random = Generator(seed), random.Random(seed)
        self.nest = nest or generator.nest()
        self.loops = [each for each in walk(self.nest.body) if isinstance(each, Loop)]
        self.traced = list(self._runs(generator.inputs()))
        self.extra = list(self._runs([self._input(9) for _ in range(_EXTRA_INPUTS)]))

    def wrong_parallel(self, loop: Loop, parallel: Parallel) -> str | None:
        """`observed` answers for the traced inputs, and `proven` for all that meet its assumptions."""
        facts = Facts()
        for run in self.fitting(
            loop, parallel, self.traced + (self.extra if parallel.verdict == "proven" else [])
        ):
            run.add_facts(loop, facts)
        if facts.ends_early or facts.depends_on_thread:
            return "it ends early, or its result depends on the thread"
        for name, shared in facts.variables.items():
            clauses = [each for each in parallel.clauses if re.match(r"\W*(\w+)", each.variable)[1] == name]
            if (shared.conflicts and not clauses) or shared.is_stuck:
                return f"its iterations share `{name}`: {shared}"
            if clauses and parallel.pragma and not _are_right(clauses, shared):
                return f"the clause on `{name}` is wrong: {shared}"
        return None

    def wrong_no(self, loop: Loop) -> str | None:
        """Some inputs must show an early end, or a dependence that no clause removes."""
        facts = Facts()
        inputs = (self._input(8 + number // 12) for number in range(_SEARCHED_INPUTS))
        for runs in (self.traced, self.extra, self._runs(inputs, in_bounds=False)):
            for run in runs:
                run.add_facts(loop, facts)
                variables = facts.variables.items()
                if facts.ends_early or any(self._is_irremovable(*each, loop) for each in variables):
                    return None
        return "no input shows a dependence that no clause removes"

    def fitting(self, loop: Loop, parallel: Parallel, runs: list[Run]) -> list[Run]:
        for each in parallel.assumptions:
            if each.kind == "row-length":
                runs = [run for run in runs if run.rows_fit(loop, each.variables[0])]
            elif each.kind == "runs-once":
                runs = [run for run in runs if all(entry.marks[1:] for entry in run.entries[loop])]
            else:
                assert each.kind in _TRUE_ASSUMPTIONS, each
        return runs

    def _is_irremovable(self, name: str, shared: Shared, loop: Loop) -> bool:
        if not shared.conflicts or shared.is_in_callee:
            return shared.conflicts
        elements = (GLOBALS | LOCALS | SCRATCH).get(name)
        if elements == 1:
            is_reduction = len(shared.kinds) == 1
            return shared.flows and shared.is_uneven and not is_reduction
        if not shared.has_unfolded_conflict:
            return False
        # No clause gives a thread its own copy of what a pointer leads to.
        return (
            elements is None
            or shared.flows
            or (shared.is_left_by_others and self._is_read_outside(name, loop))
        )

    def _is_read_outside(self, name: str, loop: Loop) -> bool:
        statements = (each for each in walk(self.nest.body, without=loop) if isinstance(each, Statement))
        is_used = any(re.search(rf"\b{name}\b", each.text) for each in statements)
        return name in GLOBALS or name in self.nest.returned or is_used

    def _input(self, most: int) -> Input:
        draw = self._random.randint
        n, m, w = (draw(*self._random.choice([(0, 4), (0, most), (most // 2, most)])) for _ in range(3))
        return Input(
            n,
            m,
            draw(*self._random.choice([(-2, 3), (-most, 0), (-most // 2, most // 2)])),
            w + 1,
            draw(0, 200),
        )

    def _runs(self, inputs, *, in_bounds: bool = True) -> Iterator[Run]:
        for each in inputs:
            with suppress(InvalidInputError):
                yield Run(self.nest, each, in_bounds=in_bounds)


def check(seed: int, loops: int, folder: Path, *, progress=lambda outcome: None) -> Outcome:
    """At least `loops` loops. Different seeds share no nest."""
    outcome, builder = Outcome(), Builder(folder, ["gcc", find_clang().path])
    cases = (case for case in map(Case, range(seed * 1_000_000, (seed + 1) * 1_000_000)) if case.traced)
    while (missing := loops - outcome.static.total()) > 0:
        batch: list[Case] = []
        while sum(len(each.loops) for each in batch) < min(missing, _LOOPS_PER_FILE):
            batch.append(next(cases))
        check_file(batch, builder, outcome)
        progress(outcome)
    return outcome


def check_file(cases: list[Case], builder: Builder, outcome: Outcome) -> None:
    builder.write([each.nest for each in cases])
    found = analyse(gather_inputs([builder.source], None, builder.flags), Tools(None, 1, no_progress))
    assert not found.failures, found.failures
    trace = read_traces([builder.trace({each.nest: [run.input for run in each.traced] for each in cases})])
    matching = match(found.loops, trace, cache(source_digest))
    assert not trace.warnings + matching.warnings
    rows, trials, owners = {each.line: each for each in found.loops}, [], dict[int, Nest]()
    for case in cases:
        for loop in case.loops:
            row, owners[loop.line] = rows[loop.line], case.nest
            records = [trace.loops[site] for site in matching.copies.get(row.id, ())]
            static = row.parallel
            traced = with_observations(row, records, matching.paths).parallel if records else static
            outcome.static[static.verdict] += 1
            outcome.traced[traced.verdict] += 1
            for parallel in {
                each.verdict: each for each in (static, traced) if each.verdict != "unknown"
            }.values():
                is_no = parallel.verdict == "no"
                reason = case.wrong_no(loop) if is_no else case.wrong_parallel(loop, parallel)
                if reason:
                    said = parallel.pragma or parallel.rewrite or parallel.blockers
                    note = f"// {parallel.verdict}: {said}\n// but {reason}"
                    outcome.wrong.append((parallel.verdict, builder.text_of(case.nest, loop.line, note)))
                elif parallel.pragma:
                    runs = [run for run in case.fitting(loop, parallel, case.traced) if run.entries[loop]]
                    trials.append(Trial(case.nest, loop.line, parallel.pragma, [run.input for run in runs]))
                    outcome.pragmas.update(
                        ["compiled", *(["run"] if runs else []), *{each.kind for each in parallel.clauses}]
                    )
    pragmas = {each.line: each.pragma for each in trials}
    for line, reason in builder.failures(trials):
        outcome.wrong.append(("pragma", builder.text_of(owners[line], line, f"{pragmas[line]} // {reason}")))


def _are_right(clauses: Sequence[Clause], shared: Shared) -> bool:
    kinds = {each.kind for each in clauses}
    if shared.is_in_callee:
        return False
    if "reduction" in kinds:
        return shared.kinds == {each.operator for each in clauses}
    if "linear" in kinds:
        return not shared.is_uneven and shared.steps == {clauses[0].step}
    if shared.flows or (shared.is_read_first and "firstprivate" not in kinds):
        return False
    if "lastprivate" not in kinds:
        return not shared.is_live
    return not shared.is_live_from_others and ("firstprivate" in kinds or not shared.is_partly_written)
