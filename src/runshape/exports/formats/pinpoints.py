"""Points for Pin and SDE."""

from runshape.exports.request import COUNTED, Request
from runshape.exports.result import Exported
from runshape.exports.simulators import write_regions
from runshape.simulation.pinpoints import pinpoints_files

READS = COUNTED
TAKES_POINTS = True
REP = "each"


def write(request: Request) -> Exported:
    return write_regions(request, pinpoints_files, REP, one_warmup=True)
