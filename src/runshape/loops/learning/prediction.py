"""What a learned model says of loops."""

from collections.abc import Sequence

import numpy as np

from runshape.loops.accelerator.nests import Nest
from runshape.loops.learning import ladtree
from runshape.loops.learning.features import STATIC_NAMES, TRACED_NAMES, static_features, traced_features
from runshape.loops.learning.model import Model
from runshape.loops.result.accelerator import CLASSES, Design, Prediction
from runshape.loops.result.loops import Loop, LoopId

_SHOWN_RULES = 6


def predict(
    model: Model, loops: Sequence[Loop], nests: dict[LoopId, Nest], design: Design
) -> dict[LoopId, Prediction]:
    """A loop that has no nest gets the static tree's answer."""
    ran = nests if model.traced else {}
    static = {each.id: static_features(each, design) for each in loops if each.id not in ran}
    traced = {each.id: traced_features(each, ran[each.id], design) for each in loops if each.id in ran}
    found = {}
    for tree, names, rows in ((model.static, STATIC_NAMES, static), (model.traced, TRACED_NAMES, traced)):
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
