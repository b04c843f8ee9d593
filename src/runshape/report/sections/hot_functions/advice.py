"""Whether a profile has enough samples, and what to run next."""

import math
from collections.abc import Sequence

from runshape.base.wording import percent_text, plural
from runshape.inference.evidence.halves import TOLERABLE_CHANGE
from runshape.inference.evidence.sampled import ADVISED_SAMPLES
from runshape.inference.result import Profile
from runshape.loops.result.loop_wording import short_path
from runshape.runs.samples.data import SamplesInfo

Command = tuple[str, list[str]]
"""Its purpose and its words."""


def sampling_advice(
    profile: Profile, timer_change: float | None, runs: Sequence[SamplesInfo]
) -> tuple[str, list[Command]]:
    binary = ["--binary", short_path(profile.binary)] if profile.binary else []
    infer = [
        "runshape",
        "infer",
        *(each.path for each in runs),
        *binary,
        "--format",
        "llvm",
        "-o",
        "program.prof",
    ]
    use = ("Write the profile for clang; --format gcc or bolt is for those:", infer)
    sample = ["runshape", "sample", "--bursts", "--burst-frequency", "1000", "-o", "more.samples", "--"]
    more = (
        [("Take bursts of traced branches, at a high rate:", [*sample, *runs[0].command])]
        if runs[0].command
        else []
    )
    if profile.coverage:
        return profile.coverage.text(), [use] if profile.coverage.is_enough else more or [use]
    if timer_change is None:
        return f"The counts come from {profile.evidence}. Whether there are enough of those is not judged.", [
            use
        ]
    samples = plural(profile.placed_samples or 0, "sample")
    change = f"more would change about {percent_text(timer_change)} of the counts, judged by halves of them"
    bias = "But time is not frequency, and only bursts remove that bias."
    if (profile.placed_samples or 0) < ADVISED_SAMPLES:
        return f"These {samples} are too few to judge by. Take {ADVISED_SAMPLES:,} or more.", more or [use]
    if timer_change <= TOLERABLE_CHANGE:
        return f"These {samples} are enough: {change}. {bias}", [use, *more]
    times = math.ceil((timer_change / TOLERABLE_CHANGE) ** 2)
    wanted = f"About {times:,} times as many would bring that to {TOLERABLE_CHANGE:.0%}; bursts do better."
    return f"These {samples} are too few: {change}. {wanted}", more or [use]
