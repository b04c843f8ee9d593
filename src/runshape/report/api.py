"""Writing the HTML report."""

import os
from collections.abc import Sequence
from importlib import import_module

from runshape.base.arguments import StrPath
from runshape.base.progress import Progress, no_progress
from runshape.io.files import write_text
from runshape.outputs import check_outputs
from runshape.report.context import Context
from runshape.report.given import Result
from runshape.report.origins import page_title
from runshape.report.page import Section, render_page
from runshape.report.sections import SECTIONS


def write_report(
    inputs: StrPath | Result | Sequence[StrPath | Result],
    output: StrPath,
    *,
    binary: StrPath | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write one offline HTML page from any mix of a recording or BBV file, its phases, samples and loops, and
    the results of `estimate`, `pgo` and `parallelize`.

    A result may be given as it is or as its saved JSON. A recording beside samples is their truth. `binary`
    is the program or library to show, if it is not the busiest or no longer where it ran.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike | Result) else inputs
    check_outputs([output], [*given, binary])
    write_text(output, report_page(Context(given, binary, progress)))


def report_page(context: Context, index: str | None = None) -> str:
    """`index` is a page to link back to."""
    sections = sections_of(context)
    return render_page(page_title(context), sections, context.warnings, context.groups, index)


def sections_of(context: Context) -> list[Section]:
    modules = (import_module(f"runshape.report.sections.{name}") for name in SECTIONS)
    return [section for module in modules if (section := module.section(context))]
