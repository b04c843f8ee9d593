"""The scale-by-time map of complexity, its classes, and a typical interval of each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.complexity.result import Complexity
from runshape.complexity.wavelets import approximation, find_wavelet
from runshape.phases.result import Phases
from runshape.report.columns import Columns, rounded
from runshape.report.page import Section, build_section

_COARSE_SCALE = 8


def complexity_section(phases: Phases, found: Complexity, typical: Sequence[NDArray[np.float64]]) -> Section:
    """`typical` holds the series of each class's typical interval."""
    columns, xcor, wavelet = Columns(phases), np.array(found.xcor), find_wavelet(found.wavelet)
    examples = [
        {
            "series": rounded(series),
            "approximations": [
                {"scale": scale, "values": rounded(approximation(series, wavelet, scale))}
                for scale in sorted({_COARSE_SCALE, min(each.scale, found.scales[-4])}, reverse=True)
            ],
        }
        for each, series in zip(found.classes, typical, strict=True)
    ]
    return build_section(
        "complexity",
        "Complexity",
        {"found": found, "step": columns.step},
        data={
            "columns": columns.layout,
            "classes": columns.commonest(found.labels),
            "scales": found.scales,
            "xcor": [columns.means(values) for values in xcor.T],
            "examples": examples,
        },
        uses_plotly=True,
    )
