"""From each loop's own schedule to that of a whole nest, and to the gain for the program."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TypeVar

from runshape.loops.accelerator.exploration import Explorer, Part
from runshape.loops.accelerator.graph import Graph, build_graph
from runshape.loops.accelerator.scheduler import Scheduler
from runshape.loops.result.accelerator import (
    MOST,
    MOST_COPIES,
    Acceleration,
    BestDesign,
    Design,
    SweepPoint,
    sweep_designs,
)
from runshape.loops.tracing.trace import LoopRecord, LoopSite, Trace

_NOTICEABLE_GAIN = 1.1
_MAX_NESTING = 100
_MORE_AREA = 4

T = TypeVar("T")


class TracedLoops:
    """Schedules each window of a trace once, however many loops are around it."""

    def __init__(self, trace: Trace, parallel: Collection[LoopSite] = ()) -> None:
        self.trace = trace
        self._parallel = parallel
        self._schedulers = cache(self._make_schedulers)
        self._parts: dict[LoopSite, Part] = {}
        self._mix = cache(self._make_mix)
        self._explorers = cache(Explorer)

    def nest(self, copies: Sequence[LoopSite]) -> "Nest":
        """The copies of one source loop, with all that ran inside them."""
        records = [self.trace.loops[copy] for copy in copies]
        cycles = {self._part(copy, ()): max(self.trace.loops[copy].cpu_cycles, 1.0) for copy in copies}
        parts = tuple(_normalised(cycles).items())
        mix: dict[Scheduler, float] = {}
        for part, share in parts:
            _add(mix, self._mix(part), share)
        own = [scheduler.graph for copy in copies for scheduler in self._schedulers(copy)]
        return Nest(records, parts, _normalised(mix), own, self.trace.cpu_cycles, self._explorers)

    def _make_schedulers(self, site: LoopSite) -> dict[Scheduler, float]:
        graphs = ((build_graph(samples), cycles) for cycles, samples in self.trace.loops[site].windows)
        return _normalised({Scheduler(graph): max(cycles, 1) for graph, cycles in graphs})

    def _part(self, site: LoopSite, around: tuple[LoopSite, ...]) -> Part:
        """Recursion is followed once round."""
        record, windows = self.trace.loops[site], self._schedulers(site)
        trips = max(record.iterations / max(record.entries, 1), 1)
        if site in around or len(around) == _MAX_NESTING:
            return Part(site.id, trips, False, windows, ())
        if site not in self._parts:
            inner = {
                self._part(each, (*around, site)): cycles
                for each, cycles in record.inner_cpu_cycles.items()
                if each in self.trace.loops and cycles
            }
            inner = {part: cycles for part, cycles in inner.items() if part.windows or part.inner}
            own_cycles = max(record.own_cpu_cycles, 1) if windows else 0
            total = own_cycles + sum(inner.values())
            self._parts[site] = Part(
                site.id,
                trips,
                site in self._parallel,
                {each: share * own_cycles / total for each, share in windows.items()},
                tuple((part, cycles / total) for part, cycles in inner.items()),
            )
        return self._parts[site]

    def _make_mix(self, part: Part) -> dict[Scheduler, float]:
        """The share of a loop's CPU time that each window stands for."""
        mix = dict(part.windows)
        for inner, share in part.inner:
            _add(mix, self._mix(inner), share)
        return mix


