"""Runs of programs/staged.c, with the stage that each interval truly is in."""

import numpy as np
from recordings import record
from support import TESTS, build

SOURCE = TESTS / "programs/staged.c"
INTERVAL = 300_000


class Staged:
    def __init__(self, folder, *flags):
        self.folder, self.program = folder, build(folder, SOURCE, "-g", *flags)
        totals = {each: self.recorded(each).info.instructions for each in "_aAbcdef"}
        self.lengths = {each: total - totals["_"] for each, total in totals.items()}
        self.start = totals["_"]

    def recorded(self, letters, **settings):
        return record(
            self.folder, self.program, letters, name=letters, interval=INTERVAL, force=True, **settings
        )

    def truth(self, letters, intervals):
        """The letter at the middle of each interval, from the lengths of the stages when run alone."""
        ends = self.start + np.cumsum([self.lengths[each] for each in letters])
        places = np.searchsorted(ends, (np.arange(intervals) + 0.5) * INTERVAL).clip(max=len(letters) - 1)
        return [letters[each].lower() for each in places]


def stage_labels(phases):
    stage_of = {phase: stage.name for stage in phases.stages for phase in stage.phases}
    return [stage_of[each] for each in phases.labels]
