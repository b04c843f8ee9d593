"""The table of loops, and the source, verdict and features of the one that is selected."""

import os
from collections import Counter
from pathlib import Path

from runshape.base.wording import plural, printable
from runshape.loops.result.accelerator import CLASSES
from runshape.loops.result.features import FEATURES
from runshape.loops.result.listing import Loops
from runshape.loops.result.loop_wording import dependence_text, value_text
from runshape.loops.result.loops import VERDICTS, Callee, Loop
from runshape.report.context import Context
from runshape.report.page import Finding, Section, build_section

MAX_ROWS = 5_000
_COLUMNS = {"depth": "Depth", "estimated-work": "Work", "fp-ops": "FP ops", "loop-data-tile": "Bytes"}


def loops_title(loops: Loops) -> str:
    return f"Loops of {loops.files[0] if len(loops.files) == 1 else _common_folder(loops)}"


def section(context: Context) -> Section | None:
    if not (loops := context.loops):
        return None
    shown, folder = loops.loops[:MAX_ROWS], _common_folder(loops)
    warnings = [
        *loops.warnings,
        *(f"{each.file} was not analysed: {_first_error(each.message)}" for each in loops.failures),
    ]
    if len(shown) < len(loops.loops):
        warnings.append(f"Only the first {MAX_ROWS:,} loops are shown. Choose among them with a query.")
    variables = {
        "loops": shown,
        "result": loops,
        "columns": _COLUMNS,
        "features": FEATURES,
        "verdicts": VERDICTS,
        "place": lambda loop: f"{loop.file.removeprefix(folder + '/')}:{loop.line}",
        "class_rank": _class_rank,
        "table": context.loop_table,
    }
    excerpts = {
        file: {number: printable(text.expandtabs(4)) for number, text in lines.items()}
        for file, lines in loops.excerpts.items()
    }
    data = {
        "loops": list(map(_details, shown)),
        "excerpts": excerpts,
        "features": [[name, meaning] for name, (_, meaning) in FEATURES.items()],
    }
    return build_section(
        __name__, "Loops", variables, data=data, findings=_findings(loops), warnings=warnings
    )


def _class_rank(loop: Loop) -> int:
    name = loop.prediction.predicted_class if loop.prediction else ""
    return CLASSES[::-1].index(name) if name in CLASSES else len(CLASSES)


def _details(loop: Loop) -> dict[str, object]:
    parallel = loop.parallel
    lists = {
        "Before it can take a pragma": [parallel.rewrite] if parallel.rewrite else [],
        "Cost of the pragma": [parallel.cost_note] if parallel.cost_note else [],
        "Blockers": parallel.blockers,
        "Assumed, not proven": parallel.assumes,
        "Carried dependences": list(map(dependence_text, loop.dependences)),
        "LLVM's vectoriser": list(filter(None, [value_text(loop.features.get("vectorize-reason"))])),
        "Calls": list(map(_callee_text, loop.callees)),
    }
    return {
        "file": loop.file,
        "line": loop.line,
        "end": loop.end_line,
        "via": loop.via and printable(loop.via),
        "pragma": parallel.pragma and printable(parallel.pragma),
        "lists": {title: list(map(printable, items)) for title, items in lists.items() if items},
        "notes": [
            [each.lines[-1], printable(each.text), each.certain] for each in parallel.obstacles if each.lines
        ],
        "features": [
            None if name == "vectorize-reason" else value_text(loop.features.get(name)) for name in FEATURES
        ],
    }


def _callee_text(callee: Callee) -> str:
    traits = {"pure": callee.pure, "idempotent": callee.idempotent, "recursive": callee.recursive}
    return ", ".join([callee.name, *(word for word, holds in traits.items() if holds)])


def _findings(loops: Loops) -> list[Finding]:
    counts = Counter(each.parallel.verdict for each in loops.loops)
    pragmas = sum(each.parallel.pragma is not None for each in loops.loops)
    missed = sum(
        each.parallel.simd == "proven"
        and bool(each.features["innermost"])
        and each.features["vectorizable"] is False
        for each in loops.loops
    )
    return [
        Finding(
            f"{counts['proven']:,} of {plural(len(loops.loops), 'loop')}",
            f"proven parallel, {pragmas:,} with a pragma ready",
        ),
        Finding(f"{counts['no']:,} not parallel", f"and {counts['unknown']:,} unknown"),
        Finding(f"{missed:,} safe for SIMD", "but not vectorised by LLVM"),
    ]


def _first_error(message: str) -> str:
    lines = message.split("\n")
    return next((line for line in lines if "error" in line), lines[0])


def _common_folder(loops: Loops) -> str:
    folders = [str(Path("/", each).parent) for each in loops.files]
    return os.path.commonpath(folders) if folders else ""
