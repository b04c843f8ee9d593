"""A learned model as plain data. These are the fields of its JSON file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """A test, which adds one of two votes to the scores of the classes."""

    parent: int
    """The rule under which it applies, or -1 if it always does."""
    is_under_low: bool
    """Which side of that rule."""
    feature: str
    threshold: float
    low: tuple[float, ...]
    """The vote if the feature is less than the threshold."""
    high: tuple[float, ...]


@dataclass(frozen=True)
class Tree:
    prior: tuple[float, ...]
    rules: tuple[Rule, ...]


@dataclass(frozen=True)
class Scores:
    """Of predictions for families of loops that were left out of training."""

    accuracy: float
    confusion: tuple[tuple[int, ...], ...]
    """A row for each true class, and a column for each predicted."""
    majority_accuracy: float
    """Of always answering with the commonest class of the training rows."""
    boosting_accuracy: float | None = None
    """Of scikit-learn's gradient boosting on the same folds, if it is installed."""


@dataclass(frozen=True)
class Model:
    labels: str
    """Where they came from."""
    loops: int
    families: int
    rows: int
    static: Tree
    traced: Tree | None = None
    static_scores: Scores | None = None
    traced_scores: Scores | None = None
