"""The table of loops, and the source, verdict and features of the one that is selected."""

import os
from collections import Counter
from pathlib import Path

from runshape.base.wording import plural, printable
from runshape.loops.result.features import FEATURES
from runshape.loops.result.listing import Loops
from runshape.loops.result.loop_wording import dependence_text, headline_of, simd_text, value_text
from runshape.loops.result.loops import VERDICTS, Loop
from runshape.report.page import Finding, Section, build_section

MAX_ROWS = 5_000
_COLUMNS = {"depth": "Depth", "estimated-work": "Work", "fp-ops": "FP ops", "loop-data-tile": "Bytes"}


def loops_title(loops: Loops) -> str:
    return f"Loops of {loops.files[0] if len(loops.files) == 1 else _common_folder(loops)}"


def loop_table_section(loops: Loops) -> Section:
    shown, folder = loops.loops[:MAX_ROWS], _common_folder(loops)
    warnings = [
        *loops.warnings,
        *(f"{each.file} was not analysed: {_first_error(each.message)}" for each in loops.failures),
    ]
    if len(shown) < len(loops.loops):
        warnings.append(f"Only the first {MAX_ROWS:,} loops are shown. Choose among them with a query.")
    context = {
        "loops": shown,
        "result": loops,
        "columns": _COLUMNS,
        "features": FEATURES,
        "verdicts": VERDICTS,
        "place": lambda loop: f"{loop.file.removeprefix(folder + '/')}:{loop.line}",
        "headline": headline_of,
        "simd": simd_text,
        "value": value_text,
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
        "loop_table", "Loops", context, data=data, findings=_findings(loops), warnings=warnings
    )


def _details(loop: Loop) -> dict[str, object]:
    parallel = loop.parallel
    lists = {
        "Before it can take a pragma": [parallel.rewrite] if parallel.rewrite else [],
        "Blockers": parallel.blockers,
        "Assumed, not proven": parallel.assumes,
        "Carried dependences": list(map(dependence_text, loop.dependences)),
        "LLVM's vectoriser": list(filter(None, [value_text(loop.features.get("vectorize-reason"))])),
        "Calls": [
            ", ".join(
                [each.name, *(word for word in ("pure", "idempotent", "recursive") if getattr(each, word))]
            )
            for each in loop.callees
        ],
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
