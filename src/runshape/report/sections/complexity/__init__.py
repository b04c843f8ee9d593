"""The scale-by-time map of complexity, its classes, and a typical interval of each."""

import numpy as np

from runshape.complexity.recorded_series import recorded_series
from runshape.complexity.result import Complexity, ComplexityClass
from runshape.complexity.wavelets import approximation, find_wavelet
from runshape.phases.sources.recorded import RecordedSource
from runshape.report.columns import Columns, rounded
from runshape.report.complexity_classes import class_shares, period_text
from runshape.report.context import Context
from runshape.report.page import Section, build_section

_COARSE_SCALE = 8
_STEADY_VARIATION = 0.02


def section(context: Context) -> Section | None:
    phases, groups = context.counted_phases, context.groups
    if not (phases and groups and context.source and (found := context.complexity)):
        return None
    columns, xcor, shares = Columns(phases), np.array(found.xcor), class_shares(phases, found)
    periods: dict[str, list[ComplexityClass]] = {}
    for each in sorted(found.classes, key=lambda each: -each.period):
        periods.setdefault(period_text(each), []).append(each)
    command = ["runshape", "complexity", *context.source_arguments, "--xcor", f"{found.target_xcor:g}"]
    return build_section(
        __name__,
        "Complexity",
        {
            "found": found,
            "step": columns.step,
            "drawn": len(context.drawn.lengths)
            if context.drawn and context.drawn is not context.source
            else None,
            "periods": periods,
            "command": command,
            "period_text": period_text,
            "steady": [each for each in found.classes if each.variation < _STEADY_VARIATION],
        },
        data={
            "columns": columns.layout,
            "classes": columns.commonest(found.labels),
            "shares": {each.key: rounded(each.mean(shares, phases.phases)) for each in groups},
            "statistic": f"{found.origin.capitalize()} {found.statistic.upper()}",
            "scales": found.scales,
            "xcor": [columns.means(values) for values in xcor.T],
            "examples": [_example(context.source, found, each) for each in found.classes],
        },
        uses_plotly=True,
        follows=["phase", "class"],
    )


def _example(source: RecordedSource, found: Complexity, of_class: ComplexityClass) -> dict[str, object]:
    batch = next(recorded_series(source, [found.statistic], only=of_class.typical_interval))
    series, wavelet = batch[found.statistic][0], find_wavelet(found.wavelet)
    scales = sorted({_COARSE_SCALE, min(of_class.scale, found.scales[-4])}, reverse=True)
    return {
        "series": rounded(series),
        "length": int(source.lengths[of_class.typical_interval]),
        "approximations": [
            {"scale": each, "values": rounded(approximation(series, wavelet, each))} for each in scales
        ],
    }
