"""An estimate, as `runshape estimate --json` prints it."""

from runshape.base.arguments import StrPath
from runshape.inputs import Kind, open_input
from runshape.simulation.estimate.result import Estimate


def load_estimate(path: StrPath) -> Estimate:
    return open_input(path, Kind.ESTIMATE).saved(Estimate, _check)


def _check(estimate: Estimate) -> None:
    if not estimate.metrics.keys() - {"speedup"}:
        raise ValueError("it has no metrics")
    if estimate.versus and "speedup" not in estimate.metrics:
        raise ValueError("its second design has no speed-up")
    for name, figure in (*estimate.metrics.items(), *(estimate.versus or {}).items()):
        if (figure.low is None) != (figure.high is None) or (
            figure.more_points is not None and not figure.estimate
        ):
            raise ValueError(f"the bounds of {name} are impossible")
    if (regions := estimate.regions) and any(
        len(each) != 2 for each in (regions.lengths, regions.warmups or (0, 0))
    ):
        raise ValueError("the lengths of its regions are no range")
    if estimate.is_stretch and not estimate.instructions:
        raise ValueError("its stretch has no length")
