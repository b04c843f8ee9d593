"""The machine that the recorder's timing model stands for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CacheLevel:
    size_kib: int
    ways: int
    miss_cycles: float


@dataclass(frozen=True)
class BranchPredictor:
    counters: int
    history_bits: int
    targets: int
    miss_cycles: float


@dataclass(frozen=True)
class Machine:
    """Its cycles are `base_cpi` for each instruction, plus `miss_cycles` for each miss. Nothing overlaps."""

    name: str
    base_cpi: float
    line_bytes: int
    l1i: CacheLevel
    l1d: CacheLevel
    ll: CacheLevel
    branches: BranchPredictor
    l2: CacheLevel | None = None

    def sets(self, level: CacheLevel) -> int:
        return level.size_kib * 1024 // (level.ways * self.line_bytes)

    @property
    def caches(self) -> dict[str, CacheLevel]:
        levels = {"l1i": self.l1i, "l1d": self.l1d, "l2": self.l2, "ll": self.ll}
        return {name: level for name, level in levels.items() if level}

    @property
    def event_cycles(self) -> dict[str, float]:
        """What each modelled event costs, by its name."""
        misses = {f"{name}_misses": level.miss_cycles for name, level in self.caches.items()}
        return {**misses, "mispredictions": self.branches.miss_cycles}

    @property
    def summary(self) -> str:
        caches = (
            f"{name.upper()} {each.size_kib:,} KiB {each.ways}-way" for name, each in self.caches.items()
        )
        return f"{self.name} ({', '.join(caches)}, gshare with {self.branches.counters:,} counters)"
