"""Which loops are worth accelerating: share against speed-up, the ranking, and each top loop's sweep."""

from dataclasses import asdict
from pathlib import PurePath

from runshape.base.wording import percent_text, printable
from runshape.loops.result.accelerator import CLASS_STARTS, CLASSES
from runshape.loops.result.gain_wording import gain_facts, prediction_text, times_text, verdict_sentence
from runshape.loops.result.listing import Loops
from runshape.loops.result.loops import Loop
from runshape.report.page import Finding, Section, build_section
from runshape.report.sections.loop_table import MAX_ROWS

_RANKED_ROWS = 10
_TITLES = {
    "measured": "Measured",
    "modelled": "Modelled",
    "predicted": "Predicted",
    "rule": "Strongest rules that fired",
}


def loop_gain_sections(loops: Loops) -> list[Section]:
    """None without a trace. A loop's key is its row in the table of loops, so a click selects it in both."""
    ran = [(key, loop) for key, loop in enumerate(loops.loops[:MAX_ROWS]) if loop.accelerator]
    ran.sort(key=lambda each: -each[1].accelerator.program_speedup if each[1].accelerator else 0)
    if not ran or not loops.run or not loops.design:
        return []
    context = {
        "ranked": ran[:_RANKED_ROWS],
        "run": loops.run,
        "design": loops.design,
        "place": _place,
        "times": times_text,
        "predicted": prediction_text,
    }
    data = {
        "loops": [_details(key, loop) for key, loop in ran],
        "classStarts": dict(zip(CLASSES[1:], CLASS_STARTS, strict=True)),
        "design": asdict(loops.design),
    }
    best = ran[0][1]
    assert best.accelerator
    finding = Finding(
        f"{times_text(best.accelerator.program_speedup)} at best",
        f"for the program, modelled, by accelerating {_place(best)}",
    )
    return [build_section("loop_gains", "Gains", context, data=data, findings=[finding], uses_plotly=True)]


def _details(key: int, loop: Loop) -> dict[str, object]:
    gain = loop.accelerator
    assert gain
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
