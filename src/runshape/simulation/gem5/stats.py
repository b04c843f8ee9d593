"""gem5's stats.txt: one dump of `name value # description (unit)` lines after another."""

import math
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.simulation.point_result import Result

BEGIN = "---------- Begin Simulation Statistics"
TICKS = "simTicks"

_END = "---------- End Simulation Statistics"
_LINE = re.compile(r"^(\S+)[ \t]+(\S+)(.*)", re.MULTILINE)
_COMMITTED = (
    "commitStats0.numInsts",
    "committedInsts",
    "exec_context.thread_0.numInsts",
    "committedInsts::0",
)
_USUAL = re.compile(
    r".*\.overall_?(misses|accesses)::total|.*\.branchPred\.cond(Incorrect|Predicted)", re.IGNORECASE
)
_NOT_ADDITIVE = re.compile(r"\(+(\w+/.*|Ratio|Watt|Volt)\)+\s*$")
_NEVER_RESET = re.compile(r"sim_?(insts|ops|freq)|final_?tick|host.*", re.IGNORECASE)
_Dump = dict[str, tuple[str, str]]


def parse_stats(text: str, name: str, wanted: Sequence[str]) -> tuple[Result, int, bool]:
    """The last dump in which instructions ran, how many came before it, and whether a warm-up surely did.

    It gives cycles, ticks, cache misses and accesses, mispredictions, and the names that `wanted` matches.
    """
    pieces = text.replace("\r", "\n").split(BEGIN)[1:]
    if _END not in pieces[-1]:
        raise RunshapeError(f"{name} is cut short: its last dump has no end. Let gem5 finish.")
    for position in reversed(range(len(pieces))):
        dump = {key: (value, rest) for key, value, rest in _LINE.findall(pieces[position])}
        if cores := _cores(dump, name):
            break
    else:
        raise RunshapeError(f"{name} has no dump in which a core committed instructions. Simulate it again.")
    core = max(cores, key=cores.__getitem__)
    instructions, cycles = cores[core], _value(dump, f"{core}.numCycles", name)
    if sum(cores.values()) > 1.01 * instructions:
        raise RunshapeError(
            f"{name}: several cores ran ({shortened(', '.join(cores), 200)}), and a point is of one thread. "
            "Reset the statistics after a switch of CPU, or give a table of one core's figures."
        )
    if cycles <= 0:
        raise RunshapeError(f"{name}: {core}.numCycles is 0. Simulate it with a timing CPU.")
    rates = {"cpi": cycles / instructions}
    for key, (_, rest) in dump.items():
        asked = any(fnmatchcase(key, pattern) for pattern in wanted)
        is_count = not (_NOT_ADDITIVE.search(rest) or _NEVER_RESET.fullmatch(key))
        if key in wanted and not is_count:
            raise RunshapeError(
                f"{name}: {key} does not add up over points. Give --ratio two counts instead."
            )
        if is_count and (asked or _USUAL.fullmatch(key) or key in (TICKS, "sim_ticks")):
            rates[TICKS if key == "sim_ticks" else key] = _value(dump, key, name) / instructions
    since_start = max(
        (_value(dump, key, name) for key in ("simInsts", "sim_insts") if key in dump), default=0
    )
    return (
        Result(name, instructions, rates, frozenset(rates) - {"cpi"}),
        position,
        since_start > 1.1 * instructions,
    )


def _cores(dump: _Dump, name: str) -> dict[str, float]:
    """The instructions of each core that ran. `simInsts` will not do: it is not reset between dumps."""
    cores = {}
    for core in (key.removesuffix(".numCycles") for key in dump if key.endswith(".numCycles")):
        key = next((f"{core}.{each}" for each in _COMMITTED if f"{core}.{each}" in dump), None)
        if key and _value(dump, key, name) >= 1:
            cores[core] = _value(dump, key, name)
    return cores


def _value(dump: _Dump, key: str, name: str) -> float:
    try:
        value = float(dump[key][0])
    except ValueError:
        value = math.nan
    if not abs(value) < 1e30:
        text = printable(shortened(dump[key][0], 40))
        raise RunshapeError(f"{name}: {key} is '{text}', not a number. Simulate it again, or leave it out.")
    return value
