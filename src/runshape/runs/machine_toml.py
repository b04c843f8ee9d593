"""Reads the description of a modelled machine."""

import tomllib
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.plain_json import from_json
from runshape.io.toml_file import check_keys, read_toml
from runshape.runs.machine import Machine

_MAX_SIZE_KIB = 1 << 20
_MAX_WAYS = 64
_MAX_COUNTERS = 1 << 24
_MAX_CYCLES = 100_000


def read_machine(path: StrPath | None) -> Machine:
    """The default machine, with the settings of the file in place of its own."""
    default = resources.files("runshape.runs") / "default_machine.toml"
    settings = tomllib.loads(default.read_text(encoding="utf-8"))
    if path is None:
        return from_json(Machine, settings)

    given: dict[str, Any] = {"name": Path(path).stem, **read_toml(path)}
    check_keys(given, [*settings, "l2"], str(path))
    for key, value in given.items():
        if isinstance(value, dict) and isinstance(like := settings.get(key, settings["ll"]), dict):
            check_keys(value, like, f"[{key}] in {path}")
            value = {**settings.get(key, {}), **value}
        settings[key] = value
    try:
        machine = from_json(Machine, settings)
    except ValueError as error:
        raise RunshapeError(
            f"{path}: {error}. Give numbers without quotes or units, and whole ones except for cycles."
        ) from error
    if problem := next(machine_problems(machine), None):
        raise RunshapeError(f"{path}: {problem}.")
    return machine


def machine_problems(machine: Machine) -> Iterator[str]:
    if machine.line_bytes not in (32, 64, 128, 256):
        yield "line_bytes must be 32, 64, 128 or 256"
    if not 0 < machine.base_cpi <= _MAX_CYCLES:
        yield f"base_cpi must be above 0 and at most {_MAX_CYCLES:,}"
    if not all(0 <= cycles <= _MAX_CYCLES for cycles in machine.event_cycles.values()):
        yield f"miss_cycles must be from 0 to {_MAX_CYCLES:,}"
    for name, level in machine.caches.items():
        if not 1 <= level.size_kib <= _MAX_SIZE_KIB:
            yield f"{name}.size_kib must be from 1 to {_MAX_SIZE_KIB:,}"
        if not 1 <= level.ways <= _MAX_WAYS:
            yield f"{name}.ways must be from 1 to {_MAX_WAYS}"
        sets = level.size_kib * 1024 / (level.ways * machine.line_bytes)
        is_first = name.startswith("l1")
        if sets % 1 or (is_first and not _is_power_of_two(int(sets))):
            need = "a power of two" if is_first else "a whole number"
            yield f"{name} would have {sets:g} sets, which must be {need}. Change its size_kib or ways"
    branches = machine.branches
    if not _is_power_of_two(branches.counters) or branches.counters > _MAX_COUNTERS:
        yield f"branches.counters must be a power of two, at most {_MAX_COUNTERS:,}"
    if not _is_power_of_two(branches.targets) or branches.targets > branches.counters:
        yield "branches.targets must be a power of two, at most branches.counters"
    if not 0 <= branches.history_bits < branches.counters.bit_length():
        yield f"branches.history_bits must be from 0 to {branches.counters.bit_length() - 1} with these"


def _is_power_of_two(number: int) -> bool:
    return number > 0 and number.bit_count() == 1
