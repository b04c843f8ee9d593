"""What the exports for simulators share: their result, and the table of markers."""

from dataclasses import dataclass
from pathlib import Path

from runshape.io.csv_output import write_csv
from runshape.runs.code import Marker
from runshape.simulation.regions import Regions


@dataclass(frozen=True)
class SimulatorFiles:
    texts: dict[Path, str]
    markers_path: Path
    command: str
    """How the simulator is given them."""
    warnings: tuple[str, ...] = ()


def point_names(plan: Regions) -> list[str]:
    """Numbered by start, with leading zeros, so that a shell lists them in that order."""
    digits = len(str(len(plan.regions) - 1))
    return [f"point{number:0{digits}}" for number in range(len(plan.regions))]


def write_markers(plan: Regions, path: Path) -> None:
    """A row per point. A marker that is not known, such as the one at the run's end, has empty cells."""
    header = ["point", "interval", "weight", "start", "length", "warmup"]
    header += (
        f"{moment}_{part}"
        for moment in ("warmup", "start", "end")
        for part in ("module", "address", "count", "offset")
    )
    rows = (
        [
            *(number, each.point.interval, each.weight, each.start, each.length, each.warmup),
            *_cells(each.warmup_marker),
            *_cells(each.point.start_marker),
            *_cells(each.point.end_marker),
        ]
        for number, each in enumerate(plan.regions)
    )
    write_csv(path, header, rows)


def _cells(marker: Marker | None) -> tuple[object, ...]:
    return (marker.module, hex(marker.address), marker.count, marker.offset) if marker else (None,) * 4
