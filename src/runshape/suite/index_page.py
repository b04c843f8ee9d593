"""A suite's index page."""

from pathlib import Path
from urllib.parse import quote

from runshape.base.wording import count_text, percent_text, plural, printable, shortened
from runshape.report.page import Finding, Section, build_section, render_page
from runshape.suite.result import Resemblance, Suite

MAX_MATRIX_WORKLOADS = 150

_EVENTS = {"l1d_misses": "L1D", "ll_misses": "LL", "mispredictions": "Branch"}


def suite_page(suite: Suite) -> str:
    sections = [_workloads_section(suite)]
    if suite.resemblance:
        sections.append(_resemblance_section(suite.resemblance))
    return render_page(Path(suite.source).name, sections)


def _workloads_section(suite: Suite) -> Section:
    figures = [each.figures for each in suite.workloads if each.figures]
    total = len(suite.workloads) + len(suite.pending)
    failed = f"; {len(suite.failed):,} failed" if suite.failed else ""
    findings = [Finding(f"{len(figures):,} of {total:,}", f"workloads finished{failed}")]
    if figures:
        instructions = sum(each.instructions for each in figures)
        findings.append(Finding(count_text(instructions), "instructions were recorded"))
        findings.append(Finding(plural(sum(each.points for each in figures), "point"), "to simulate in all"))
    machines = list(dict.fromkeys(each.machine for each in figures if each.machine))
    warnings = []
    if suite.pending:
        warnings.append(f"The suite is running, or was stopped. Not yet done: {_listed(suite.pending)}.")
    if len(machines) > 1:
        warnings.append("The workloads were modelled on different machines, so their CPIs do not compare.")
    if len({each.architecture for each in figures}) > 1:
        warnings.append("The workloads ran on different architectures, whose opcodes and registers differ.")
    resemblance = suite.resemblance
    context = {
        "suite": suite,
        "events": _EVENTS if machines else {},
        "machines": machines,
        "largest_cpi": max((each.modelled.get("cpi", 0) for each in figures), default=0),
        "nearest": {name: resemblance.nearest(name) for name in resemblance.names} if resemblance else {},
        "link": lambda folder, file: f"./{quote(folder, safe='')}/{file}",
    }
    return build_section("workloads", "Workloads", context, findings=findings, warnings=warnings)


def _resemblance_section(resemblance: Resemblance) -> Section:
    first, second, overlap = max(
        ((name, *resemblance.nearest(name)) for name in resemblance.names), key=lambda pair: pair[2]
    )
    fits = len(resemblance.names) <= MAX_MATRIX_WORKLOADS
    matrices = {"overall": resemblance.overall, **resemblance.by_structure} if fits else {}
    return build_section(
        "resemblance",
        "Which resemble one another",
        {"resemblance": resemblance, "views": list(matrices), "limit": MAX_MATRIX_WORKLOADS},
        data={"names": list(map(printable, resemblance.names)), "matrices": matrices},
        findings=[Finding(percent_text(overlap), f"overlap of the closest pair: {_listed((first, second))}")],
    )


def _listed(names: tuple[str, ...]) -> str:
    return shortened(", ".join(names), 300)
