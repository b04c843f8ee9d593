"""How many cycles a graph takes on a design.

Nodes are taken in the order in which they ran, and each starts as early as these rules allow:

- Iterations start in groups of `unroll`. A group starts a cycle after the one before if the design is
  pipelined, and else when that one has ended.
- An operation waits for its inputs. It follows them within the cycle if it fits there.
- A load or store starts on a clock edge, and needs a port of its bank. Arithmetic units are never short.
- The links of a chain that fall in one group are joined as a tree.
- An inner loop or an untraced call waits for all before it, and all after it waits in turn.
"""

import ctypes
from dataclasses import astuple
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from runshape.base.native import kernels
from runshape.loops.accelerator.graph import Entry, Graph
from runshape.loops.result.accelerator import Delays, Design


class _Settings(NamedTuple):
    """What a schedule depends on, of all that a design has."""

    unroll: int
    partitions: int
    ports: int
    pipelining: bool
    regroup: bool
    times_ps: tuple[int, ...]
    """The clock's period, a launch, and the delay of each kind of operation."""


class Scheduler:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.cpu_cycles = graph.cpu_cycles
        self._cycles: dict[_Settings, float] = {}

    def cycles(self, design: Design) -> float:
        """Of the sampled entries, each taken to its end.

        A greedy schedule can get longer with more resources. A design may use any smaller design's instead.
        """
        times_ps = _times_ps(design.clock_ns, design.launch_ns, design.delay_ns)
        return min(
            self._own_cycles(_Settings(unroll, partitions, ports, pipelining, design.regroup, times_ps))
            for unroll in powers_of_two(design.unroll)
            for partitions in powers_of_two(design.partitions)
            for ports in powers_of_two(design.ports)
            for pipelining in {False, design.pipelining}
        )

    def exact_cycles(self, design: Design, unroll: int, partitions: int, pipelining: bool) -> float:
        """With just these settings, and the design's others."""
        times_ps = _times_ps(design.clock_ns, design.launch_ns, design.delay_ns)
        return self._own_cycles(
            _Settings(unroll, partitions, design.ports, pipelining, design.regroup, times_ps)
        )

    def _own_cycles(self, settings: _Settings) -> float:
        if settings not in self._cycles:
            graph = self.graph
            marks = np.zeros((len(graph.entries), 3), np.int64)
            packed = np.array([*settings[:-1], *settings.times_ps], np.int64)
            pointers = graph.nodes.ctypes.data, graph.starts.ctypes.data
            if _kernel()(*pointers, len(marks), packed.ctypes.data, marks.ctypes.data):
                raise MemoryError
            self._cycles[settings] = sum(
                _to_the_end(entry, settings.unroll, *row)
                for entry, row in zip(graph.entries, marks.tolist(), strict=True)
            )
        return self._cycles[settings]


@cache
def _times_ps(clock_ns: float, launch_ns: float, delays: Delays) -> tuple[int, ...]:
    return tuple(round(1000 * each) for each in (clock_ns, launch_ns, *astuple(delays), 0, 0))


def _to_the_end(entry: Entry, unroll: int, whole: int, to_last_group: int, to_middle_group: int) -> float:
    """The rest of an entry goes at the pace of its sample's second half, when the pipeline is full."""
    groups = entry.passes // unroll
    if entry.passes == entry.all_passes or groups < 2:
        return whole * entry.scale
    cycles_per_group = max(1, (to_last_group - to_middle_group) / (groups - groups // 2))
    return to_last_group + cycles_per_group * (entry.all_passes / unroll - groups)


def powers_of_two(most: int) -> list[int]:
    return [1 << power for power in range(most.bit_length())]


@cache
def _kernel() -> Any:
    kernel = kernels().rs_schedule
    kernel.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p]
    kernel.restype = ctypes.c_int32
    return kernel
