"""Writing the HTML report."""

import os
from collections.abc import Sequence
from importlib import import_module

from runshape.base.arguments import StrPath
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import command_text
from runshape.io.files import write_text
from runshape.outputs import check_outputs
from runshape.report.context import Context, Result
from runshape.report.page import Section, render_page
from runshape.report.sections import SECTIONS
from runshape.report.sections.loop_table import loops_title


def write_report(
    inputs: StrPath | Result | Sequence[StrPath | Result],
    output: StrPath,
    *,
    binary: StrPath | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write one offline HTML page from any mix of a recording or BBV file, its phases, samples and loops.

    Phases and loops may be results or their saved JSON. A recording beside samples is their truth. `binary`
    is the program or library to show, if it is not the busiest or no longer where it ran.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike | Result) else inputs
    check_outputs([output], [*given, binary])
    context = Context(given, binary, progress)
    sections = sections_of(context)
    write_text(output, render_page(_title(context), sections, context.warnings))


def sections_of(context: Context) -> list[Section]:
    modules = (import_module(f"runshape.report.sections.{name}") for name in SECTIONS)
    return [section for module in modules if (section := module.section(context))]


def _title(context: Context) -> str:
    if context.info:
        return command_text(context.info.command)
    if context.samples and not context.counted_phases:
        info = context.samples[0].samples().info
        return command_text(info.command) or info.path
    if context.phases:
        return context.phases.source
    assert context.loops
    return loops_title(context.loops)
