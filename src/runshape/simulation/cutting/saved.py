"""A folder of regions: regions.json, the files that it lists, and the phases that they were cut from."""

from dataclasses import replace
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.inputs import REGIONS_NAME, Kind, open_input
from runshape.io.files import write_text
from runshape.io.plain_json import json_text, public_fields
from runshape.simulation.cutting.result import FORMATS, Regions

SCHEMA = 1
PHASES_NAME = "regions.phases.json"
"""Absent where a single stretch was cut."""


def save_regions(regions: Regions, folder: Path) -> None:
    write_text(folder / REGIONS_NAME, json_text({"schema": SCHEMA, **public_fields(regions)}))


def load_regions(path: StrPath) -> Regions:
    """Read what `cut` wrote, given its folder or its regions.json."""
    listing = Path(path) / REGIONS_NAME if (Path(path) / REGIONS_NAME).is_file() else Path(path)
    regions = open_input(listing, Kind.REGIONS).saved(Regions, _check)
    return replace(regions, folder=str(listing.parent))


def _check(regions: Regions) -> None:
    if regions.format not in FORMATS:
        raise ValueError(f"there is no format called {regions.format}")
    for each in regions.regions:
        if "/" in each.file or "\0" in each.file or each.file in ("", ".", ".."):
            raise ValueError(f"the file of interval {each.interval} is not in the folder")
        if min(each.length, each.instructions) < 1 or not 0 <= each.replay <= each.warmup or each.start < 0:
            raise ValueError(f"interval {each.interval} has an impossible start or length")
    if len({each.file for each in regions.regions}) < len(regions.regions):
        raise ValueError("two regions have the same file")
    weights = [each.weight for each in regions.regions]
    if min(weights, default=0) <= 0 or abs(sum(weights) - 1) > 1e-6:
        raise ValueError("the weights are not positive with a sum of 1")
