"""An accelerator's TOML file. Whatever it leaves out keeps its default, and only `area_budget` explores."""

from dataclasses import fields
from typing import Any

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened
from runshape.inputs import Kind, open_input
from runshape.io.toml_file import check_keys, read_toml
from runshape.loops.result.accelerator import DEFAULT_AREA_BUDGET, MOST, Areas, Delays, Design

_LEAST, _LARGEST = 0.01, 1e6


def read_accelerator(path: StrPath | None) -> Design:
    if not path:
        return Design(area_budget=DEFAULT_AREA_BUDGET)
    given = open_input(path, Kind.SETTINGS)
    settings, name = read_toml(given), given.name
    check_keys(settings, [each.name for each in fields(Design)], name)
    for key in ("unroll", "partitions") if "area_budget" in settings else ():
        if key in settings:
            raise RunshapeError(
                f"{name}: with area_budget, {key} is chosen for each loop. Remove one of them."
            )
    delays = _table(settings.pop("delay_ns", {}), "delay_ns", Delays, name)
    areas = _table(settings.pop("area", {}), "area", Areas, name)
    return Design(
        **{key: checked_setting(key, value, name) for key, value in settings.items()},
        delay_ns=Delays(**delays),
        area=Areas(**areas),
    )


def _table(given: object, title: str, kind: type[Delays | Areas], name: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise RunshapeError(
            f"{name}: {title} must be a table. Write [{title}], and then lines like load = 2."
        )
    check_keys(given, [each.name for each in fields(kind)], f"[{title}] in {name}")
    return {key: checked_setting(key, value, name) for key, value in given.items()}


def checked_setting(key: str, value: Any, where: str) -> Any:
    if key in ("pipelining", "regroup"):
        is_valid, wanted = isinstance(value, bool), "true or false"
    elif key in MOST:
        is_valid = type(value) is int and 1 <= value <= MOST[key] and value.bit_count() == 1
        wanted = f"a power of two from 1 to {MOST[key]}"
    else:
        least = 0 if key == "launch_ns" else _LEAST
        is_valid = type(value) in (int, float) and least <= value <= _LARGEST
        wanted = f"a number from {least} to {_LARGEST:,.0f}"
        value = float(value) if is_valid else value
    if not is_valid:
        raise RunshapeError(f"{where}: {key} is {shortened(repr(value), 40)}. Make it {wanted}.")
    return value
