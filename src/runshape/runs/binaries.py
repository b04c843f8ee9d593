"""Decides which binary a profile is about, and finds the very build that ran."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text
from runshape.binary.elf import CODE_DIGEST, ElfFile
from runshape.runs.code import Module

_SYSTEM_LIBRARIES = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/")
_SYSTEM_PROGRAMS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")
_LEAST_OWN_SHARE = 0.01


def choose_binary(
    activity: Counter[Module], binary: StrPath | None, inputs: Sequence[str]
) -> tuple[ElfFile, set[Module]]:
    """The file, and the modules that are loads of it. `activity` counts samples or instructions."""
    ran = [module for module, amount in activity.most_common() if module.path and amount]
    if not ran:
        raise RunshapeError(
            f"{inputs[0]} holds no samples of any program or library. Sample a run that computes for longer."
        )
    elf = ElfFile(binary) if binary else _find(_main_module(activity, ran), inputs)
    if matching := {module for module in ran if is_build_of(module, elf)}:
        return elf, matching
    unidentified = [module for module in ran if not module.build_id and not _is_system(module)]
    namesakes = [module for module in ran if module.name == elf.path.resolve().name]
    if not namesakes and len(unidentified) == 1:
        return elf, set(unidentified)  # It may have been renamed. Its instructions are checked later.
    if namesakes:
        raise _changed(elf, namesakes[0])
    busiest = _main_module(activity, ran)
    raise RunshapeError(
        f"{elf.path} ({_identity_text(elf.identity)}) did not run in {inputs[0]}, or is another build. "
        f"{percent_text(activity[busiest] / activity.total())} is in {busiest.path} "
        f"({_identity_text(busiest.build_id)}): give that build with --binary, or sample again."
    )


def is_build_of(module: Module, elf: ElfFile) -> bool:
    """By name alone if nothing else is known. Old versions of perf pad a build id with zeros."""
    if module.build_id:
        return module.build_id.ljust(40, "0") in (elf.identity.ljust(40, "0"), elf.identity[:40])
    return module.name in (elf.path.name, elf.path.resolve().name)


def _is_system(module: Module) -> bool:
    return module.path.startswith(_SYSTEM_LIBRARIES + _SYSTEM_PROGRAMS)


def _main_module(activity: Counter[Module], ran: list[Module]) -> Module:
    """The busiest, but the user's own code before the system's: nobody asks for a profile of libc unnamed."""
    busy = [module for module in ran if activity[module] >= _LEAST_OWN_SHARE * activity.total()]
    return next((module for module in busy if not _is_system(module)), ran[0])


def _find(module: Module, inputs: Sequence[str]) -> ElfFile:
    other_build = None
    for path in _places(module, inputs):
        with suppress(RunshapeError):
            elf = ElfFile(path)
            if is_build_of(module, elf):
                return elf
            other_build = other_build or elf
    if other_build:
        raise _changed(other_build, module)
    raise RunshapeError(
        f"Cannot read {module.path} ({_identity_text(module.build_id)}), which ran in {inputs[0]}. "
        "Give a copy of it with --binary."
    )


def _places(module: Module, inputs: Sequence[str]) -> Iterator[Path]:
    yield Path(module.path)
    yield from (folder / module.name for folder in (Path(inputs[0]).parent, Path()))
    if module.build_id.isalnum():  # perf keeps a copy of what it has sampled.
        yield Path("~/.debug/.build-id", module.build_id[:2], module.build_id[2:], "elf").expanduser()


def _changed(elf: ElfFile, module: Module) -> RunshapeError:
    return RunshapeError(
        f"{elf.path} has changed since it ran: it has {_identity_text(elf.identity)}, and the one that ran "
        f"had {_identity_text(module.build_id)}. Give that build with --binary, or sample this one."
    )


def _identity_text(identity: str) -> str:
    if identity.startswith(CODE_DIGEST):
        return f"code digest {identity.removeprefix(CODE_DIGEST)[:12]}"
    return f"build id {identity[:12]}" if identity else "no build id"
