"""The table of a suite's workloads, and those that failed."""

from pathlib import Path
from urllib.parse import quote

from runshape.base.wording import count_text, plural, shortened
from runshape.report.page import Finding, Section, build_section
from runshape.suite.folder import STDERR_NAME, STDOUT_NAME
from runshape.suite.result import EVENT_COLUMNS, Suite


def section(suite: Suite, folder: Path) -> Section:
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
        pending = shortened(", ".join(suite.pending), 300)
        warnings.append(f"The suite is running, or was stopped. Not yet done: {pending}.")
    if len(machines) > 1:
        warnings.append("The workloads were modelled on different machines, so their CPIs do not compare.")
    if len({each.architecture for each in figures}) > 1:
        warnings.append("The workloads ran on different architectures, whose opcodes and registers differ.")
    resemblance = suite.resemblance
    table = suite.summary().table("workloads")
    variables = {
        "suite": suite,
        "finished": figures,
        "total": total,
        "table": table,
        "modelled": ["Modelled CPI", *EVENT_COLUMNS.values()] if machines else [],
        "machines": machines,
        "meters": {"Modelled CPI": table.largest("Modelled CPI")},
        "nearest": {name: resemblance.nearest(name) for name in resemblance.names} if resemblance else {},
        "logs": {each.name: _logs_in(folder / each.folder) for each in suite.failed if each.folder},
        "link": lambda folder, file: f"./{quote(folder, safe='')}/{file}",
    }
    return build_section(
        __name__, "Workloads", variables, findings=findings, warnings=warnings, follows=["workload"]
    )


def _logs_in(folder: Path) -> list[str]:
    """Those that hold anything."""
    logs = (folder / name for name in (STDOUT_NAME, STDERR_NAME))
    return [each.name for each in logs if each.is_file() and each.stat().st_size]
