"""What a learned model says of loops."""

from collections.abc import Sequence

import numpy as np

from runshape.loops.accelerator.nests import Nest
from runshape.loops.learning import ladtree
from runshape.loops.learning.features import (
    EXPLORED_NAMES,
    STATIC_NAMES,
    TRACED_NAMES,
    explored_features,
    parallel_widths,
    static_features,
    traced_features,
)
from runshape.loops.learning.model import Model, Tree
from runshape.loops.result.accelerator import CLASSES, Design, Prediction
from runshape.loops.result.loops import Loop, LoopId

_SHOWN_RULES = 6


def predict(
    model: Model, loops: Sequence[Loop], nests: dict[LoopId, Nest], design: Design
) -> dict[LoopId, Prediction]:
    """Under a budget, all answers are from the source. Else only those for loops that have no nest are.

    A model that has not learned of budgets answers for the design's fixed settings.
    """
    asked: list[tuple[Tree | None, Sequence[str], dict[LoopId, list[float]]]]
    if design.area_budget and model.explored:
        widths = parallel_widths(loops)
        static = {each.id: explored_features(each, design, widths[each.id]) for each in loops}
        asked = [(model.explored, EXPLORED_NAMES, static)]
    else:
        ran = nests if model.traced else {}
        static = {each.id: static_features(each, design) for each in loops if each.id not in ran}
        traced = {each.id: traced_features(each, ran[each.id], design) for each in loops if each.id in ran}
        asked = [(model.static, STATIC_NAMES, static), (model.traced, TRACED_NAMES, traced)]
    found = {}
    for tree, names, rows in asked:
        if tree is None or not rows:
            continue
        answers = ladtree.apply(tree, np.array(list(rows.values()), np.float64), names)
        for loop, chances, sides in zip(rows, *answers, strict=True):
            best = int(chances.argmax())
            found[loop] = Prediction(
                CLASSES[best],
                dict(zip(CLASSES, chances.round(4).tolist(), strict=True)),
                ladtree.explain(tree, sides, best, _SHOWN_RULES),
                is_static=rows is static,
            )
    return found
