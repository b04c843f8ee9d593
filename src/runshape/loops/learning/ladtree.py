"""LADTree: Holmes, Pfahringer, Kirkby, Frank and Hall, "Multiclass Alternating Decision Trees" (ECML 2002).

This is their LT1PC: one tree, grown by LogitBoost, whose nodes vote for all classes at once. We depart from
it in two ways. Thresholds are tried only at a feature's quantiles, rounded so that rules read well. A vote is
damped by a ridge term and limited in size, in the place of a limit on each row's response.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.loops.learning.model import Rule, Tree

Floats = NDArray[np.float64]

_BINS = 64
LEAST_RIDGE = 5.0
_LARGEST_VOTE = 2.0
_LEAST_GAIN = 1e-3


def fit(
    features: Floats,
    names: Sequence[str],
    labels: NDArray[np.int64],
    classes: int,
    rules: int,
    ridge: float = LEAST_RIDGE,
) -> Tree:
    """`features` has a row for each label. It stops early if no rule helps."""
    from scipy.sparse import csr_matrix

    cuts = [_thresholds(column) for column in features.T]
    by_feature = [
        np.searchsorted(each, column, "right") for each, column in zip(cuts, features.T, strict=True)
    ]
    bins = np.column_stack(by_feature)
    columns = (bins + _BINS * np.arange(len(names))).ravel()
    starts = np.arange(0, columns.size + 1, len(names))
    one_hot = csr_matrix((np.ones(columns.size), columns, starts), shape=(len(labels), _BINS * len(names)))
    truth = np.eye(classes)[labels]
    prior = np.log(truth.sum(axis=0) + 1)
    prior = np.round(prior - prior.mean(), 4)
    scores = np.tile(prior, (len(labels), 1))
    nodes = [_Node(-1, False, np.arange(len(labels)), one_hot.T)]
    found: list[Rule] = []
    while len(found) < rules:
        chances = probabilities(scores)
        statistics = np.hstack([truth - chances, chances * (1 - chances)])
        splits = [node.best_split(statistics, ridge) for node in nodes]
        best = max(range(len(nodes)), key=lambda each: splits[each][0])
        node, (gain, feature, cut) = nodes[best], splits[best]
        if gain < _LEAST_GAIN:
            break
        is_low, votes = bins[node.rows, feature] <= cut, []
        for side in (True, False):
            rows = node.rows[is_low == side]
            votes.append(_vote(statistics[rows].sum(axis=0), ridge))
            scores[rows] += votes[-1]
            nodes.append(_Node(len(found), side, rows, one_hot[rows].T))
        threshold = float(cuts[feature][cut])
        found.append(Rule(node.rule, node.is_low, names[feature], threshold, low=votes[0], high=votes[1]))
    return Tree(tuple(prior.tolist()), tuple(found))


def apply(tree: Tree, features: Floats, names: Sequence[str]) -> tuple[Floats, NDArray[np.int8]]:
    """Each row's probabilities, and for each rule the side that it took: -1 low, 1 high, 0 if not reached."""
    scores = np.tile(np.array(tree.prior), (len(features), 1))
    sides = np.zeros((len(features), len(tree.rules)), np.int8)
    for number, rule in enumerate(tree.rules):
        is_reached = rule.parent < 0 or sides[:, rule.parent] == (-1 if rule.is_under_low else 1)
        is_low = features[:, names.index(rule.feature)] < rule.threshold
        sides[:, number] = np.where(is_reached, np.where(is_low, -1, 1), 0)
        scores[sides[:, number] < 0] += rule.low
        scores[sides[:, number] > 0] += rule.high
    return probabilities(scores), sides


def explain(tree: Tree, sides: NDArray[np.int8], chosen: int, count: int) -> tuple[str, ...]:
    """Of the rules that fired for one row, those that did most for class `chosen`, each with its vote."""
    votes = {
        number: (tree.rules[number].low if side < 0 else tree.rules[number].high)[chosen]
        for number, side in enumerate(sides.tolist())
        if side
    }
    texts = []
    for number in sorted(votes, key=lambda each: -votes[each])[:count]:
        vote, tests = votes[number], []
        while number >= 0:
            rule = tree.rules[number]
            tests.append(f"{rule.feature} {'<' if sides[number] < 0 else '>='} {rule.threshold:g}")
            number = rule.parent
        texts.append(f"{' and '.join(reversed(tests))} ({vote:+.2f})")
    return tuple(texts)


def probabilities(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


@dataclass
class _Node:
    rule: int
    is_low: bool
    rows: NDArray[np.int64]
    bins_by_row: "NDArray[np.float64]"
    """Sparse: a row for each bin of each feature, and a column for each of `rows`."""

    def best_split(self, statistics: Floats, ridge: float) -> tuple[float, int, int]:
        """The most that a split takes off the weighted squared error, its feature, and its last low bin."""
        by_bin = self.bins_by_row @ statistics[self.rows]
        low = by_bin.reshape(-1, _BINS, statistics.shape[1]).cumsum(axis=1)  # feature, bin, statistic
        whole = low[:1, -1:]
        gains = _explained(low, ridge) + _explained(whole - low, ridge) - _explained(whole, ridge)
        # Rounding lets the first of equal splits win, whatever the processor.
        feature, cut = np.unravel_index(np.round(gains, 6).argmax(), gains.shape)
        return round(float(gains[feature, cut]), 6), int(feature), int(cut)


def _explained(sums: Floats, ridge: float) -> Floats:
    residuals, weights = np.split(sums, 2, axis=-1)
    return np.asarray(np.einsum("...k,...k", residuals, residuals / (weights + ridge)))


def _vote(sums: Floats, ridge: float) -> tuple[float, ...]:
    residuals, weights = np.split(sums, 2)
    means = np.clip(residuals / (weights + ridge), -_LARGEST_VOTE, _LARGEST_VOTE)
    return tuple(np.round((len(means) - 1) / len(means) * (means - means.mean()), 4).tolist())


def _thresholds(column: Floats) -> Floats:
    values = np.unique(column)
    if len(values) > _BINS:
        values = np.unique(np.quantile(column, np.arange(_BINS) / _BINS, method="lower"))
    return np.unique([float(f"{each:.3g}") for each in values[1:]])
