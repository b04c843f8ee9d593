"""What `simulate` ran, and where the output of each region lies."""

from dataclasses import dataclass
from statistics import median

from runshape.base.notebook import Shown
from runshape.base.summary import NO_NUMBER, Cell, Part, Summary, Table, number, percent
from runshape.base.wording import duration_text, listed, plural

CHAMPSIM, COMMAND, NATIVE = "champsim", "command", "native"
STATUSES = ("ok", "cached", "failed", "pending")
STDOUT_NAME, STDERR_NAME, OUT_NAME = "stdout.log", "stderr.log", "out"
_MOST_ROWS = 60


@dataclass(frozen=True)
class Simulator:
    kind: str
    """`champsim`, `command` or `native`."""
    command: str
    """The program or the template, as it was given. For native runs, the machine's kind."""
    files: dict[str, str]
    """The SHA-256 of each program and file that it names or depends on."""


@dataclass(frozen=True)
class Run:
    """One finished run of a region."""

    folder: str
    """Relative to the results. It holds stdout.log and stderr.log."""
    files: tuple[str, ...]
    """What the run left in its own folder, relative to `folder`."""
    figures: dict[str, int]
    """Of the region alone: what a checkpoint measured, or ChampSim's `cycles` and `instructions`."""
    seconds: float
    """Wall-clock time of the whole process."""
    host: str
    processor: str


@dataclass(frozen=True)
class RegionResult:
    """The fields before `digest` are those of the region."""

    interval: int
    start: int
    length: int
    warmup: int
    file: str
    digest: str
    """The SHA-256 of that file; empty if it could not be read."""
    status: str
    """`ok`, `cached` if an earlier command had finished it, `failed` or `pending`."""
    error: str | None
    runs: tuple[Run, ...]
    """One, or natively one for each repeat."""

    @property
    def is_finished(self) -> bool:
        return self.status in ("ok", "cached")


@dataclass(frozen=True)
class Simulation(Shown):
    """What `simulate` wrote into a folder."""

    folder: str
    source: str
    """The folder of the regions."""
    simulator: Simulator
    results: tuple[RegionResult, ...]
    """In the order of the regions."""
    warnings: tuple[str, ...]

    @property
    def failed(self) -> tuple[RegionResult, ...]:
        return tuple(each for each in self.results if each.status == "failed")

    def summary(self) -> Summary:
        finished = sum(each.is_finished for each in self.results)
        is_native = self.simulator.kind == NATIVE
        rows = [
            {
                "Interval": number(each.interval, "d"),
                "Status": Cell(each.status),
                **(_measured_cells if is_native else _simulated_cells)(each.runs),
            }
            for each in self.results
        ]
        columns = [name for name in rows[0] if any(row[name].text for row in rows)]
        parts: list[Part] = [
            f"{self.folder} has results for {finished:,} of {plural(len(self.results), 'region')}.",
            Table("results", rows, columns, most_rows=_MOST_ROWS, noun="more region"),
        ]
        if is_native and finished:
            parts.append(self._about_measurements())
        return Summary(parts)

    def _about_measurements(self) -> str:
        runs = [run for each in self.results for run in each.runs]
        counters = [name for name in runs[0].figures if all(name in run.figures for run in runs)]
        counters.remove("nanoseconds")
        counted = f"Hardware counters: {listed(counters)}." if counters else "No hardware counter was read."
        return f"Measured on {listed(sorted({run.processor for run in runs}))}. {counted}"


def _simulated_cells(runs: tuple[Run, ...]) -> dict[str, Cell]:
    if not runs:
        return dict.fromkeys(("Simulated CPI", "Took", "Output"), Cell(""))
    run = runs[0]
    return {
        "Simulated CPI": _cpi_cell(runs),
        "Took": _time_cell(run.seconds * 1e9),
        "Output": Cell(run.folder + (f" ({plural(len(run.files), 'file')} in out)" if run.files else "")),
    }


def _measured_cells(runs: tuple[Run, ...]) -> dict[str, Cell]:
    times = [run.figures["nanoseconds"] for run in runs]
    return {
        "Repeats": number(len(runs)),
        "Median CPU time": _time_cell(median(times)) if times else NO_NUMBER,
        "Range": percent((max(times) - min(times)) / median(times)) if len(times) > 1 else NO_NUMBER,
        "Median CPI": _cpi_cell(runs),
    }


def _cpi_cell(runs: tuple[Run, ...]) -> Cell:
    counted = [run.figures for run in runs if run.figures.get("cycles") and run.figures.get("instructions")]
    if not counted:
        return NO_NUMBER
    return number(median(each["cycles"] / each["instructions"] for each in counted), ".3f")


def _time_cell(nanoseconds: float) -> Cell:
    return Cell(duration_text(nanoseconds), nanoseconds)
