"""What `parallelize` changed, and what that gained."""

from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Part, Summary, Table, percent
from runshape.base.wording import duration_text, plural
from runshape.loops.result.loop_wording import short_path

_LEAST_SHOWN_SHARE, _MOST_LEFT_OUT = 0.01, 12


@dataclass(frozen=True)
class PatchedLoop:
    file: str
    line: int
    function: str
    verdict: str
    pragma: str | None
    """As it stands by itself. In the patch, neighbours share one parallel region."""
    kept: bool
    reason: str
    assumes: tuple[str, ...]
    time_share: float
    """Of the traced run, modelled."""
    serial_seconds: float | None
    parallel_seconds: float | None
    """Measured, if it was tried."""


@dataclass(frozen=True)
class Patch(Shown):
    """The speed-up is measured, by the clock. `low` and `high` are its 95% bounds. An empty patch has 1."""

    patch: str
    speedup: float
    low: float
    high: float
    threads: int
    flags: str
    """To add to the build of the patched sources."""
    serial_seconds: tuple[float, ...]
    seconds: tuple[float, ...]
    """Of each turn."""
    tolerance: float
    """For numbers with a fraction, if the patch has a reduction. Otherwise 0."""
    uncompared_lines: tuple[str, ...]
    """Of the output. Part of each differs between serial runs too."""
    races: str
    loops: tuple[PatchedLoop, ...]
    warnings: tuple[str, ...]
    arguments: tuple[str, ...] | None = None
    """With which the program was checked and timed."""

    def summary(self) -> Summary:
        by_share = sorted(self.loops, key=lambda each: -each.time_share)
        kept = [each for each in by_share if each.kept]
        left = [each for each in by_share if not each.kept and each.time_share >= _LEAST_SHOWN_SHARE]
        parts: list[Part] = ["No loop is worth a directive, so the patch is empty."]
        if kept:
            parts = [self._verdict(len(kept)), "", self._facts(), "", Table.of("kept", map(_row, kept))]
        if kept and self.uncompared_lines:
            lines = ({"Not compared": Cell(each, most_characters=100)} for each in self.uncompared_lines)
            parts += ["", Table.of("not compared", list(lines)[:_MOST_LEFT_OUT])]
        if left:
            parts += ["", Table.of("left out", map(_row, left[:_MOST_LEFT_OUT]))]
        return Summary(parts)

    def _verdict(self, loops: int) -> str:
        bounds = f"{self.speedup:.2f} times as fast, with 95% bounds of {self.low:.2f} and {self.high:.2f}"
        doubt = "" if self.low > 1 else " No speed-up is shown."
        return f"With {plural(loops, 'loop')} on {self.threads} threads, the program is {bounds}.{doubt}"

    def _facts(self) -> dict[str, str]:
        usual = duration_text(1e9 * sorted(self.serial_seconds)[len(self.serial_seconds) // 2])
        output = f"the same, to {self.tolerance:g} for reductions" if self.tolerance else "the same"
        if self.uncompared_lines:
            output += f", but for what varies anyway in {plural(len(self.uncompared_lines), 'line')}"
        measured = f"in {plural(len(self.seconds), 'shuffled turn')}; {usual} without the patch"
        return {"Measured": measured, "Output": output, "Races": self.races}


def _row(loop: PatchedLoop) -> dict[str, Cell]:
    return {
        "Parallel loop" if loop.kept else "Left out": Cell(f"{short_path(loop.file)}:{loop.line}"),
        "Function": Cell(loop.function, most_characters=30),
        "Modelled share": percent(loop.time_share),
        "Why": Cell(loop.reason, most_characters=110),
    }
