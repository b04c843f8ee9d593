"""From each loop's own schedule to that of a whole nest, and to the gain for the program."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from runshape.loops.accelerator.graph import KIND, UNTRACED, Graph, build_graph
from runshape.loops.accelerator.scheduler import Scheduler
from runshape.loops.result.accelerator import Acceleration, Design, SweepPoint, sweep_designs
from runshape.loops.tracing.trace import LoopRecord, LoopSite, Trace

_NOTICEABLE_GAIN = 1.1
_MAX_NESTING = 100


class TracedLoops:
    """Schedules each window of a trace once, however many loops are around it."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._schedulers = cache(self._make_schedulers)
        self._mixes: dict[LoopSite, dict[Scheduler, float]] = {}

    def nest(self, copies: Sequence[LoopSite]) -> "Nest":
        """The copies of one source loop, with all that ran inside them."""
        records = [self.trace.loops[copy] for copy in copies]
        cycles = sum(record.cpu_cycles for record in records)
        mix: dict[Scheduler, float] = {}
        for copy, record in zip(copies, records, strict=True):
            _add(mix, self._mix(copy, ()), max(record.cpu_cycles, 1) / max(cycles, 1))
        own = [scheduler.graph for copy in copies for scheduler in self._schedulers(copy)]
        return Nest(records, _normalised(mix), own, self.trace.cpu_cycles)

    def _make_schedulers(self, site: LoopSite) -> dict[Scheduler, float]:
        graphs = ((build_graph(samples), cycles) for cycles, samples in self.trace.loops[site].windows)
        return _normalised({Scheduler(graph): max(cycles, 1) for graph, cycles in graphs})

    def _mix(self, site: LoopSite, around: tuple[LoopSite, ...]) -> dict[Scheduler, float]:
        """The share of a loop's CPU time that each window stands for. Recursion is followed once round."""
        if site in around or len(around) == _MAX_NESTING:
            return self._schedulers(site)
        if site not in self._mixes:
            record = self.trace.loops[site]
            mix: dict[Scheduler, float] = {}
            _add(mix, self._schedulers(site), max(record.own_cpu_cycles, 1))
            for inner, cycles in record.inner_cpu_cycles.items():
                if inner in self.trace.loops:
                    _add(mix, self._mix(inner, (*around, site)), cycles)
            self._mixes[site] = _normalised(mix)
        return self._mixes[site]


class Nest:
    def __init__(
        self, records: list[LoopRecord], mix: dict[Scheduler, float], own: list[Graph], run_cpu_cycles: int
    ) -> None:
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
        return sum(share * measure(each) / max(each.graph.cpu_cycles, 1) for each, share in self.mix.items())

    def speedup(self, design: Design) -> float:
        ns_per_cpu_cycle = self.per_cpu_cycle(lambda each: each.cycles(design)) * design.clock_ns
        return design.cpu_clock_ns / ns_per_cpu_cycle if ns_per_cpu_cycle else 1.0

    def acceleration(self, design: Design) -> Acceleration:
        speedup = self.speedup(design)
        cpu_ns = max(self.cpu_cycles, 1) * design.cpu_clock_ns
        moved_bytes = self.bytes_in + self.bytes_out
        transfer_ns = self.entries * design.launch_ns + moved_bytes / design.transfer_bytes_per_ns
        with_transfer = cpu_ns / (cpu_ns / speedup + transfer_ns)
        return Acceleration(
            speedup=speedup,
            limit="data transfer" if transfer_ns > cpu_ns / speedup else self._limit(design, speedup),
            cpu_ns=cpu_ns,
            accelerator_ns=cpu_ns / speedup,
            transfer_ns=transfer_ns,
            speedup_with_transfer=with_transfer,
            program_speedup=1 / (1 - self.time_share + self.time_share / with_transfer),
        )

    def sweep(self, base: Design) -> tuple[SweepPoint, ...]:
        return tuple(
            SweepPoint(
                each.unroll, each.pipelining, each.partitions, each.ports, each.clock_ns, self.speedup(each)
            )
            for each in sweep_designs(base)
        )

    def _limit(self, design: Design, speedup: float) -> str:
        if self.per_cpu_cycle(_untraced_calls) * design.launch_ns > 0.5 * design.cpu_clock_ns / speedup:
            return "untraced calls"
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
        is_short = (
            share
            for each, share in self.mix.items()
            if max((entry.all_passes for entry in each.graph.entries), default=0) <= 2 * design.unroll
        )
        return "short loops" if sum(is_short) > 0.5 else "dependences"


def _untraced_calls(scheduler: Scheduler) -> float:
    graph = scheduler.graph
    calls_before_node = np.append(0, np.cumsum(graph.nodes[:, KIND] == UNTRACED))
    calls = np.diff(calls_before_node[graph.starts])
    return float(calls @ [entry.scale for entry in graph.entries])


def _add(mix: dict[Scheduler, float], part: dict[Scheduler, float], weight: float) -> None:
    for scheduler, share in part.items():
        mix[scheduler] = mix.get(scheduler, 0) + weight * share


def _normalised(mix: dict[Scheduler, float]) -> dict[Scheduler, float]:
    total = sum(mix.values())
    return {each: share / total for each, share in mix.items() if share > 0}
