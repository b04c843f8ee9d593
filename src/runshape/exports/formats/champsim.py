"""Points for ChampSim."""

from runshape.exports.request import COUNTED, Request
from runshape.exports.result import Exported
from runshape.exports.simulators import write_regions
from runshape.simulation.champsim.scripts import champsim_files

READS = COUNTED
TAKES_POINTS = True
REP = "each"


def write(request: Request) -> Exported:
    return write_regions(request, champsim_files, REP, one_warmup=False)
