"""Training the trees on labelled rows, and scoring them on families of loops that they have not seen."""

from collections.abc import Callable, Sequence
from importlib import util
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runshape.base.progress import Progress
from runshape.loops.learning import ladtree
from runshape.loops.learning.features import EXPLORED_NAMES, STATIC_NAMES, TRACED_NAMES
from runshape.loops.learning.ladtree import Floats
from runshape.loops.learning.model import Model, Scores, Tree
from runshape.loops.result.accelerator import CLASSES
from runshape.loops.result.loops import LoopId

RULES = 40
_RIDGE_PER_ROW = 0.04
_FOLDS = 5
Labels = NDArray[np.int64]


class Example(NamedTuple):
    loop: LoopId
    family: str
    features: list[float]
    """By `TRACED_NAMES`, or only by `STATIC_NAMES`."""
    label: str
    is_explored: bool = False
    """Whether it is for a budget of area. Its features are then by `EXPLORED_NAMES`."""


def train(examples: Sequence[Example], labels: str, *, evaluate: bool, progress: Progress) -> Model:
    trees: list[Tree | None] = []
    scores: list[Scores | None] = []
    for step, names in enumerate((STATIC_NAMES, TRACED_NAMES, EXPLORED_NAMES)):
        progress("Training", step, 3)
        rows = [
            each
            for each in examples
            if each.is_explored == (names is EXPLORED_NAMES) and len(each.features) >= len(names)
        ]
        features, classes = as_arrays(rows, len(names))
        families = [each.family for each in rows]
        trees.append(_fit(features, names, classes) if rows else None)
        can_score = evaluate and len(set(families)) > 1
        scores.append(cross_validate(features, names, classes, families) if can_score else None)
    assert trees[0]
    return Model(
        labels,
        loops=len({each.loop for each in examples}),
        families=len({each.family for each in examples}),
        rows=len(examples),
        static=trees[0],
        traced=trees[1],
        static_scores=scores[0],
        traced_scores=scores[1],
        explored=trees[2],
        explored_scores=scores[2],
    )


def _fit(features: Floats, names: Sequence[str], classes: Labels) -> Tree:
    """A loop's rows are much alike, so many rows need more damping, or the tree is too sure of itself."""
    ridge = max(ladtree.LEAST_RIDGE, _RIDGE_PER_ROW * len(classes))
    return ladtree.fit(features, names, classes, len(CLASSES), RULES, ridge)


def as_arrays(examples: Sequence[Example], width: int) -> tuple[Floats, Labels]:
    features = np.array([each.features[:width] for each in examples], np.float64).reshape(-1, width)
    return features, np.array([CLASSES.index(each.label) for each in examples], np.int64)


def cross_validate(
    features: Floats, names: Sequence[str], classes: Labels, families: Sequence[str]
) -> Scores:
    """The families are dealt into folds in the order of their names."""
    folds = np.unique(families, return_inverse=True)[1] % _FOLDS

    def held_out(predict: Callable[[Floats, Labels, Floats], Labels]) -> Labels:
        predicted = np.zeros_like(classes)
        for fold in np.unique(folds):
            is_out = folds == fold
            predicted[is_out] = predict(features[~is_out], classes[~is_out], features[is_out])
        return predicted

    def by_tree(known: Floats, labels: Labels, asked: Floats) -> Labels:
        tree = _fit(known, names, labels)
        return np.asarray(ladtree.apply(tree, asked, names)[0].argmax(axis=1))

    predicted = held_out(by_tree)
    majority = held_out(lambda _, labels, asked: np.full(len(asked), np.bincount(labels).argmax()))
    boosting = float(np.mean(held_out(_by_boosting) == classes)) if util.find_spec("sklearn") else None
    return Scores(
        accuracy=float(np.mean(predicted == classes)),
        confusion=confusion(classes, predicted),
        majority_accuracy=float(np.mean(majority == classes)),
        boosting_accuracy=boosting,
    )


def confusion(classes: Labels, predicted: Labels) -> tuple[tuple[int, ...], ...]:
    counts = np.bincount(classes * len(CLASSES) + predicted, minlength=len(CLASSES) ** 2)
    return tuple(map(tuple, counts.reshape(len(CLASSES), -1).tolist()))


def _by_boosting(known: Floats, labels: Labels, asked: Floats) -> Labels:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    # Its threads wait by spinning, which takes minutes on a busy machine.
    with threadpool_limits(1):
        return np.asarray(HistGradientBoostingClassifier(random_state=0).fit(known, labels).predict(asked))
