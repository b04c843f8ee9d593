"""How fast a loop could at best be, by each thing that can hold it back.

These are the lower bounds of modulo scheduling (Rau, MICRO 1994), from counts and longest paths. They join a
loop's counts with a design's settings in ratios, which a tree that tests one feature at a time cannot form.
"""

import math
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from runshape.loops.accelerator.graph import ARRAY, ELEMENT, ITERATION, KIND, NESTED, PASS, UNTRACED, Graph
from runshape.loops.result.accelerator import Delays, Design
from runshape.loops.tracing.trace import Kind

BOUNDS = ("issue", "ports", "recurrence", "latency", "all")


@dataclass(frozen=True)
class _Paths:
    """In cycles, with a value for each sampled entry."""

    entry: NDArray[np.float64]
    iteration: NDArray[np.float64]
    """The mean of each iteration's own longest path."""
    link: NDArray[np.float64]
    """The slowest link that joins iterations in a chain which can be regrouped."""


def least_cycles(graph: Graph, design: Design) -> NDArray[np.float64]:
    """A value for each of `BOUNDS`. The arrays on the way have a value for each sampled entry."""
    paths = _paths(graph, design.clock_ns, design.launch_ns, design.delay_ns)
    scales = np.array([entry.scale for entry in graph.entries])
    passes = np.array([max(entry.all_passes, 1) for entry in graph.entries])
    groups = np.ceil(passes / design.unroll)
    link = paths.link if design.regroup else paths.link * design.unroll
    issue = groups * np.maximum(link, 1)
    ports = scales * _busiest_banks(graph, design.partitions) / design.ports
    recurrence = paths.iteration + np.maximum(paths.entry - paths.iteration, 0) * scales
    depth = paths.iteration + paths.link * np.log2(np.minimum(passes, design.unroll))
    latency = depth if design.pipelining else depth * groups
    overlapped = np.maximum(issue, ports) if design.pipelining else np.maximum(ports - groups, 0) + 1
    together = np.maximum(recurrence, np.ceil(latency + overlapped - 1))
    return np.array([each.sum() for each in (issue, ports, recurrence, latency, together)])


@lru_cache(maxsize=4096)
def _busiest_banks(graph: Graph, partitions: int) -> NDArray[np.int64]:
    counts = []
    for nodes in np.split(graph.nodes, graph.starts[1:-1]):
        accesses = nodes[nodes[:, KIND] <= Kind.STORE]
        banks = accesses[:, ARRAY] * partitions + accesses[:, ELEMENT] % partitions
        counts.append(np.bincount(banks).max(initial=0))
    return np.array(counts)


@lru_cache(maxsize=4096)
def _paths(graph: Graph, clock_ns: float, launch_ns: float, delays: Delays) -> _Paths:
    cycles = [each / clock_ns for each in (*astuple(delays), 0, 0, 0, 0, launch_ns)]
    cycles = [math.ceil(each) if each > 1 or kind <= Kind.STORE else each for kind, each in enumerate(cycles)]
    rows, found = graph.nodes.tolist(), []
    in_entry, in_iteration = [0.0] * (len(rows) + 1), [0.0] * (len(rows) + 1)
    for start, end, entry in zip(graph.starts[:-1], graph.starts[1:], graph.entries, strict=True):
        longest = floor = own_longest = own_floor = own_total = link = 0.0
        first = start
        for index in range(start, end):
            kind, a, b, c, d, next_link, iteration, _, _ = rows[index]
            if kind == PASS:
                own_total += math.ceil(own_longest)
                own_longest, own_floor, first = 0, 0, index
                continue
            delay = cycles[kind]
            if kind in (NESTED, UNTRACED):
                floor, own_floor = math.ceil(longest + delay), math.ceil(own_longest + delay)
                longest, own_longest = floor, own_floor
                continue
            ready = max(floor, in_entry[a], in_entry[b], in_entry[c], in_entry[d])
            own_ready = max([own_floor, *(in_iteration[each] for each in (a, b, c, d) if each >= first)])
            if delay >= 1:
                ready, own_ready = math.ceil(ready), math.ceil(own_ready)
            if next_link >= 0 and rows[next_link][ITERATION] != iteration:
                link = max(link, delay)
            in_entry[index] = ready + (delay if next_link < 0 else 0)
            in_iteration[index] = own_ready + delay
            longest, own_longest = max(longest, in_entry[index]), max(own_longest, in_iteration[index])
        found.append((longest, max(own_total / entry.passes if entry.passes else own_longest, 1), link))
    return _Paths(*np.array(found).reshape(-1, 3).T)
