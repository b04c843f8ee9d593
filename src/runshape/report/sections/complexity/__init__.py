"""The scale-by-time map of complexity, its classes, and a typical interval of each."""

import numpy as np

from runshape.complexity.recorded_series import recorded_series
from runshape.complexity.result import Complexity, ComplexityClass
from runshape.complexity.wavelets import approximation, find_wavelet
from runshape.phases.sources.recorded import RecordedSource
from runshape.report.columns import Columns, rounded
from runshape.report.context import Context
from runshape.report.page import Section, build_section

_COARSE_SCALE = 8


def section(context: Context) -> Section | None:
    if not (context.counted_phases and context.source and (found := context.complexity)):
        return None
    columns, xcor = Columns(context.counted_phases), np.array(found.xcor)
    return build_section(
        __name__,
        "Complexity",
        {"found": found, "step": columns.step},
        data={
            "columns": columns.layout,
            "classes": columns.commonest(found.labels),
            "scales": found.scales,
            "xcor": [columns.means(values) for values in xcor.T],
            "examples": [_example(context.source, found, each) for each in found.classes],
        },
        uses_plotly=True,
    )


def _example(source: RecordedSource, found: Complexity, of_class: ComplexityClass) -> dict[str, object]:
    batch = next(recorded_series(source, [found.statistic], only=of_class.typical_interval))
    series, wavelet = batch[found.statistic][0], find_wavelet(found.wavelet)
    scales = sorted({_COARSE_SCALE, min(of_class.scale, found.scales[-4])}, reverse=True)
    return {
        "series": rounded(series),
        "approximations": [
            {"scale": each, "values": rounded(approximation(series, wavelet, each))} for each in scales
        ],
    }
