"""What the names of perf's events mean, and which of several to use."""

import re
from collections import defaultdict
from collections.abc import Mapping

UNNAMED = "an unnamed event"
_ENOUGH_SAMPLES = 100
_TIME = re.compile(
    rf"(?<![\w.-])((cpu|task)-clock|((cpu|ref|bus)[-_])?cycles|cpu_clk_unhalted|ibs_op|{UNNAMED})(?![\w-])",
    re.I,
)
_INSTRUCTIONS = re.compile(r"(?<![\w.-])(instructions|inst_retired|ex_ret_instr)(?![\w-])", re.I)


def follows_time(event: str) -> bool:
    return bool(_TIME.search(event))


def suits_profiles(event: str) -> bool:
    return follows_time(event) or bool(_INSTRUCTIONS.search(event))


def chosen_events(samples: Mapping[str, int]) -> list[str]:
    """The most frequent event, but one of time or instructions before others.

    A hybrid processor has a PMU for each kind of core, as in cpu_core/cycles/ and cpu_atom/cycles/. Such
    events are one.
    """
    groups = defaultdict(list)
    for event in samples:
        groups[re.sub(r"^\w+/(?=[^/]+/\w*$)", "/", event)].append(event)

    def rank(events: list[str]) -> tuple[bool, int]:
        count = sum(samples[each] for each in events)
        return count >= _ENOUGH_SAMPLES and suits_profiles(events[0]), count

    return sorted(max(groups.values(), key=rank))
