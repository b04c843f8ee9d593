"""The run that each input is of. A page may join inputs of different runs, and must then say so."""

import os
from pathlib import Path, PurePath
from typing import NamedTuple

from runshape.base.wording import command_text, plural
from runshape.inputs import Kind
from runshape.loops.result.listing import Loops
from runshape.report.context import Context


class Origin(NamedTuple):
    what: str
    program: str | None
    """None if Runshape built it."""
    arguments: tuple[str, ...] | None
    """None if they are not known."""

    @property
    def text(self) -> str:
        if self.arguments is None:
            return "a run whose command is not known"
        if self.program:
            return command_text([self.program, *self.arguments])
        return f"the arguments {command_text(self.arguments)}" if self.arguments else "no arguments"


def origins_of(context: Context) -> list[Origin]:
    commands, given = [], context.given
    if context.run and context.run.kind is Kind.RECORDING:
        commands.append((f"The recording {context.run.name}", context.run.recording.info.command))
    elif source := _unnamed_source(context):
        commands.append((source, ()))
    if given.estimate and not (context.phases and context.phases.source == given.estimate.source):
        commands.append(("The estimate", ()))
    for each in context.samples:
        commands.append((f"The file of samples {each.name}", each.samples(context.binary).info.command))
    if given.pgo:
        commands.append(("The timing of PGO", given.pgo.timed_command))
    origins = [
        Origin(what, command[0], command[1:]) if command else Origin(what, None, None)
        for what, command in commands
    ]
    if context.loops and context.loops.run:
        origins.append(Origin("The trace of the loops", None, context.loops.run.arguments))
    if given.patch:
        origins.append(Origin("The timing of the patch", None, given.patch.arguments))
    return origins


def _unnamed_source(context: Context) -> str | None:
    """A BBV file, or that of saved phases which are given without it."""
    phases = context.phases
    return phases.source if phases and (context.counted_phases or not context.samples) else None


def distinct_runs(origins: list[Origin]) -> int:
    """Of those that are known. One program may go by several paths."""
    known = [each for each in origins if each.arguments is not None]
    programs = {PurePath(each.program).name for each in known if each.program}
    return max(len({each.arguments for each in known}), len(programs))


def page_title(context: Context) -> str:
    origins, given = origins_of(context), context.given
    others = distinct_runs(origins) - 1
    ending = f", and {plural(others, 'other run')}" if others > 0 else ""
    if context.counted_phases and not context.info:
        return context.counted_phases.source + ending
    if named := [each for each in origins if each.program]:
        return named[0].text + ending
    if context.phases or context.samples:
        return (context.phases.source if context.phases else context.samples[0].name) + ending
    if loops := context.loops:
        return f"Loops of {loops.files[0] if len(loops.files) == 1 else common_folder(loops)}"
    if given.patch:
        return given.patch.patch
    return (
        f"An estimate for {given.estimate.source}"
        if given.estimate and given.estimate.source
        else "An estimate"
    )


def common_folder(loops: Loops) -> str:
    folders = [str(Path("/", each).parent) for each in loops.files]
    return os.path.commonpath(folders) if folders else ""
