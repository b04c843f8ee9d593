"""Regions of a whole program, as LooppointJsonLoader of gem5's standard library reads them."""

from collections.abc import Iterator

from runshape.base.errors import RunshapeError
from runshape.base.wording import listed, percent_text
from runshape.exports.request import Request
from runshape.exports.result import Exported
from runshape.inputs import Kind
from runshape.io.files import write_text
from runshape.io.plain_json import json_text
from runshape.phases.result import Phases, Point
from runshape.runs.code import GlobalMarker

READS = (Kind.RECORDING, Kind.PHASES)
STREAM = "all"


def write(request: Request) -> Exported:
    """gem5 works out the counts from a checkpoint by itself, as it takes that."""
    request.check_outputs(request.output)
    phases = request.phases()
    if not phases.processes:
        raise RunshapeError("These phases are of one thread. Find them with `runshape phases --stream all`.")
    if len({point.process for point in phases.points}) > 1:
        raise RunshapeError(
            "The points are in several processes, and gem5 counts markers in one. Record one alone."
        )
    regions = {
        str(point.interval): _region(point, phases) for point in sorted(phases.points, key=lambda p: p.start)
    }
    write_text(request.output, json_text(regions))
    command = f'give it to gem5 as LooppointJsonLoader("{request.output}")'
    return Exported(
        (str(request.output),),
        phases.interval_length,
        (*phases.warnings, *_warnings(phases)),
        command=command,
    )


def _region(point: Point, phases: Phases) -> dict[str, object]:
    if not (point.begin and point.end):
        raise RunshapeError(
            f"Slice {point.interval} has no end, since its process did not exit. Record a whole run."
        )
    region: dict[str, object] = {
        "simulation": {"start": _edge(point.begin, "global"), "end": _edge(point.end, "global")},
        "multiplier": point.weight * phases.instructions / point.length,
    }
    if point.warmup_begin:
        region["warmup"] = {"start": _edge(point.warmup_begin, "count"), "end": _edge(point.begin, "count")}
    return region


def _edge(marker: GlobalMarker, count_key: str) -> dict[str, int]:
    return {"pc": marker.address, count_key: marker.count}


def _warnings(phases: Phases) -> Iterator[str]:
    edges = (edge for point in phases.points for edge in (point.warmup_begin, point.begin, point.end))
    if len(modules := sorted({edge.module.rpartition("/")[2] for edge in edges if edge})) > 1:
        yield (
            f"The markers are in {listed(modules)}, at link-time addresses, and gem5 compares run-time ones. "
            "Link with -static, and record again."
        )
    if cold := sum(point.weight for point in phases.points if not point.warmup_begin):
        yield f"The first slice, of weight {percent_text(cold)}, has no warm-up, as in the run."
