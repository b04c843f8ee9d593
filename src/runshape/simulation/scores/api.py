"""Scoring a suite from the simulated points of its workloads."""

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.simulation.estimate.api import combine, open_results
from runshape.simulation.estimate.figures import SECONDS
from runshape.simulation.estimate.points import Points, open_points
from runshape.simulation.estimate.settings import Settings
from runshape.simulation.scores.listing import Listed, read_listing
from runshape.simulation.scores.mean import geometric_mean, ratio_of
from runshape.simulation.scores.result import Rated, Score


def score(
    table: StrPath,
    *,
    clock: float | None = None,
    cache_bytes: int | None = None,
    any_length: bool = False,
    progress: Progress = no_progress,
) -> Score:
    """Estimate each workload's run time, its ratio to a reference time, and the ratios' geometric mean.

    `table` has the columns `workload`, `points`, `results` and `reference`, in seconds; for SimPoint's files
    also `weights` and `instructions`. These and the other arguments are as for `estimate`. Paths start at the
    table's folder, and `results` may be a pattern.
    """
    settings = Settings(clock=clock, cache_bytes=cache_bytes, any_length=any_length)
    listing, doubts = read_listing(table)
    rated, draws, warnings = [], [], list(doubts)
    for done, workload in enumerate(listing):
        progress("Estimating workloads", done, len(listing))
        try:
            points = _whole_run_points(workload)
            found = combine(points, [open_results(workload.results, points, ())], settings)
            if (seconds := found.metrics.get(SECONDS)) is None or seconds.estimate <= 0:
                raise RunshapeError("Its results give no time. Add --clock, or give them a column seconds.")
        except RunshapeError as error:
            raise RunshapeError(f"{workload.where}, {workload.name}: {error}") from error
        reference = workload.reference_seconds
        rated.append(Rated(workload.name, reference, seconds, ratio_of(reference, seconds)))
        draws.append(set(points.weights))
        warnings += (f"{workload.name}: {warning}" for warning in found.warnings)
    return Score(tuple(rated), geometric_mean([each.ratio for each in rated], draws), tuple(warnings))


def _whole_run_points(workload: Listed) -> Points:
    points = open_points(workload.points, workload.weights, None, workload.instructions)
    if points.is_stretch:
        raise RunshapeError(f"{workload.points} is one stretch, and says nothing of the run. Cut its points.")
    if not points.instructions:
        fix = points.warnings[-1] if points.regions else "Give it in a column instructions."
        raise RunshapeError(f"The run's length is not known. {fix}")
    return points
