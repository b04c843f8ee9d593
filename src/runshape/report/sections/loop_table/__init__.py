"""The table of loops, and the source, verdict and features of the one that is selected."""

from collections import Counter

from runshape.base.wording import percent_text, plural, printable
from runshape.loops.result.accelerator import CLASSES
from runshape.loops.result.features import FEATURES
from runshape.loops.result.listing import Loops
from runshape.loops.result.loop_wording import dependence_text, value_text
from runshape.loops.result.loops import VERDICTS, Callee, Loop
from runshape.report.context import Context
from runshape.report.loop_advice import best_predicted, loops_command, short_place, to_parallelise
from runshape.report.origins import common_folder
from runshape.report.page import Finding, Section, build_section

MAX_ROWS = 5_000
_COLUMNS = {"depth": "Depth", "estimated-work": "Work", "fp-ops": "FP ops", "loop-data-tile": "Bytes"}


def section(context: Context) -> Section | None:
    if not (loops := context.loops):
        return None
    shown, folder = loops.loops[:MAX_ROWS], common_folder(loops)
    warnings = [
        *loops.warnings,
        *(f"{each.file} was not analysed: {_first_error(each.message)}" for each in loops.failures),
    ]
    if len(shown) < len(loops.loops):
        warnings.append(f"Only the first {MAX_ROWS:,} loops are shown. Choose among them with a query.")
    best = to_parallelise(shown, is_traced=loops.run is not None)
    variables = {
        "best": best,
        "best_predicted": None if loops.run else best_predicted(shown),
        "command": loops_command("parallelize", loops, "-o", "loops.patch"),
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
        "loops": [
            _details(each) | {"phases": context.phases_of_loop(place)} for place, each in enumerate(shown)
        ],
        "first": best or 0,
        "verdicts": VERDICTS,
        "excerpts": excerpts,
        "features": [[name, meaning] for name, (_, meaning) in FEATURES.items()],
    }
    findings = _findings(loops)
    if best is not None:
        share = shown[best].time_share
        size = f"{percent_text(share)} of the run, modelled" if share else "the most estimated work"
        findings.insert(0, Finding(f"Parallelise {short_place(shown[best])}", f"It has a pragma, and {size}"))
    return build_section(
        __name__,
        "Loops",
        variables,
        data=data,
        findings=findings,
        warnings=warnings,
        follows=["phase", "loop"],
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
        "verdict": parallel.verdict,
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
    how = (
        f": {counts['proven']:,} proven, and {counts['observed']:,} only observed in the run"
        if counts["observed"]
        else ", proven"
    )
    return [
        Finding(
            f"{counts['proven'] + counts['observed']:,} of {plural(len(loops.loops), 'loop')}",
            f"parallel{how}; {pragmas:,} with a pragma ready",
        ),
        Finding(f"{counts['no']:,} not parallel", f"and {counts['unknown']:,} unknown"),
        Finding(f"{missed:,} safe for SIMD", "but not vectorised by LLVM"),
    ]


def _first_error(message: str) -> str:
    lines = message.split("\n")
    return next((line for line in lines if "error" in line), lines[0])
