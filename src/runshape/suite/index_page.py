"""A suite's index page."""

from pathlib import Path

from runshape.report.page import render_page
from runshape.suite.result import Suite
from runshape.suite.sections import resemblance, workloads


def suite_page(suite: Suite, folder: Path) -> str:
    sections = (workloads.section(suite, folder), resemblance.section(suite))
    return render_page(Path(suite.source).name, [each for each in sections if each])
