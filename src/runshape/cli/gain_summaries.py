"""The ranking of traced loops, and a learned model's scores, as the terminal shows them."""

from collections.abc import Callable, Sequence

from runshape.base.wording import count_text, percent_text, plural, shortened
from runshape.cli.terminal import print_table, say
from runshape.loops.learning.model import Model, Scores
from runshape.loops.query import FIELDS
from runshape.loops.result.accelerator import CLASSES, Acceleration
from runshape.loops.result.gain_wording import gain_facts, prediction_text, times_text, verdict_sentence
from runshape.loops.result.loop_wording import value_text
from runshape.loops.result.loops import Loop, Loops

_IN_THE_TABLE = (
    "time-share",
    "iterations",
    "speedup",
    "class",
    "predicted-class",
    "limited-by",
    "program-speedup",
)


def print_ranking(
    loops: Loops, shown: Sequence[Loop], fields: Sequence[str], place: Callable[[Loop], str]
) -> None:
    """`fields` get columns of their own."""
    assert loops.run and loops.design
    processes = plural(loops.run.processes, "process")
    names = [each for each in fields if each not in _IN_THE_TABLE]
    if gain := shown[0].accelerator:
        say(f"{place(shown[0])} {verdict_sentence(shown[0], gain)}")
        say()
    rows = (
        (
            place(loop),
            shortened(loop.function, 28),
            *(value_text(FIELDS[name].read(loop)) for name in names),
            loop.parallel.verdict,
            *_cells(loop),
        )
        for loop in shown
    )
    gains = [">Iterations", ">Share", ">Speed-up", ">Program", "Limit", "Predicted"]
    print_table(["Loop", "Function", *(f">{name}" for name in names), "Parallel", *gains], rows)
    say()
    say(f"Iterations are measured, in {processes}. Shares and speed-ups are modelled:")
    say(f"an in-order CPU against an accelerator with {loops.design.summary}.")


def print_gain_details(loop: Loop) -> None:
    for label, facts in gain_facts(loop).items():
        for fact in facts[:3] if label == "rule" else facts:
            say(f"  {label:<11}{fact}")
    if loop.accelerator and loop.accelerator.sweep:
        _print_sweep(loop.accelerator)


def print_model(model: Model) -> None:
    say(
        f"Trained on {plural(model.rows, 'row')}: {plural(model.loops, 'loop')} of "
        f"{plural(model.families, 'family', 'families')}. The labels come from {model.labels}."
    )
    for title, scores in (
        ("With a trace", model.traced_scores),
        ("From the source alone", model.static_scores),
    ):
        if scores:
            _print_scores(title, scores)
    if model.families < 2:
        say("It was not scored, since that needs a family to leave out: another file, or a column `family`.")


def _cells(loop: Loop) -> tuple[str, ...]:
    predicted, gain = prediction_text(loop.prediction) if loop.prediction else "", loop.accelerator
    if gain is None:
        return "", "not run", "", "", "", predicted
    measured = count_text(loop.iterations or 0), percent_text(loop.time_share or 0)
    return *measured, times_text(gain.speedup), times_text(gain.program_speedup), gain.limit, predicted


def _print_sweep(gain: Acceleration) -> None:
    series: dict[str, dict[str, float]] = {}
    for point in gain.sweep:
        name = f"{point.clock_ns:g} ns{', pipelined' * point.pipelining}"
        series.setdefault(name, {})[f"{point.unroll}/{point.partitions}/{point.ports}"] = point.speedup
    sizes = "".join(f"{each:>9}" for each in next(iter(series.values())))
    say(f"  {'sweep':<11}{'unroll/partitions/ports':<24}{sizes}")
    for name, speedups in series.items():
        say(f"{'':<13}{name:<24}{''.join(f'{times_text(each):>9}' for each in speedups.values())}")


def _print_scores(title: str, scores: Scores) -> None:
    boosting = scores.boosting_accuracy
    say()
    say(f"{title}: {scores.accuracy:.1%} right on families that were left out.")
    say(
        f"The commonest class scores {scores.majority_accuracy:.1%}; scikit-learn's gradient boosting "
        + ("would be scored too after: pip install scikit-learn" if boosting is None else f"{boosting:.1%}.")
    )
    rows = (
        (name, *(f"{count:,}" for count in counts))
        for name, counts in zip(CLASSES, scores.confusion, strict=True)
    )
    print_table(["True \\ predicted", *(f">{name}" for name in CLASSES)], rows)
