"""The arguments of `estimate` that say how results are combined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from runshape.base.arguments import whole_number
from runshape.base.errors import RunshapeError
from runshape.simulation.warming.need import SMALLEST_CACHE_BYTES


@dataclass(frozen=True)
class Settings:
    ratios: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    stats: Sequence[str] = ()
    precision: float = 0.01
    any_length: bool = False
    clock: float | None = None
    cache_bytes: int | None = None

    def __post_init__(self) -> None:
        if not 1e-9 <= self.precision < 1:
            raise RunshapeError(
                f"The precision must be a share between 0 and 1, such as 0.01, not {self.precision!r}."
            )
        if self.clock is not None and (isinstance(self.clock, str) or not 1e3 <= self.clock <= 1e12):
            raise RunshapeError(f"The clock is in hertz, from 1e3 to 1e12, such as 3e9, not {self.clock!r}.")
        if self.cache_bytes is not None:
            whole_number("The cache's size in bytes", self.cache_bytes, least=SMALLEST_CACHE_BYTES)
