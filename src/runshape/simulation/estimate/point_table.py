"""Each point's cost as a table, by which a large sample chooses the few points of later designs."""

from collections.abc import Sequence

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.csv_output import write_csv
from runshape.simulation.estimate.figures import SECONDS, Design

_HEADINGS = {"cpi": "cpi", SECONDS: "seconds_rate"}


def write_point_table(path: StrPath, intervals: Sequence[int], designs: Sequence[Design]) -> None:
    """Per instruction as the recording counts them, so a region that `rep` stretches costs that much more."""
    columns = {}
    for prefix, design in zip(("", "versus_"), designs, strict=False):
        cost = next((name for name in _HEADINGS if name in design.kinds), None)
        if cost is None:
            raise RunshapeError("The results have neither cycles nor seconds for --table. Leave it out.")
        columns[prefix + _HEADINGS[cost]] = design.amounts(cost).tolist()
    write_csv(path, ["interval", *columns], sorted(zip(intervals, *columns.values(), strict=True)))
