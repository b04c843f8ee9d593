"""The classes of complexity, as the sections about them and about a phase both show them."""

import numpy as np
from numpy.typing import NDArray

from runshape.base.wording import count_text
from runshape.complexity.result import Complexity, ComplexityClass
from runshape.phases.result import Phases
from runshape.report.columns import phase_means


def period_text(of_class: ComplexityClass) -> str:
    """To two digits, so that classes of one scale agree though the run's last interval is short."""
    return count_text(float(f"{of_class.period:.2g}"))


def class_shares(phases: Phases, complexity: Complexity) -> NDArray[np.float64]:
    """Of each phase (row), the share that is in each class of complexity."""
    labels = np.array(complexity.labels)
    return np.column_stack([phase_means(phases, labels == each.label) for each in complexity.classes])
