"""Reads SUITE.toml."""

import os
import re
import unicodedata
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from runshape.base.arguments import StrPath
from runshape.base.counts import parse_count
from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.inputs import Kind, open_input
from runshape.io.compression import input_name
from runshape.io.keys import character_name, first_invisible, key_text, nearest_key
from runshape.io.text import read_text
from runshape.io.toml_file import LIMIT_BYTES, check_keys, read_toml
from runshape.runs.machine_toml import read_machine
from runshape.suite.result import BatchQueue, SuitePlan, Workload

MAX_WORKLOADS = 1000
QUEUE_CLASSES = {
    "slurm": "SLURMCluster",
    "pbs": "PBSCluster",
    "htcondor": "HTCondorCluster",
    "lsf": "LSFCluster",
    "sge": "SGECluster",
}

_MAX_NAME_BYTES = 200
_MAX_POINTS = 10_000
_COUNTS = ("interval", "skip", "length")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_HEADER = re.compile(r"""\s*\[\[\s*["']?workload["']?\s*\]\]""")


def read_suite(path: StrPath) -> SuitePlan:
    """The whole file is checked before anything runs. Relative paths start at its folder."""
    name, document = input_name(path), read_toml(open_input(path, Kind.SETTINGS), _COUNTS)
    check_keys(document, ("workload", "defaults", "cluster"), name)
    tables = document.get("workload", [])
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        raise RunshapeError(f"{name}: start each workload with [[workload]], in double brackets.")
    if not tables:
        raise RunshapeError(f"{name} has no workloads. Add a [[workload]] with a name and a command.")
    if len(tables) > MAX_WORKLOADS:
        raise RunshapeError(f"{name} has more than {MAX_WORKLOADS:,} workloads. Split it.")
    for key in ("defaults", "cluster"):
        if not isinstance(document.get(key, {}), dict):
            raise RunshapeError(f"{name}: {key} must be one table. Start it with [{key}].")

    is_file = Path(path).is_file()
    base = Path(path).absolute().parent.resolve() if is_file else Path.cwd()
    readers = _readers(base)
    shared = {key: read for key, read in readers.items() if key != "name"}
    defaults = {"cwd": str(base), **_settings(document.get("defaults", {}), shared, f"{name}: [defaults]")}
    lines = read_text(path, LIMIT_BYTES).splitlines() if is_file else []
    starts = [number for number, line in enumerate(lines, 1) if _HEADER.match(line)]

    workloads: dict[str, Workload] = {}
    for index, table in enumerate(tables):
        where = f"{name}, line {starts[index]}" if len(starts) == len(tables) else name
        label = table.get("name")
        shown = printable(shortened(label, 60)) if label and isinstance(label, str) else index + 1
        where += f": workload {shown}"
        workload = _workload(defaults, _settings(table, readers, where), where)
        # Some shared file systems do not tell such names apart.
        other = workloads.setdefault(unicodedata.normalize("NFC", workload.name).casefold(), workload)
        if other is not workload:
            raise RunshapeError(
                f"{where} would share a folder with {other.name} above. Give it another name."
            )
    queue = _queue(document["cluster"], base, f"{name}: [cluster]") if "cluster" in document else None
    return SuitePlan(str(base / Path(path).name) if is_file else name, tuple(workloads.values()), queue)


def _workload(defaults: dict[str, Any], own: dict[str, Any], where: str) -> Workload:
    overridden = {"points", "max_points"} if {"points", "max_points"} & set(own) else set()
    if own.get("detail") == "code":
        overridden.add("machine")
    settings = {key: value for key, value in defaults.items() if key not in overridden} | own
    settings["env"] = defaults.get("env", {}) | own.get("env", {})
    for key, example in (("name", '"xz"'), ("command", '["xz", "-k", "input"]')):
        if key not in settings:
            raise RunshapeError(f"{where} has no {key}. Add one, such as {key} = {example}.")
    workload = Workload(**settings)
    if workload.points and workload.max_points:
        raise RunshapeError(f"{where} has both points and max_points. Leave out one.")
    if workload.error_bars and 1 in (workload.points, workload.max_points):
        raise RunshapeError(f"{where}: one point gives no error bars. Ask for 20 or more.")
    if workload.machine and workload.detail == "code":
        raise RunshapeError(f'{where}: a machine is only modelled with detail = "memory". Leave out one.')
    return workload


def _settings(table: dict[str, Any], readers: dict[str, Callable[[Any], Any]], where: str) -> dict[str, Any]:
    check_keys(table, readers, where)
    settings = {}
    for key, value in table.items():
        try:
            settings[key] = readers[key](value)
        except (ValueError, RunshapeError) as error:
            raise RunshapeError(f"{where}, {key}: {shortened(str(error), 400)}") from error
    return settings


