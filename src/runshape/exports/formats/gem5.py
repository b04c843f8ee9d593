"""Points for gem5."""

from runshape.exports.request import COUNTED, Request
from runshape.exports.result import Exported
from runshape.exports.simulators import write_regions
from runshape.simulation.gem5.scripts import gem5_files

READS = COUNTED
TAKES_POINTS = True
REP = "once"


def write(request: Request) -> Exported:
    return write_regions(request, gem5_files, REP, one_warmup=True)
