"""From a build command and a training command to a faster binary."""

import os
import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from runshape.base.arguments import StrPath, command_words, whole_number, working_folder
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.speedup import LEAST_PAIRS, paired_speedup, turns_within
from runshape.engines.launch import program_environment
from runshape.engines.native.bursts import why_no_bursts
from runshape.inference.result import Profile
from runshape.inputs import PGO_NAME
from runshape.io.files import write_together
from runshape.io.plain_json import json_text, public_fields
from runshape.pgo.builds import PLACEHOLDER, Builder, needs_no_quotes, put_in_place
from runshape.pgo.result import PgoBuild
from runshape.pgo.toolchains import Toolchain, find_bolt, likely_toolchain, toolchain_of
from runshape.pgo.training import trained_profile
from runshape.pgo.trials import Outcome, Trials

_LOG_NAME = "build.log"
_TIMING_SECONDS, _USUAL_TURNS, _MOST_TURNS = 30, range(10, 41), 500


def build_with_pgo(
    command: Sequence[StrPath],
    output: StrPath,
    *,
    build: str,
    binary: StrPath,
    test: Sequence[StrPath] | None = None,
    bolt: bool = False,
    turns: int | None = None,
    stdin: StrPath | None = None,
    compare: Sequence[StrPath] = (),
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    notify: Callable[[str], None] = lambda line: None,
    progress: Progress = no_progress,
) -> PgoBuild:
    """Build `binary`, sample `command`, build it again with that profile, and time both builds.

    `build` is a shell command, with {flags} where the compiler's flags go. `test` is the command to time, by
    default `command`. Both run many times, with the file `stdin` as their input. Their exit status, their
    output and the files in `compare` must stay the same. With `bolt`, BOLT then lays the code out from a
    second profile. The folder `output` gets the profile, the flags and both binaries. `notify` is told of
    each step.
    """
    if PLACEHOLDER not in build:
        raise RunshapeError(f"The build command has no {PLACEHOLDER}. Put it among the compiler's flags.")
    training, directory = command_words(command), working_folder(cwd)
    timed = command_words(test) if test else training
    turns = turns and whole_number("turns", turns, least=LEAST_PAIRS, most=_MOST_TURNS)
    bolt_program = find_bolt() if bolt else None
    environment = program_environment() if env is None else env
    place = Path(os.path.realpath(directory / binary))
    stdin_path, compared_paths = directory / stdin if stdin else None, [directory / each for each in compare]
    trials = Trials(place, directory, environment, stdin_path, compared_paths)
    with trials.opened_stdin():
        folder = _claimed(Path(output).absolute(), place)
    builder = Builder(build, place, directory, environment, folder / _LOG_NAME)

    notify("Building without a profile.")
    toolchain, flags = _build_plain(builder, bolt)
    plain = builder.keep(folder / "plain")
    commands = [training] if timed == training else [training, timed]
    expected = [[_succeeded(trials.run(plain, each), each) for _ in range(2)] for each in commands]
    try:
        notify(f"Sampling the training command, for {toolchain.name}.")
        profiles = [trained_profile(trials, plain, training, folder / toolchain.profile_name, progress)]
        notify("Building with the profile.")
        used_flags = _build_with(
            builder, toolchain, flags, folder / toolchain.profile_name, profiles[0], plain
        )
        best, bolt_command = builder.keep(folder / "pgo"), None
        if bolt_program:
            notify("Sampling that build, for BOLT.")
            profiles.append(trained_profile(trials, best, training, folder / "bolt.fdata", progress))
            best, bolt_command = _run_bolt(builder, bolt_program, profiles[-1], best, folder / "bolt")
        if timed != training:
            _compared(expected[0], [trials.run(best, training)], best)
        notify("Timing both builds.")
        turns = turns or turns_within(_TIMING_SECONDS, expected[-1][-1].seconds, _USUAL_TURNS)
        outcomes = trials.in_turns({"plain": plain, "best": best}, timed, turns, progress)
        compared, varying = _compared(expected[-1] + outcomes["plain"], outcomes["best"], best)
    except BaseException:
        with suppress(OSError):
            put_in_place(plain, place)
        raise
    put_in_place(best, place)

    before, after = ([each.seconds for each in outcomes[name]] for name in ("plain", "best"))
    warnings = [
        f"{each} differs between runs of the plain build, so it was not compared." for each in varying
    ]
    if reason := why_no_bursts():
        warnings.append(f"The profile is from timer samples, which gain less than bursts: {reason}.")
    warnings += (each.coverage.text() for each in profiles if each.coverage and not each.coverage.is_enough)
    result = PgoBuild(
        str(folder / toolchain.profile_name),
        str(best),
        str(plain),
        *paired_speedup(before, after),
        compiler=toolchain.name,
        flags=shlex.join(used_flags),
        variables=dict(toolchain.variables),
        bolt_command=bolt_command,
        evidence=profiles[0].evidence,
        timed_command=tuple(timed),
        is_training_timed=timed == training,
        plain_seconds=tuple(before),
        seconds=tuple(after),
        compared=compared,
        warnings=tuple(dict.fromkeys((*(text for each in profiles for text in each.warnings), *warnings))),
    )
    document = json_text({"schema": 1, **public_fields(result)})
    write_together([(folder / "flags.txt", result.flags + "\n"), (folder / PGO_NAME, document)])
    return result


