"""A learned model as plain data. These are the fields of its JSON file."""

from dataclasses import dataclass

from runshape.base.summary import Cell, Part, Summary, Table, number
from runshape.base.wording import (
    plural,
)
from runshape.loops.result.accelerator import CLASSES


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
    explored: Tree | None = None
    """From the source alone, as `static` is, but for the best design within a budget of area."""
    explored_scores: Scores | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            f"{title}, the model is right for {scores.accuracy:.1%} of rows that it has not seen, and "
            f"guessing the commonest class for {scores.majority_accuracy:.1%}. "
            "Do not rely on it: add more loops."
            for title, scores in self._scores()
            if scores.accuracy <= scores.majority_accuracy
        )

    def _scores(self) -> list[tuple[str, Scores]]:
        titled = (
            ("From the source alone", self.static_scores),
            ("From the source alone, within a budget of area", self.explored_scores),
            ("With a trace", self.traced_scores),
        )
        return [(title, scores) for title, scores in titled if scores]

    def summary(self) -> Summary:
        parts: list[Part] = [
            f"Trained on {plural(self.rows, 'row')}: {plural(self.loops, 'loop')} of "
            f"{plural(self.families, 'family', 'families')}. The labels come from {self.labels}."
        ]
        for title, scores in self._scores():
            parts += _score_parts(title, scores)
        if self.families < 2:
            parts.append(
                "It was not scored, since that needs a family to leave out: "
                "another file, or a column `family`."
            )
        return Summary(parts)


def _score_parts(title: str, scores: Scores) -> list[Part]:
    boosting = "would be scored too after: pip install scikit-learn"
    if scores.boosting_accuracy is not None:
        boosting = f"{scores.boosting_accuracy:.1%}."
    rows = (
        {"True \\ predicted": Cell(name)} | dict(zip(CLASSES, map(number, counts), strict=True))
        for name, counts in zip(CLASSES, scores.confusion, strict=True)
    )
    return [
        "",
        f"{title}: {scores.accuracy:.1%} right on families that were left out.",
        f"The commonest class scores {scores.majority_accuracy:.1%}; "
        f"scikit-learn's gradient boosting {boosting}",
        Table.of(title, rows),
    ]
