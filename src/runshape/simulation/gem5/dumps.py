"""gem5's stats.txt: one dump of `name value # description (unit)` lines after another."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.simulation.point_result import Core

BEGIN = "---------- Begin Simulation Statistics"

_END = "---------- End Simulation Statistics"
_LINE = re.compile(r"^[^\S\n]*+(\S++)[^\S\n]++(\S++)(.*)", re.MULTILINE)
_LAST_TICK = re.compile(r"\nfinal_?[tT]ick[ \t]+(\d{1,30})\s")
_GROUPED = re.compile(r"\s\d{3}(?![\d.%])")
# Each is one layout's count for thread N. `numInsts` comes last: it is MinorCPU's in gem5 21.2 to 22.1,
# while the O3 CPU of those versions counts under that name the instructions that it executed.
_COMMITTED = (
    "commitStats{}.numInsts",
    "committedInsts",
    "exec_context.thread_{}.numInsts",
    "committedInsts::{}",
    "numInsts",
)
_MOST_THREADS = 64


@dataclass(frozen=True)
class Dump:
    text: str
    name: str
    """Of its file."""

    @cached_property
    def lines(self) -> dict[str, tuple[str, str]]:
        """By name: the value, and the rest of the line."""
        return {key: (value, rest) for key, value, rest in _LINE.findall(self.text)}

    def value(self, key: str) -> float:
        text, rest = self.lines[key]
        try:
            value = math.nan if _GROUPED.match(rest) else float(text)
        except ValueError:
            value = math.nan
        if not abs(value) < 1e30:
            raise self._wrong(key, "a number")
        return value

    def count(self, *keys: str) -> float | None:
        """The first of these spellings that the dump has."""
        if (key := next((key for key in keys if key in self.lines), None)) is None:
            return None
        value = self.value(key)
        if value < 0 or value % 1 or re.fullmatch(r"\d{1,3}\.000", self.lines[key][0]):
            raise self._wrong(key, "a count")
        return value

    @cached_property
    def cores(self) -> dict[str, Core]:
        """Each core that committed instructions."""
        cores = {}
        for core in (key.removesuffix(".numCycles") for key in self.lines if key.endswith(".numCycles")):
            layout = next((each for each in _COMMITTED if f"{core}.{each.format(0)}" in self.lines), "")
            keys = {f"{core}.{layout.format(thread)}" for thread in range(_MOST_THREADS)}
            if layout and (instructions := sum(self.count(key) or 0 for key in keys)):
                cores[core] = Core(instructions, self.count(f"{core}.numCycles") or 0)
        return cores

    @property
    def instructions(self) -> float:
        return sum(core.instructions for core in self.cores.values())

    @property
    def instructions_so_far(self) -> float:
        """Since gem5 started. A reset leaves it alone, so it is not the dump's own count."""
        return self.count("simInsts", "sim_insts") or 0

    @property
    def ticks(self) -> float | None:
        return self.count("simTicks", "sim_ticks")

    @property
    def last_tick(self) -> float | None:
        """By a clock that checkpoints keep, and that is never reset."""
        return self.count("finalTick", "final_tick")

    @property
    def first_tick(self) -> float | None:
        if self.ticks is None or self.last_tick is None or self.ticks > self.last_tick:
            return None
        return self.last_tick - self.ticks

    def _wrong(self, key: str, wanted: str) -> RunshapeError:
        text = printable(shortened("".join(self.lines[key]).partition("#")[0].strip(), 40))
        return RunshapeError(f"{self.name}: {key} is '{text}', not {wanted}. Give the file as gem5 wrote it.")


def split_dumps(text: str, name: str) -> list[Dump]:
    """A dump is parsed only once it is asked for something."""
    pieces = text.replace("\r", "\n").split(BEGIN)[1:]
    if _END not in pieces[-1]:
        raise RunshapeError(f"{name} is cut short: its last dump has no end. Let gem5 finish.")
    ends = [int(tick) for piece in pieces for tick in _LAST_TICK.findall(piece)]
    if ends != sorted(ends):
        raise RunshapeError(f"{name} holds several runs: its clock goes back. Give each its own file.")
    return [Dump(piece, name) for piece in pieces]
