"""SimPoint's two files: the points, and their weights."""

from runshape.exports.request import COUNTED, Request
from runshape.exports.result import Exported
from runshape.io.files import write_together
from runshape.phases.result import Phases
from runshape.phases.simpoint.point_files import point_files

READS = COUNTED
TAKES_POINTS = True


def write(request: Request) -> Exported:
    phases = request.points()
    texts = point_files(phases.points, request.output)
    request.check_outputs(*texts)
    write_together(texts.items())
    warnings = phases.warnings
    if isinstance(phases, Phases) and phases.processes:
        warnings += (
            "These numbers are of slices of all threads' work, which a simulator finds only by their "
            "markers.",
        )
    if phases.skipped_instructions:
        warnings += (
            "These interval numbers count from the region of interest: "
            f"the simulator must first skip {phases.skipped_instructions:,} instructions.",
        )
    return Exported(tuple(map(str, texts)), phases.interval_length, warnings)
