"""The three views of loops in a summary: a row each, a row for each group, and all their details."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from runshape.base.summary import NO_NUMBER, Cell, Table, number, percent
from runshape.base.wording import (
    count_text,
)
from runshape.loops.result.accelerator import Acceleration
from runshape.loops.result.gain_wording import gain_facts, prediction_text, times_text
from runshape.loops.result.loop_wording import dependence_text, headline_of, place_of, simd_text, value_text
from runshape.loops.result.loops import FeatureValue, Loop

Fields = Mapping[str, Callable[[Loop], FeatureValue]]
"""Some fields of a query, and how each is read."""

_STATIC_COLUMNS = ("SIMD", "Predicted", "Assumes", "Pragma or blocker")
_TRACED_COLUMNS = ("Iterations", "Share", "Speed-up", "Program", "Limit", "Predicted")
_FIELDS_ALWAYS_SHOWN = {"file", "line", "function", "verdict", "assumptions", "predicted-class", "confidence"}
_FIELDS_SHOWN_IF_TRACED = _FIELDS_ALWAYS_SHOWN | {
    *("time-share", "iterations", "speedup", "class", "limited-by", "program-speedup")
}
_GROUP_COUNTS = ("loads", "stores", "integer-ops", "fp-ops", "branches", "calls")
_MOST_RULES = 3


def loops_table(loops: Sequence[Loop], fields: Fields, *, traced: bool) -> Table:
    shown_anyway = _FIELDS_SHOWN_IF_TRACED if traced else _FIELDS_ALWAYS_SHOWN
    names = [name for name in fields if name not in shown_anyway]
    rows = [
        {
            "Loop": Cell(place_of(loop)),
            "Function": Cell(loop.function, most_characters=28 if traced else 32),
            **{name: _field_cell(fields[name](loop)) for name in names},
            "Parallel": Cell(loop.parallel.verdict),
            "Pays": Cell("no" if loop.parallel.cost_note else ""),
            "SIMD": Cell(simd_text(loop.parallel)),
            "Assumes": number(len(loop.parallel.assumptions)) if loop.parallel.assumptions else NO_NUMBER,
            "Pragma or blocker": Cell(headline_of(loop.parallel), most_characters=200),
            **_gain_cells(loop),
            "Predicted": Cell(prediction_text(loop.prediction) if loop.prediction else ""),
        }
        for loop in loops
    ]
    last_columns = _TRACED_COLUMNS if traced else _STATIC_COLUMNS
    pays = ["Pays"] if traced and any(each.parallel.cost_note for each in loops) else []
    return Table("loops", rows, ["Loop", "Function", *names, "Parallel", *pays, *last_columns])


def groups_table(loops: Sequence[Loop]) -> Table:
    groups: dict[int | None, list[Loop]] = {}
    for loop in loops:
        groups.setdefault(loop.group, []).append(loop)
    rows = (
        {
            "Group": Cell(str(first.group), first.group),
            "Loops": number(1 + len(others), "d"),
            "Parallel": Cell(first.parallel.verdict),
            **{name: _field_cell(first.features[name]) for name in _GROUP_COUNTS},
            "First": Cell(place_of(first)),
        }
        for first, *others in sorted(groups.values(), key=len, reverse=True)
    )
    return Table.of("groups", rows)


def detail_lines(loop: Loop) -> list[str]:
    parallel = loop.parallel
    via = f", through {loop.via}" if loop.via else ""
    items = [("pragma", parallel.pragma), ("cost", parallel.cost_note), ("first", parallel.rewrite)]
    items += [("blocker", each) for each in parallel.blockers]
    items += [("assumes", each) for each in parallel.assumes]
    items += [("dependence", dependence_text(each)) for each in loop.dependences]
    items.append(("LLVM", value_text(loop.features.get("vectorize-reason"))))
    for label, facts in gain_facts(loop).items():
        items += [(label, fact) for fact in (facts[:_MOST_RULES] if label == "rule" else facts)]
    if loop.accelerator and loop.accelerator.sweep:
        items += _sweep_items(loop.accelerator)
    title = f"{place_of(loop)} in {loop.function}{via}: {parallel.verdict}; SIMD {simd_text(parallel)}"
    return [title, *(f"  {label:<11}{text}" for label, text in items if text), ""]


def _gain_cells(loop: Loop) -> dict[str, Cell]:
    if not (gain := loop.accelerator):
        blank = dict.fromkeys(("Iterations", "Speed-up", "Program"), NO_NUMBER)
        return blank | {"Share": Cell("not run", -1), "Limit": Cell("")}
    return {
        "Iterations": Cell(count_text(loop.iterations or 0), loop.iterations or 0),
        "Share": percent(loop.time_share or 0),
        "Speed-up": Cell(times_text(gain.speedup), gain.speedup),
        "With transfers": Cell(times_text(gain.speedup_with_transfer), gain.speedup_with_transfer),
        "Program": Cell(times_text(gain.program_speedup), gain.program_speedup),
        "Limit": Cell(gain.limit),
    }


def _field_cell(value: FeatureValue) -> Cell:
    return Cell(value_text(value), value if isinstance(value, int | float) else -1)


def _sweep_items(gain: Acceleration) -> Iterator[tuple[str, str]]:
    series: dict[str, dict[str, float]] = {}
    for point in gain.sweep:
        name = f"{point.clock_ns:g} ns{', pipelined' if point.pipelining else ''}"
        series.setdefault(name, {})[f"{point.unroll}/{point.partitions}/{point.ports}"] = point.speedup
    sizes = "".join(f"{each:>9}" for each in next(iter(series.values())))
    yield "sweep", f"{'unroll/partitions/ports':<24}{sizes}"
    for name, speedups in series.items():
        yield "", f"{name:<24}" + "".join(f"{times_text(each):>9}" for each in speedups.values())
