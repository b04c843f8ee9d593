"""Tries directives on the real program, and keeps those that are right and pay."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.wording import duration_text
from runshape.loops.apply.builds import Builder, BuildError
from runshape.loops.apply.candidates import Candidate
from runshape.loops.apply.choice import Nesting
from runshape.loops.apply.edits import patched_texts, timed_texts
from runshape.loops.apply.outputs import Expected
from runshape.loops.apply.races import RaceCheck
from runshape.loops.apply.trials import Run, Trials
from runshape.loops.result.loops import LoopId

Plan = list[Candidate]
Fault = Callable[[Sequence[Candidate]], str | None]

_REPEATS, _MOST_ROUNDS, _MOST_PRUNINGS = 3, 3, 4
_PAYS, _BETTER_SCHEDULE, _NEARLY_IDEAL, _DISAPPOINTING, _NOISE = 0.9, 0.8, 1.15, 0.7, 1.05
"""Ratios of times."""


@dataclass
class Tuner:
    builder: Builder
    trials: Trials
    races: RaceCheck
    expected: Expected
    threads: int
    notify: Callable[[str], None]

    def __post_init__(self) -> None:
        self.dropped: dict[LoopId, str] = {}
        self.seconds: dict[LoopId, tuple[float, float]] = {}
        """Of each loop that was timed: serial, and parallel."""

    def tuned(self, candidates: Mapping[LoopId, Candidate], nesting: Nesting) -> Plan:
        """Where a loop is dropped or gains far less than was modelled, those within it get their turn."""
        gains = {key: each.gain_cycles for key, each in candidates.items()}
        sound: dict[LoopId, Candidate] = {}
        for _ in range(_MOST_ROUNDS):
            chosen = nesting.best_levels({key: gains[key] for key in gains if key not in self.dropped})
            old = [sound[key] for key in chosen if key in sound]
            if not (new := [candidates[key] for key in chosen if key not in sound]):
                break
            self.notify(f"Trying {len(new)} of the loops.")
            for fault in (self._wrong_output, self.races.fault):
                new = self._without_faulty(new, fault, old)
            for each in self._paying(new, old):
                sound[each.loop.id] = each
                gains[each.loop.id] *= self._share_of_ideal(each.loop.id)
        return self._pruned([sound[key] for key in nesting.best_levels({key: gains[key] for key in sound})])

    def _share_of_ideal(self, loop: LoopId) -> float:
        """Of the saving. A small shortfall is taken for noise."""
        before, after = self.seconds.get(loop, (1, 0))
        share = (1 - after / before) / (1 - 1 / self.threads) if before else 1
        return share if share < _DISAPPOINTING else 1

    def changed_by(self, run: Run, plan: Sequence[Candidate]) -> str | None:
        if run.status != 0:
            return (
                "the program did not end in time"
                if run.status is None
                else f"it ended with status {run.status}"
            )
        is_reordered = any(
            clause.kind == "reduction" for each in plan for clause in each.loop.parallel.clauses
        )
        return self.expected.mismatch(run.output, is_reordered=is_reordered)

    def _wrong_output(self, plan: Sequence[Candidate]) -> str | None:
        try:
            program = self.builder.build(patched_texts(plan))
        except BuildError as error:
            return f"the compiler refuses its directive: {error}"
        change = self.changed_by(self.trials.run(program), plan)
        return change and f"with its directive, {change}"

    def _without_faulty(self, plan: Plan, fault: Fault, sound: Sequence[Candidate] = ()) -> Plan:
        """By halves. Each half is tried beside what was found `sound` before it."""
        if not plan or not (found := fault([*sound, *plan])):
            return plan
        if len(plan) == 1:
            self.dropped[plan[0].loop.id] = found
            return []
        first = self._without_faulty(plan[: len(plan) // 2], fault, sound)
        return first + self._without_faulty(plan[len(plan) // 2 :], fault, [*sound, *first])

    def _paying(self, new: Plan, old: Plan) -> Plan:
        """Each new loop is timed in its place, in a serial run and in one with all the directives."""
        if not new:
            return new
        plan = new + old
        builds = self._timed_builds([replace(each, schedule="runtime") for each in new] + old)
        if not builds:
            return new  # They stand or fall together, by the time of the whole.
        (alone, _), (static, _) = self._usual_seconds(builds, len(plan), "static")
        is_uneven = static.sum() > _NEARLY_IDEAL * alone.sum() / self.threads
        dynamic = self._usual_seconds(builds[1:], len(plan), "dynamic")[0, 0] if is_uneven else static
        paying = []
        for each, before, even, taken in zip(
            new, alone.tolist(), static.tolist(), dynamic.tolist(), strict=False
        ):
            schedule, after = ("dynamic", taken) if taken < _BETTER_SCHEDULE * even else ("", even)
            if np.isfinite(before + after):
                self.seconds[each.loop.id] = before, after
            if np.isfinite(after) and after <= _PAYS * before:
                paying.append(replace(each, schedule=schedule))
            else:
                times = f"{duration_text(1e9 * after)} in parallel, against {duration_text(1e9 * before)}"
                self.dropped[each.loop.id] = (
                    f"it did not pay: it took {times}" if np.isfinite(after) else "its timed run failed"
                )
        return paying

    def _pruned(self, plan: Plan) -> Plan:
        """A loop that gains in its place may slow the code after it, whose data is then in other caches.

        Such loops are dropped, and the rest timed again. Of the plans on the way, the fastest is taken.
        """
        best, least_ratio = plan, np.inf
        reasons: dict[LoopId, str] = {}
        for _ in range(_MOST_PRUNINGS):
            if not (plan and (builds := self._timed_builds(plan))):
                break
            serial, parallel = seconds = self._usual_seconds(builds, len(plan), "static")
            if not np.isfinite(seconds).all():
                break
            if (ratio := parallel.sum() / serial.sum()) < least_ratio:
                best, least_ratio = plan, ratio
                self.dropped |= reasons
            savings, losses = serial[0] - parallel[0], parallel[1] - _NOISE * serial[1]
            harmful = {
                each.loop.id: _harm_text(saving, loss)
                for each, saving, loss in zip(plan, savings.tolist(), losses.tolist(), strict=True)
                if saving < max(loss, 0)
            }
            if not harmful:
                break
            reasons |= harmful
            plan = [each for each in plan if each.loop.id not in harmful]
        if not plan and least_ratio > 1:
            self.dropped |= reasons
            return plan
        return best

    def _timed_builds(self, plan: Plan) -> list[Path]:
        """A serial and a parallel one; or none, if the timers do not compile."""
        try:
            return [
                self.builder.build(timed_texts(plan, in_parallel=each), timed=len(plan))
                for each in (False, True)
            ]
        except BuildError:
            return []

    def _usual_seconds(self, programs: Sequence[Path], loops: int, schedule: str) -> Floats:
        """Medians of some turns: by program, the loops or the code after them, and loop."""
        seconds = np.full((_REPEATS, len(programs), 2, loops), np.inf)
        for turn in range(_REPEATS):
            for place, program in enumerate(programs):
                if (measured := self.trials.loop_seconds(program, loops, schedule)) is not None:
                    seconds[turn, place] = measured
        return np.asarray(np.median(seconds, axis=0))


def _harm_text(saving: float, loss: float) -> str:
    if saving <= 0:
        return f"it did not pay: timed again, it lost {duration_text(-1e9 * saving)}"
    saved, lost = duration_text(1e9 * saving), duration_text(1e9 * loss)
    return f"it saved {saved}, but the serial code after it lost {lost}"
