"""How far two profiles agree."""

import numpy as np

from runshape.base.arrays import Integers


def overlap(counts: Integers, exact: Integers, exact_elsewhere: int) -> float:
    """The sum of the smaller of two shares. `exact_elsewhere` counts what has no place among `counts`."""
    total, exact_total = counts.sum(dtype=float), exact.sum(dtype=float) + exact_elsewhere
    return float(np.minimum(counts / total, exact / exact_total).sum()) if total and exact_total else 0.0
