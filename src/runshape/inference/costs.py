"""The settings of profile inference."""

from dataclasses import dataclass, fields

from runshape.base.errors import RunshapeError

METHODS = ("likelihood", "profi", "mcf", "propagate", "static", "raw")
MAX_COST = 1 << 30


@dataclass(frozen=True)
class Costs:
    """What the method `profi` pays to change a weight by one. The defaults are LLVM's."""

    block_increase: int = 10
    block_decrease: int = 20
    zero_increase: int = 11
    """For a block of weight 0."""
    entry_increase: int = 40
    entry_decrease: int = 10
    unknown_increase: int = 0
    edge_increase: int = 0
    """For an edge with a weight. Even at no cost, such weights decide between otherwise equal results."""
    edge_decrease: int = 0
    unknown_edge_increase: int = 0
    unlikely: int = MAX_COST
    """For an unlikely edge, unless it or its target has a positive weight."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if type(cost := getattr(self, field.name)) is not int or not 0 <= cost <= MAX_COST:
                raise RunshapeError(
                    f"The cost {field.name} must be a whole number from 0 to {MAX_COST:,}, not {cost!r}."
                )