def _readers(base: Path) -> dict[str, Callable[[Any], Any]]:
    path = partial(_path, base)

    def paths(value: Any) -> tuple[str, ...]:
        return tuple(map(path, value if isinstance(value, list) else [value]))

    def machine(value: Any) -> str:
        read_machine(path(value))
        return path(value)

    return {
        "name": _name,
        "command": _command,
        "cwd": path,
        "stdin": path,
        "env": _environment,
        "timeout": _seconds,
        "inputs": paths,
        "outputs": paths,
        "exit_statuses": _statuses,
        "interval": partial(parse_count, least=1),
        "detail": _detail,
        "machine": machine,
        "from_function": _text,
        "skip": partial(parse_count, least=0),
        "length": partial(parse_count, least=1),
        "points": _points,
        "max_points": _points,
        "error_bars": _switch,
        "seed": partial(parse_count, least=0),
    }


def _need(condition: object, fix: str) -> None:
    if not condition:
        raise ValueError(fix)


def _text(value: Any) -> str:
    _need(isinstance(value, str) and value and "\0" not in value, "give some text, in quotes.")
    return str(value)


def _path(base: Path, value: Any) -> str:
    return str(base / os.path.expanduser(_text(value)))  # noqa: PTH111, as Path's raises for an unknown user.


def _name(value: Any) -> str:
    name = _text(value)
    if invisible := first_invisible(name):
        raise ValueError(f"it has {character_name(invisible)}. It names a folder, so type it without.")
    _need(
        "/" not in name and name == name.strip() and not name.startswith("."),
        "it names a folder, so leave out slashes, a first dot and outer spaces.",
    )
    _need(len(name.encode()) <= _MAX_NAME_BYTES, f"shorten it to {_MAX_NAME_BYTES} bytes.")
    _need(
        name.lower() not in ("index.html", "summary.json") and not name.lower().endswith(".failed"),
        "the suite uses index.html, summary.json and NAME.failed itself. Choose another.",
    )
    return name


def _command(value: Any) -> tuple[str, ...]:
    _need(
        isinstance(value, list) and value and value[0],
        'give a list, such as ["xz", "-k", "input"], or ["sh", "-c", "..."] for a shell.',
    )
    return tuple(map(_word, value))


def _word(value: Any) -> str:
    # A fraction or a date would not reach the program as it was spelled.
    _need(type(value) in (str, int), f"put {value} in quotes.")
    _need("\0" not in str(value), "a program cannot be given a NUL character. Remove it.")
    return str(value)


def _environment(value: Any) -> dict[str, str]:
    _need(isinstance(value, dict), 'give a table, such as { LC_ALL = "C" }.')
    for name in value:
        _need(re.fullmatch(r"[^=\0]+", name), f"{name!r} cannot be a variable's name. Change it.")
    return {name: _word(each) for name, each in value.items()}


def _seconds(value: Any) -> float:
    if isinstance(value, str) and (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", value)):
        value = float(found[1]) * _UNIT_SECONDS[found[2] or "s"]
    _need(
        type(value) in (int, float) and 0 < value < 1e9, 'give seconds above 0, or a time like "90m" or "2h".'
    )
    return float(value)


def _statuses(value: Any) -> tuple[int, ...]:
    _need(
        isinstance(value, list) and value and all(type(each) is int and 0 <= each < 256 for each in value),
        "give a list of numbers from 0 to 255, such as [0, 1].",
    )
    return tuple(value)


def _detail(value: Any) -> str:
    _need(value in ("code", "memory"), 'choose "code" or "memory".')
    return str(value)


def _points(value: Any) -> int:
    _need(type(value) is int and 1 <= value <= _MAX_POINTS, f"give a number from 1 to {_MAX_POINTS:,}.")
    return int(value)


def _switch(value: Any) -> bool:
    _need(isinstance(value, bool), "give true or false, without quotes.")
    return bool(value)


def _queue(table: dict[str, Any], base: Path, where: str) -> BatchQueue:
    settings = {key.replace("-", "_"): value for key, value in table.items()}
    for key in table:
        if "-" in key and key.replace("-", "_") in table:
            raise RunshapeError(f"{where} has both {key} and {key.replace('-', '_')}. Keep one.")
        if "kind" not in table and nearest_key(key, ["kind"]):
            raise RunshapeError(f"{where} has no setting called {key_text(key)}. Did you mean kind?")
    kind, jobs = str(settings.pop("kind", "")).lower(), settings.pop("jobs", 1)
    if kind not in QUEUE_CLASSES:
        raise RunshapeError(f"{where} needs a kind. Choose from {', '.join(QUEUE_CLASSES)}.")
    for key, count in (("jobs", jobs), ("cores", settings.get("cores", 1))):
        if type(count) is not int or count < 1:
            raise RunshapeError(f"{where}, {key}: give a whole number above 0.")
    for key in ("processes", "n_workers", "asynchronous"):
        if key in settings:
            raise RunshapeError(f"{where} cannot set {key}. Use jobs, and cores for the workloads in each.")
    folders = {key: partial(_path, base) for key in ("log_directory", "shared_temp_directory")}
    settings |= _settings({key: settings[key] for key in folders if key in settings}, dict(folders), where)
    return BatchQueue(kind, jobs, settings)
