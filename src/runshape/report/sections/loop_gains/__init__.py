"""Which loops are worth accelerating: share against speed-up, the ranking, and each top loop's sweep."""

from dataclasses import asdict

from runshape.base.wording import percent_text, printable
from runshape.loops.result.accelerator import CLASS_STARTS, CLASSES, Acceleration
from runshape.loops.result.gain_wording import gain_facts, times_text, verdict_sentence
from runshape.loops.result.loops import Loop
from runshape.report.context import Context
from runshape.report.loop_advice import loops_command, short_place, to_offload
from runshape.report.page import Finding, Section, build_section
from runshape.report.sections.loop_table import MAX_ROWS

_RANKED_ROWS = 200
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
    best = to_offload(loops.loops[:MAX_ROWS])
    variables = {
        "ranked": {key: short_place(loop) for key, loop, _ in ran[:_RANKED_ROWS]},
        "left_out": len(ran[_RANKED_ROWS:]),
        "table": context.loop_table,
        "loops": loops,
        "best": best,
        "unhindered": ran[0][0] if ran[0][0] != best and ran[0][2].program_speedup > 1 else None,
        "place": short_place,
        "command": loops_command("loops", loops, "--accelerator", "design.toml"),
    }
    data = {
        "loops": [_details(*each) | {"phases": context.phases_of_loop(each[0])} for each in ran],
        "first": str(ran[0][0] if best is None else best),
        "classStarts": dict(zip(CLASSES[1:], CLASS_STARTS, strict=True)),
        "design": asdict(loops.design),
    }
    findings = [] if best is None else [_finding(loops.loops[best])]
    return build_section(
        __name__,
        "Gains",
        variables,
        data=data,
        findings=findings,
        uses_plotly=True,
        follows=["phase", "loop"],
    )


def _finding(loop: Loop) -> Finding:
    assert loop.accelerator
    gain = times_text(loop.accelerator.program_speedup)
    return Finding(f"Offload {short_place(loop)}", f"and the program is {gain} as fast, modelled")


def _details(key: int, loop: Loop, gain: Acceleration) -> dict[str, object]:
    return {
        "key": str(key),
        "name": printable(f"{short_place(loop)} in {loop.function}"),
        "verdict": loop.parallel.verdict,
        "share": loop.time_share or 0,
        "speedup": gain.speedup_with_transfer,
        "summary": f"{percent_text(loop.time_share or 0)} of the run, "
        f"{times_text(gain.speedup_with_transfer)}; the program {times_text(gain.program_speedup)}",
        "sentence": printable(verdict_sentence(loop, gain)),
        "facts": {_TITLES[name]: list(map(printable, facts)) for name, facts in gain_facts(loop).items()},
        "sweep": list(map(asdict, gain.sweep)),
    }
