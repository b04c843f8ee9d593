"""The listing of a folder of results, results.json, and how it is paired with its regions."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.jobs.named_files import file_state
from runshape.inputs import RESULTS_NAME, Kind, open_input
from runshape.io.files import write_text
from runshape.io.plain_json import check_schema, json_text, public_fields, read_json
from runshape.simulation.cutting.result import Regions
from runshape.simulation.running.result import CHAMPSIM, COMMAND, NATIVE, STATUSES, RegionResult, Simulation

SCHEMA = 1
_NEWER_LISTING_BYTES = 128 << 20


def save_results(simulation: Simulation, folder: Path) -> None:
    write_text(folder / RESULTS_NAME, json_text({"schema": SCHEMA, **public_fields(simulation)}))


def load_results(path: StrPath) -> Simulation:
    """Read what `simulate` wrote, given its folder or its results.json."""
    listing = Path(path) / RESULTS_NAME if (Path(path) / RESULTS_NAME).is_file() else Path(path)
    simulation = open_input(listing, Kind.RESULTS).saved(Simulation, _check)
    return replace(simulation, folder=str(listing.parent))


def check_replaceable(folder: Path, *, is_marked: bool) -> None:
    """It must be new, empty or a folder of results. If it `is_marked` as one, its listing may be damaged."""
    if folder.exists() and not folder.is_dir():
        raise RunshapeError(f"{folder} exists and is not a folder. Name a new or empty folder.")
    if (folder / RESULTS_NAME).exists():
        try:
            load_results(folder)
            return
        except RunshapeError:
            document = None
        with suppress(RunshapeError):
            document = read_json(folder / RESULTS_NAME, _NEWER_LISTING_BYTES, "")
        check_schema(document, str(folder / RESULTS_NAME), SCHEMA)
    if not is_marked and any(folder.glob("*")):
        raise RunshapeError(f"{folder} holds other files than results. Name a new or empty folder.")


def results_of(regions: Regions, simulation: Simulation) -> tuple[RegionResult, ...]:
    """A finished result for each region, in their order. Results of any other regions are refused.

    A region's file need not have been kept. If it has, it must be the one that was simulated.
    """
    by_file = {each.file: each for each in simulation.results}
    again = f"Run `runshape simulate` on {regions.folder}"
    results = []
    for region in regions.regions:
        result = by_file.get(region.file)
        state = file_state(str(Path(regions.folder, region.file)), True, {})
        if (
            not result
            or (result.start, result.length, result.warmup) != (region.start, region.length, region.warmup)
            or (state and result.is_finished and state.digest != result.digest)
        ):
            raise RunshapeError(
                f"{simulation.folder} holds results of other regions than those in {regions.folder}: "
                f"interval {region.interval} {'differs' if result else 'is missing'}. {again}."
            )
        if not result.is_finished:
            ending = "failed" if result.status == "failed" else "is not finished"
            raise RunshapeError(f"Interval {region.interval} {ending} in {simulation.folder}. {again} again.")
        results.append(result)
    return tuple(results)


def _check(simulation: Simulation) -> None:
    kind = simulation.simulator.kind
    if kind not in (CHAMPSIM, COMMAND, NATIVE):
        raise ValueError(f"there is no simulator of the kind {kind}")
    if not simulation.results or len({each.file for each in simulation.results}) < len(simulation.results):
        raise ValueError("it must list each region once")
    for each in simulation.results:
        if each.status not in STATUSES or (each.is_finished and not each.runs):
            raise ValueError(f"interval {each.interval} has an impossible status")
        for run in each.runs:
            if not all(map(_is_within, (run.folder, *run.files))):
                raise ValueError(f"the output of interval {each.interval} is not in the folder")
            lacks_time = kind == NATIVE and not run.figures.get("nanoseconds")
            if lacks_time or min(run.figures.values(), default=0) < 0:
                raise ValueError(f"interval {each.interval} has an impossible figure")


def _is_within(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and "\0" not in name
