"""The loops that a query chose: the result of `find_loops`."""

from collections import Counter
from dataclasses import dataclass, field

from runshape.base.notebook import Shown
from runshape.base.summary import Hint, Part, Summary
from runshape.base.wording import (
    plural,
)
from runshape.loops.result.accelerator import Design
from runshape.loops.result.gain_wording import verdict_sentence
from runshape.loops.result.loop_wording import place_of
from runshape.loops.result.loops import VERDICTS, FailedFile, Loop
from runshape.loops.result.measured import TracedRun
from runshape.loops.result.tables import Fields, detail_lines, groups_table, loops_table


@dataclass(frozen=True)
class Loops(Shown):
    """The loops of a project that a query chose, in its order."""

    loops: tuple[Loop, ...]
    total: int
    """How many there were before the query."""
    files: tuple[str, ...]
    """Those that were analysed."""
    compiler: str | None = None
    failures: tuple[FailedFile, ...] = ()
    warnings: tuple[str, ...] = ()
    excerpts: dict[str, dict[str, str]] = field(default_factory=dict)
    """The loops' source text, by file and line number, so that a report needs nothing else."""
    design: Design | None = None
    """The accelerator that speed-ups and predictions are for."""
    run: TracedRun | None = None
    build: str | None = field(default=None, compare=False)
    """The folder of compile commands, if one was given."""
    flags: tuple[str, ...] = field(default=(), compare=False)
    """Those that were given for the compiler."""

    def summary(
        self, *, view: str = "table", limit: int | None = None, fields: Fields | None = None
    ) -> Summary:
        """`view` is "table", "groups" or "details". The table has `limit` rows, and columns for `fields`."""
        chosen = f"{len(self.loops):,} of " if len(self.loops) < self.total else ""
        headline = f"{chosen}{plural(self.total, 'loop')} in {plural(len(self.files), 'file')}."
        if not self.loops:
            return Summary([headline])
        counts = Counter(each.parallel.verdict for each in self.loops)
        verdicts = ", ".join(f"{counts[each]:,} {each}" for each in VERDICTS if counts[each])
        parts: list[Part] = [f"{headline} Parallel: {verdicts}.", ""]
        if view == "groups":
            note = "The counts are those of each group's first loop. --where group=N lists a group."
            parts += [groups_table(self.loops), "", note]
        elif view == "details":
            parts += [line for loop in self.loops for line in detail_lines(loop)]
        else:
            parts += self._table_parts(self.loops[:limit], fields or {})
        return Summary(parts)

    def _table_parts(self, shown: tuple[Loop, ...], fields: Fields) -> list[Part]:
        parts: list[Part] = []
        if self.run and (gain := shown[0].accelerator):
            parts += [f"{place_of(shown[0])} {verdict_sentence(shown[0], gain)}", ""]
        parts += [loops_table(shown, fields, traced=self.run is not None), ""]
        if self.run and self.design:
            processes = plural(self.run.processes, "process")
            parts.append(f"Iterations are measured, in {processes}. Shares and speed-ups are modelled:")
            parts += [f"an in-order CPU against an accelerator with {self.design.summary}.", ""]
            if any(each.parallel.cost_note for each in shown):
                parts[-1:] = ["Pays: no means too little work in an entry for its OpenMP pragma.", ""]
        elif self.design and shown[0].prediction:
            parts.append(
                "A learned model predicts each class of speed-up from the source, with its confidence, on"
            )
            parts += [f"an accelerator with {self.design.summary}.", ""]
        if len(shown) < len(self.loops):
            parts.append(Hint(f"{len(self.loops) - len(shown):,} more: use --limit N, or a query."))
        return [*parts, Hint("--details lists each loop's assumptions, blockers and dependences.")]