class Nest:
    def __init__(
        self,
        records: list[LoopRecord],
        parts: Sequence[tuple[Part, float]],
        mix: dict[Scheduler, float],
        own: list[Graph],
        run_cpu_cycles: int,
        explorers: Callable[[Design], Explorer],
    ) -> None:
        self._parts, self._explorers = parts, explorers
        self.records = records
        self.own_graphs = own
        self.mix = mix
        self.cpu_cycles = sum(record.cpu_cycles for record in records)
        self.entries = sum(record.entries for record in records)
        self.iterations = sum(record.iterations for record in records)
        self.bytes_in = sum(record.bytes_in for record in records)
        self.bytes_out = sum(record.bytes_out for record in records)
        self.time_share = min(1.0, self.cpu_cycles / max(run_cpu_cycles, 1))

    @cached_property
    def instructions(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for record in self.records:
            counts.update(record.instructions)
        return counts

    def per_cpu_cycle(self, measure: Callable[[Scheduler], float]) -> float:
        """Something that adds up over the nest, measured on each window."""
        return sum(share * measure(each) / max(each.cpu_cycles, 1) for each, share in self.mix.items())

    def speedup(self, design: Design) -> float:
        return self._outcome(design)[0]

    def _outcome(self, design: Design) -> tuple[float, BestDesign | None]:
        if design.area_budget:
            explorer = self._explorers(replace(design, area_budget=None))
            cycles, best = explorer.best(self._parts, design.area_budget)
        else:
            cycles, best = self.per_cpu_cycle(lambda each: each.cycles(design)), None
        return design.cpu_clock_ns / (cycles * design.clock_ns) if cycles else 1.0, best

    def acceleration(self, design: Design) -> Acceleration:
        speedup, best = self._outcome(design)
        cpu_ns = max(self.cpu_cycles, 1) * design.cpu_clock_ns
        moved_bytes = self.bytes_in + self.bytes_out
        transfer_ns = self.entries * design.launch_ns + moved_bytes / design.transfer_bytes_per_ns
        with_transfer = cpu_ns / (cpu_ns / speedup + transfer_ns)
        return Acceleration(
            speedup=speedup,
            limit="data transfer" if transfer_ns > cpu_ns / speedup else self._limit(design, speedup, best),
            cpu_ns=cpu_ns,
            accelerator_ns=cpu_ns / speedup,
            transfer_ns=transfer_ns,
            speedup_with_transfer=with_transfer,
            program_speedup=1 / (1 - self.time_share + self.time_share / with_transfer),
            best_design=best,
        )

    def sweep(self, base: Design) -> tuple[SweepPoint, ...]:
        return tuple(
            SweepPoint(
                each.unroll, each.pipelining, each.partitions, each.ports, each.clock_ns, self.speedup(each)
            )
            for each in sweep_designs(base)
        )

    def _limit(self, design: Design, speedup: float, best: BestDesign | None) -> str:
        calls = self.per_cpu_cycle(lambda each: each.graph.untraced_calls)
        if calls * design.launch_ns > 0.5 * design.cpu_clock_ns / speedup:
            return "untraced calls"
        return self._explored_limit(design, speedup, best) if best else self._fixed_limit(design, speedup)

    @property
    def _is_parallel(self) -> bool:
        return all(part.is_parallel for part, _ in self._parts)

    def _explored_limit(self, design: Design, speedup: float, best: BestDesign) -> str:
        assert design.area_budget
        larger = replace(design, area_budget=_MORE_AREA * max(design.area_budget, best.area))
        if not best.fits or self.speedup(larger) >= _NOTICEABLE_GAIN * speedup:
            return "area"
        for limit, better in (
            ("pipelining", replace(larger, pipelining=True)),
            ("memory ports", replace(larger, ports=2 * design.ports)),
        ):
            if self.speedup(better) >= _NOTICEABLE_GAIN * speedup:
                return limit
        if self._is_parallel:
            return "copies" if self.iterations > MOST_COPIES * self.entries else "short loops"
        return "short loops" if self._is_mostly_short(MOST["unroll"] // 4) else "dependences"

    def _fixed_limit(self, design: Design, speedup: float) -> str:
        wider = replace(design, unroll=2 * design.unroll)
        gains = {
            "memory ports": self.speedup(replace(design, ports=2 * design.ports)),
            "unrolling": self.speedup(wider),
            "pipelining": self.speedup(replace(design, pipelining=True)),
        }
        best = max(gains, key=gains.__getitem__)
        if gains[best] >= _NOTICEABLE_GAIN * speedup:
            return best
        if self.speedup(replace(wider, ports=2 * design.ports)) >= _NOTICEABLE_GAIN * speedup:
            return "memory ports"
        if self._is_mostly_short(2 * design.unroll):
            return "short loops"
        return "copies" if self._is_parallel else "dependences"

    def _is_mostly_short(self, passes: int) -> bool:
        shares = (
            share
            for each, share in self.mix.items()
            if max((entry.all_passes for entry in each.graph.entries), default=0) <= passes
        )
        return sum(shares) > 0.5


def _add(mix: dict[Scheduler, float], part: dict[Scheduler, float], weight: float) -> None:
    for scheduler, share in part.items():
        mix[scheduler] = mix.get(scheduler, 0) + weight * share


def _normalised(mix: dict[T, float]) -> dict[T, float]:
    total = sum(mix.values())
    return {each: share / total for each, share in mix.items() if share > 0}
