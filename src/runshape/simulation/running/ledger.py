"""Which runs a simulation needs, which of them are finished, and what the listing says of them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.jobs.named_files import file_state
from runshape.base.progress import Progress
from runshape.base.wording import listed, plural
from runshape.simulation.cutting.result import Region, Regions
from runshape.simulation.running.folder import Receipt, ResultsFolder
from runshape.simulation.running.job import Job
from runshape.simulation.running.result import NATIVE, RegionResult, Simulation
from runshape.simulation.running.saved import load_results, save_results
from runshape.simulation.running.setup import Setup, change_between


@dataclass
class _Entry:
    region: Region
    jobs: list[Job] = field(default_factory=list)
    """One for each repeat. None if its file is not there, or not whole."""
    error: str | None = None


class Ledger:
    def __init__(
        self, regions: Regions, setup: Setup, folder: ResultsFolder, shown_as: Path, warnings: Sequence[str]
    ) -> None:
        self._regions, self._setup, self._folder, self._shown_as = regions, setup, folder, shown_as
        self._first_warnings = warnings
        self._entries = {region.file: _Entry(region) for region in regions.regions}
        self._finished: dict[str, Receipt] = {}

    def plan(self, repeats: int, progress: Progress) -> None:
        """Repeats that the folder has beyond those are kept."""
        present, copies = self._folder.receipts(), Counter[int]()
        for done, entry in enumerate(self._entries.values()):
            progress("Reading the regions", done, len(self._entries))
            region = entry.region
            copies[region.interval] += 1
            name = f"interval-{region.interval}"
            name += f"-copy-{copies[region.interval]}" if copies[region.interval] > 1 else ""
            names = [name]
            if self._setup.simulator.kind == NATIVE:
                names = [f"{name}-repeat-{number + 1}" for number in range(repeats)]
                while (further := f"{name}-repeat-{len(names) + 1}") in present:
                    names.append(further)
            path = str(Path(self._regions.folder, region.file).absolute())
            state = file_state(path, True, {})
            if not state or state.size_bytes != region.size_bytes:
                fault = "is not the size that it was cut with" if state else "is missing or unreadable"
                entry.error = f"{Path(self._regions.folder, region.file)} {fault}. Copy or cut it again."
                continue
            output, claim = str(self._folder.path), self._folder.claim
            entry.jobs = [Job(each, region, path, state, self._setup, output, claim) for each in names]

    def resume(self, repeats: int, force: bool, notify: Callable[[str], None]) -> None:
        """Take over the finished runs that still hold, and move all others out of the way."""
        places = [] if force else self._folder.earlier_places()
        reasons = {}
        for name, receipt, reason in self._judged(self._folder.path):
            if reason or force:
                reasons[name] = reason or "of --force"
            elif receipt:
                self._finished[name] = receipt
        if reasons:
            place = self._shown(self._set_aside(list(reasons)))
            because = listed(list(dict.fromkeys(reasons.values()))[:3])
            notify(f"Moved {plural(len(reasons), 'earlier run')} to {place}, because {because}.")
        for place in places:
            known = len(self._finished)
            for name, receipt, reason in self._judged(place):
                if receipt and not reason and name not in self._finished:
                    self._folder.copy_back(place / name)
                    self._finished[name] = receipt
            if copied := len(self._finished) - known:
                notify(f"Copied {plural(copied, 'run')} of this simulator back from {self._shown(place)}.")
        for entry in self._entries.values():
            entry.jobs[repeats:] = [job for job in entry.jobs[repeats:] if job.name in self._finished]

    def waiting(self) -> list[Job]:
        """Native runs take turns, so that a slow minute slows all regions alike. Else the longest first."""
        entries = list(self._entries.values())
        if self._setup.simulator.kind != NATIVE:
            entries.sort(key=lambda entry: -entry.region.warmup - entry.region.length)
        turns = [(turn, job) for entry in entries for turn, job in enumerate(entry.jobs)]
        turns.sort(key=lambda pair: pair[0])
        return [job for _, job in turns if job.name not in self._finished]

    def errors(self) -> list[tuple[int, str]]:
        return [(entry.region.interval, entry.error) for entry in self._entries.values() if entry.error]

    def add(self, job: Job, receipt: Receipt | None, error: str | None) -> str | None:
        """Returns why the run failed, if it did."""
        if receipt and not receipt.error:
            self._finished[job.name] = receipt
            return None
        if receipt:
            error = f"{receipt.error} (See {self._shown_as / receipt.run.folder}.)"
        error = error or "Its results did not appear. Every worker must share the folder."
        entry = self._entries[job.region.file]
        entry.error = entry.error or error
        return error

    def write(self) -> Simulation:
        simulation = Simulation(
            folder=str(self._shown_as),
            source=self._regions.folder,
            simulator=self._setup.simulator,
            results=tuple(map(self._result, self._entries.values())),
            warnings=(*self._first_warnings, *self._warnings()),
        )
        save_results(simulation, self._folder.path)
        return simulation

    def _judged(self, place: Path) -> Iterator[tuple[str, Receipt | None, str | None]]:
        """Each run's name and receipt, and why it does not hold, if it does not."""
        receipts, simulator = self._folder.receipts(place), self._setup.simulator
        keys = {job.name: job.key for entry in self._entries.values() for job in entry.jobs}
        logs = _logs([each for each in receipts.values() if each])
        reason: str | None
        for name, receipt in receipts.items():
            if receipt and (change := change_between(receipt.simulator, simulator, logs)):
                reason = f"{change} changed"
            elif receipt and receipt.error:
                reason = "a failure is tried again"
            elif not receipt or receipt.run.folder != name or not receipt.is_whole(place / name):
                reason = "output is damaged"
            else:
                reason = None if keys.get(name) == receipt.region else "the regions changed"
            yield name, receipt, reason

    def _shown(self, place: Path) -> Path:
        return self._shown_as / place.relative_to(self._folder.path)

    def _set_aside(self, names: list[str]) -> Path:
        """With their part of the listing, so that they are a folder of results too."""
        old = None
        with suppress(RunshapeError):
            old = load_results(self._folder.listing)
        self._folder.listing.unlink(missing_ok=True)
        place, moved = self._folder.set_aside(names), set(names)
        if old and any(run.folder in moved for each in old.results for run in each.runs):
            results = tuple(
                each
                if all(run.folder in moved for run in each.runs)
                else replace(each, status="pending", runs=())
                for each in old.results
            )
            save_results(replace(old, results=results), place)
        return place

    def _result(self, entry: _Entry) -> RegionResult:
        receipts = [self._finished[job.name] for job in entry.jobs if job.name in self._finished]
        if entry.error:
            status = "failed"
        elif len(receipts) < len(entry.jobs):
            status = "pending"
        else:
            status = "ok" if any(each.claim == self._folder.claim for each in receipts) else "cached"
        region = entry.region
        return RegionResult(
            interval=region.interval,
            start=region.start,
            length=region.length,
            warmup=region.warmup,
            file=region.file,
            digest=entry.jobs[0].state.digest if entry.jobs else "",
            status=status,
            error=entry.error,
            runs=tuple(each.run for each in receipts),
        )

    def _warnings(self) -> list[str]:
        receipts, warnings = self._finished.values(), []
        if logs := sorted({log for each in receipts for log in each.logs}):
            others = f" and {plural(len(logs) - 1, 'other file')}" if len(logs) > 1 else ""
            warnings.append(
                f"{logs[0]}{others} grew during the runs. Such a file is taken to be the command's log: "
                "it is no part of the results, and changing it causes no new run."
            )
        if silent := sum(not any(each.sizes.values()) for each in receipts):
            warnings.append(f"{plural(silent, 'run')} printed nothing, and left nothing in {{out}}.")
        processors = sorted({each.run.processor for each in receipts})
        if self._setup.simulator.kind == NATIVE and len(processors) > 1:
            warnings.append(f"The times are from different processors: {listed(processors)}. Use one kind.")
        return warnings


def _logs(receipts: Sequence[Receipt]) -> set[str]:
    """The named files that some run made, or that grew in every run. What grew in only some was edited."""
    made = {log for each in receipts for log in each.logs if log not in each.simulator.files}
    return made | {
        log for each in receipts[:1] for log in each.logs if all(log in one.logs for one in receipts)
    }
