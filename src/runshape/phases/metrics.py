"""Per-interval figures, such as misses or cycles."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats
from runshape.runs.machine import Machine


@dataclass(frozen=True)
class IntervalMetrics:
    origin: str
    """Either "modelled", if they come from the recorder's models, or "given", if from the user's table."""
    instructions: NDArray[np.int64]
    rates: Mapping[str, NDArray[np.float64]]
    """By name, a value per interval. An event count is stored per instruction, and cycles as `cpi`."""
    warnings: tuple[str, ...] = ()
    """About how a table was read."""
    measured: tuple[str, ...] = ()
    """Those among modelled rates that were counted, with no model."""
    covered: NDArray[np.bool_] | None = None
    """The intervals that a table has rows for, if not all. The rates of the others are 0, or estimates."""

    def origin_of(self, name: str) -> str:
        if self.covered is not None:
            return "partly given"
        return "measured" if name in self.measured else self.origin

    def mean(self, name: str) -> float:
        """Over the whole run."""
        return float(np.average(self.rates[name], weights=self.instructions))


def modelled_cycles(machine: Machine, instructions: NDArray[Any], events: Mapping[str, Floats]) -> Floats:
    cycles: Floats = machine.base_cpi * instructions.astype(np.float64)
    for name, cost in machine.event_cycles.items():
        cycles += cost * events[name]
    return cycles
