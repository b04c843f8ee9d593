"""Which loops are worth accelerating: share against speed-up, the ranking, and each top loop's sweep."""

from dataclasses import asdict
from pathlib import PurePath

from runshape.base.wording import percent_text, printable
from runshape.loops.result.accelerator import CLASS_STARTS, CLASSES, Acceleration
from runshape.loops.result.gain_wording import gain_facts, times_text, verdict_sentence
from runshape.loops.result.loops import Loop
from runshape.report.context import Context
from runshape.report.page import Finding, Section, build_section
from runshape.report.sections.loop_table import MAX_ROWS

_RANKED_ROWS = 10
_TITLES = {
    "measured": "Measured",
    "modelled": "Modelled",
    "design": "Best design",
    "predicted": "Predicted",
    "rule": "Strongest rules that fired",
}


def section(context: Context) -> Section | None:
    """None without a trace. A loop's key is its row in the table of loops, so a click selects it in both."""
    loops = context.loops
    if not (loops and loops.run and loops.design):
        return None
    ran = [
        (key, loop, loop.accelerator) for key, loop in enumerate(loops.loops[:MAX_ROWS]) if loop.accelerator
    ]
    if not ran:
        return None
    ran.sort(key=lambda each: -each[2].program_speedup)
    ranked = {key: _place(loop) for key, loop, _ in ran[:_RANKED_ROWS]}
    variables = {"ranked": ranked, "table": context.loop_table, "run": loops.run, "design": loops.design}
    data = {
        "loops": [_details(*each) for each in ran],
        "classStarts": dict(zip(CLASSES[1:], CLASS_STARTS, strict=True)),
        "design": asdict(loops.design),
    }
    _, best, gain = ran[0]
    finding = Finding(
        f"{times_text(gain.program_speedup)} at best",
        f"for the program, modelled, by accelerating {_place(best)}",
    )
    return build_section(__name__, "Gains", variables, data=data, findings=[finding], uses_plotly=True)


def _details(key: int, loop: Loop, gain: Acceleration) -> dict[str, object]:
    return {
        "key": str(key),
        "name": printable(f"{_place(loop)} in {loop.function}"),
        "verdict": loop.parallel.verdict,
        "share": loop.time_share or 0,
        "speedup": gain.speedup_with_transfer,
        "summary": f"{percent_text(loop.time_share or 0)} of the run, "
        f"{times_text(gain.speedup_with_transfer)}; the program {times_text(gain.program_speedup)}",
        "sentence": printable(verdict_sentence(loop, gain)),
        "facts": {_TITLES[name]: list(map(printable, facts)) for name, facts in gain_facts(loop).items()},
        "sweep": list(map(asdict, gain.sweep)),
    }


def _place(loop: Loop) -> str:
    return f"{PurePath(loop.file).name}:{loop.line}"
