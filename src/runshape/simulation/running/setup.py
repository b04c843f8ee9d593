"""Checks the simulator that the user names, and works out all that its runs have in common."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.jobs.named_files import FileState
from runshape.engines.launch import find_program, program_environment
from runshape.simulation.cutting.result import Regions
from runshape.simulation.running.dependencies import MAX_FOLDER_FILES, Dependencies, find_dependencies
from runshape.simulation.running.result import CHAMPSIM, COMMAND, NATIVE, Simulator
from runshape.simulation.running.template import has_placeholder, named_paths, names_to_link, template_words

_NEEDED_FORMAT = {CHAMPSIM: "champsim", NATIVE: "elf"}


@dataclass(frozen=True)
class Setup:
    simulator: Simulator
    program: str | None
    """Absolute. None if it differs from region to region."""
    words: tuple[str, ...]
    """The rest of the template."""
    links: tuple[str, ...]
    """What a run needs to see of the user's folder."""
    dependencies: Dependencies
    states: dict[str, FileState]
    """Of those, when the command started."""
    environment: dict[str, str]
    timeout_seconds: float | None


def set_up(
    kind: str,
    given: str,
    regions: Regions,
    *,
    depends: Sequence[StrPath],
    timeout: float | None,
) -> tuple[Setup, list[str]]:
    """With warnings. `given` is ChampSim's path, the template, or for native runs the machine's kind."""
    if (needed := _NEEDED_FORMAT.get(kind, regions.format)) != regions.format:
        fitting = [f"--{each}" for each, format in _NEEDED_FORMAT.items() if format == regions.format]
        raise RunshapeError(
            f"--{kind} runs regions of the format {needed}, and those in {regions.folder} are of the format "
            f"{regions.format}. Cut with --format {needed}, or use {' or '.join([*fitting, '--command'])}."
        )
    declared = [os.fspath(each) for each in depends]
    for path in declared:
        if not Path(path).exists():
            raise RunshapeError(f"{path}, which the simulator depends on, does not exist. Check the path.")
    cwd, environment = Path.cwd(), program_environment()
    words: tuple[str, ...] = ()
    program, paths, warnings = None, set(), []
    if kind == CHAMPSIM:
        is_here = "/" not in given and Path(given).is_file()
        program = _program(f"./{given}" if is_here else given, cwd, environment)
    elif kind == COMMAND:
        words = template_words(given)
        if not has_placeholder(words[0]):
            program, words = _program(words[0], cwd, environment), words[1:]
        paths = named_paths(words, regions.regions)
        if not has_placeholder(given, "file", "interval", "start"):
            warnings.append("The command has no {file}, so it is not told which region to run.")
    dependencies, unfollowed = find_dependencies([*paths, *filter(None, [program])], declared, cwd)
    warnings += (
        f"A change in {folder} will not be noticed, as it holds the current folder or over "
        f"{MAX_FOLDER_FILES:,} files. Name the files that matter with --depends."
        for folder in unfollowed
    )
    states = dependencies.states({})
    files = {dependencies.label(path): state.digest for path, state in states.items()}
    setup = Setup(
        simulator=Simulator(kind, given, files),
        program=program,
        words=words,
        links=names_to_link([*paths, *declared, *files], cwd),
        dependencies=dependencies,
        states=states,
        environment=environment,
        timeout_seconds=timeout,
    )
    return setup, warnings


def change_between(old: Simulator, new: Simulator, logs: set[str]) -> str | None:
    """What makes them different simulators, if anything. `logs` are no part of either."""
    if old.kind != new.kind:
        return "the kind of simulator"
    if new.kind != CHAMPSIM and old.command != new.command:
        return "the command" if new.kind == COMMAND else "the machine"
    names = sorted((old.files.keys() | new.files.keys()) - logs)
    if new.kind == CHAMPSIM and old.command != new.command:
        return None if sorted(old.files.values()) == sorted(new.files.values()) else "the simulator"
    return next((name for name in names if old.files.get(name) != new.files.get(name)), None)


def _program(name: str, cwd: Path, environment: dict[str, str]) -> str:
    try:
        return str(find_program(name, cwd, environment))
    except LaunchError as error:
        raise RunshapeError(str(error)) from error  # Its statuses are for verbs that pass on a program's.