def _claimed(folder: Path, binary: Path) -> Path:
    if folder.exists() and (
        not folder.is_dir() or (any(folder.iterdir()) and not (folder / _LOG_NAME).exists())
    ):
        raise RunshapeError(f"{folder} holds something else. Name a new folder, or one that `pgo` wrote.")
    if binary.parent in (Path(os.path.realpath(folder / name)) for name in ("plain", "pgo", "bolt")):
        raise RunshapeError(f"{binary} is where its copies go. Name another output.")
    write_together([(folder / _LOG_NAME, "")])
    for name in (PGO_NAME, "flags.txt"):
        (folder / name).unlink(missing_ok=True)
    return folder


def _build_plain(builder: Builder, bolt: bool) -> tuple[Toolchain, list[str]]:
    """Also gives the flags that every build has."""
    likely = likely_toolchain(builder.command, builder.environment)
    if bolt and likely.bolt_flags is None:
        raise RunshapeError(f"BOLT cannot rewrite a {likely.name} program. Leave out --bolt.")
    builder.build(likely, [*likely.flags, *likely.plain_flags])
    found = toolchain_of(builder.binary, likely)
    flags = [*found.flags, *(found.bolt_flags or ())] if bolt else [*found.flags]
    if flags != [*likely.flags]:
        builder.build(found, [*flags, *found.plain_flags])
    return found, flags


def _build_with(
    builder: Builder, toolchain: Toolchain, flags: list[str], path: Path, profile: Profile, plain: Path
) -> list[str]:
    """Returns the flags for the user's own builds."""
    flags = [*flags, *shlex.split(profile.next_step or "")]
    with tempfile.TemporaryDirectory() as scratch:
        link = path if needs_no_quotes(path) else Path(scratch, path.name)
        if link != path:
            link.symlink_to(path)
        builder.build(toolchain, [flag.replace(str(path), str(link)) for flag in flags])
    if builder.binary.read_bytes() == plain.read_bytes():
        raise RunshapeError(
            f"{builder.binary} is the same with the profile as without. The build must optimise, pass "
            f"{PLACEHOLDER} to the compiler, and compile everything again."
        )
    return flags


def _run_bolt(
    builder: Builder, program: str, profile: Profile, build: Path, folder: Path
) -> tuple[Path, str]:
    """The new binary, and the command that made it."""
    folder.mkdir(exist_ok=True)
    _name, _binary, _to, _default, *options = shlex.split(profile.next_step or "")
    command = shlex.join([program, str(build), "-o", str(folder / build.name), *options])
    builder.run(command, builder.environment, "BOLT")
    return folder / build.name, command


def _succeeded(outcome: Outcome, command: Sequence[str]) -> Outcome:
    if outcome.exit_status:
        said = f": {outcome.last_message}" if outcome.last_message else ""
        raise RunshapeError(
            f"{command[0]} ends with status {outcome.exit_status} in the plain build{said}\n"
            "Give a command that succeeds each time that it is run."
        )
    if missing := [name for name, digest in outcome.digests.items() if digest is None]:
        raise RunshapeError(f"{command[0]} wrote no file {missing[0]}. Check --compare.")
    return outcome


def _compared(plain: list[Outcome], best: list[Outcome], build: Path) -> tuple[tuple[str, ...], list[str]]:
    """What stayed the same, and what varies in the plain build too."""
    same = [
        name
        for name, digest in plain[0].digests.items()
        if all(each.digests[name] == digest for each in plain)
    ]
    for outcome in best:
        changed = [name for name in same if outcome.digests[name] != plain[0].digests[name]]
        if outcome.exit_status or changed:
            fault = (
                f"it ends with status {outcome.exit_status}"
                if outcome.exit_status
                else f"{changed[0]} changes"
            )
            raise RunshapeError(
                f"With the profile, {fault}. Do not use {build}; the plain build is back in place.\n"
                "Look for undefined behaviour, or for arithmetic that the compiler may reorder."
            )
    varying = [name[0].upper() + name[1:] for name in plain[0].digests if name not in same]
    return ("its exit status", *same), varying
