"""A loop's dynamic dependence graph, rebuilt from the samples in its trace.

As in Shao, Reagen, Wei and Brooks, "Aladdin" (ISCA 2014), only true dependences are edges, and arithmetic on
induction variables and repeated loads and stores are taken out. Unlike there, both sides of a branch are
computed ahead: only stores and merged values wait for it, unless it may leave the loop.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runshape.loops.tracing.trace import (
    CPU_CYCLES,
    NESTED_EVENT,
    PASS_EVENT,
    RUN_EVENT,
    UNTRACED_EVENT,
    FunctionCode,
    Kind,
    LoopSite,
    Operation,
    Sample,
    Site,
)

WIRE, PASS, NESTED, UNTRACED = range(16, 20)
"""Nodes that are no operation: a value that only waits, an iteration's end, an inner loop, a library call."""
KIND, INPUTS, NEXT_LINK, ITERATION, ARRAY, ELEMENT = 0, slice(1, 5), 5, 6, 7, 8
"""The columns of a node, as in native/kernels/schedule.c."""

KNOWN = -1
"""In place of a node: a value that is there before it is needed, as a constant or an index is."""
INDEX_KINDS = {Kind.ADDRESS, Kind.INTEGER_ADD, Kind.INTEGER_MULTIPLY, Kind.LOGIC, Kind.COMPARE, Kind.SELECT}
_MAX_BULK_WORDS = 1024
_MAX_NODES = 50_000


class Entry(NamedTuple):
    """The part of the graph that one sample gave."""

    passes: int
    """The iterations that it holds up to their end."""
    all_passes: int
    """Those of the whole entry."""
    cpu_cycles: int

    @property
    def scale(self) -> float:
        return max(self.all_passes, 1) / max(self.passes, 1)


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: NDArray[np.int32]
    starts: NDArray[np.int32]
    """Each entry's first node, and then the number of nodes."""
    entries: tuple[Entry, ...]
    strides: dict[Site, Counter[int]]
    """How far each access moved from one iteration to the next, in bytes."""
    arrays: frozenset[str]

    @property
    def untraced_calls(self) -> float:
        """Of the sampled entries, each taken to its end."""
        calls_before_node = np.append(0, np.cumsum(self.nodes[:, KIND] == UNTRACED))
        return float(np.diff(calls_before_node[self.starts]) @ [entry.scale for entry in self.entries])

    @property
    def cpu_cycles(self) -> float:
        """Of the sampled entries, each taken to its end."""
        return sum(entry.cpu_cycles * entry.scale for entry in self.entries)


def build_graph(samples: Sequence[Sample]) -> Graph:
    rows: list[list[int]] = []
    families: list[int] = []
    strides: dict[Site, Counter[int]] = {}
    starts, entries, arrays = [0], [], set[str]()
    for sample in samples:
        replay = _Replay(rows, families, strides)
        replay.play(sample)
        starts.append(len(rows))
        arrays.update(replay.array_starts)
        entries.append(Entry(replay.passes, max(sample.passes, replay.passes), replay.cpu_cycles))
        if len(rows) > _MAX_NODES:
            break
    _link_chains(rows, families)
    nodes = np.array(rows, np.int32).reshape(-1, 9)
    return Graph(nodes, np.array(starts, np.int32), tuple(entries), strides, frozenset(arrays))


def _link_chains(rows: list[list[int]], families: list[int]) -> None:
    """Marks each operation whose only use is the next of the same family."""
    uses = Counter(source for row in rows for source in row[INPUTS])
    for index, (row, family) in enumerate(zip(rows, families, strict=True)):
        same_family = [each for each in row[1:3] if family and each >= 0 and families[each] == family]
        links = [each for each in same_family if uses[each] == 1]
        if links:
            # The older of the two is the one that comes from the iteration before.
            link = min(links)
            row[1:3] = [link, row[1] + row[2] - link]
            rows[link][NEXT_LINK] = index


class _Touch(NamedTuple):
    """The last access to an address."""

    value: int
    iteration: int
    site: Site


class _Replay:
    def __init__(self, rows: list[list[int]], families: list[int], strides: dict[Site, Counter[int]]) -> None:
        self.passes = self.cpu_cycles = 0
        self._rows, self._families, self._strides = rows, families, strides
        self._events: list[int] = []
        """Those still to come, the next one last."""
        self._values: dict[FunctionCode, dict[int, int]] = {}
        self._arguments: list[int] = []
        self._returned = self._branch = self._exit = KNOWN
        self._copied: list[int] = []
        self._touches: dict[int, _Touch] = {}
        self._stores: dict[int, _Touch] = {}
        self.array_starts: dict[str, tuple[int, int]] = {}
        self._last_addresses: dict[int, tuple[int, int]] = {}

    def play(self, sample: Sample) -> None:
        self._events = events = sample.events.tolist()[::-1]
        if 0 < events.count(PASS_EVENT) < sample.passes:
            del events[: events.index(PASS_EVENT)]
        while events and len(self._rows) <= 2 * _MAX_NODES:
            event = events.pop()
            if event == PASS_EVENT:
                self._node(PASS)
                self.passes += 1
                self._branch = self._exit
            elif event in (NESTED_EVENT, UNTRACED_EVENT):
                self._node(NESTED if event == NESTED_EVENT else UNTRACED)
                self._touches.clear()
                self._stores.clear()
                self._returned = KNOWN
            elif found := sample.code.get(event - RUN_EVENT):
                code, run = found[0], found[0].points[found[1]]
                if not isinstance(run, Site | LoopSite):
                    values = self._values.setdefault(code, {})
                    for operation in run:
                        self.cpu_cycles += CPU_CYCLES[operation.kind]
                        inputs = [values.get(each, KNOWN) for each in operation.operands]
                        result = self._operate(operation, inputs, code)
                        if operation.result >= 0:
                            values[operation.result] = result

    def _operate(self, operation: Operation, inputs: list[int], code: FunctionCode) -> int:
        kind, latest = operation.kind, max(inputs, default=KNOWN)
        if kind == Kind.COPY or (latest == KNOWN and kind in INDEX_KINDS):
            return latest if len(inputs) < 2 or latest == KNOWN else self._node(WIRE, inputs)
        match kind:
            case Kind.LOAD | Kind.STORE | Kind.BULK_LOAD | Kind.BULK_STORE:
                site = code.points[operation.detail]
                assert isinstance(site, Site)
                return self._access(operation, site, inputs)
            case Kind.CARRY:
                return self._node(WIRE) if latest == KNOWN else latest
            case Kind.MERGE:
                return latest if self._branch == KNOWN else self._node(Kind.SELECT, [latest, self._branch])
            case Kind.BRANCH if latest != KNOWN:
                self._branch = self._node(kind, [latest, self._branch])
                if operation.detail:
                    self._exit = self._branch
            case Kind.BRANCH:
                pass
            case Kind.CALL:
                self._arguments = inputs
            case Kind.ARGUMENT:
                is_passed = 0 <= operation.detail < len(self._arguments)
                return self._arguments[operation.detail] if is_passed else KNOWN
            case Kind.RETURN:
                self._returned = latest
            case Kind.RESULT:
                return self._returned
            case _:
                return self._node(kind, inputs, family=operation.detail)
        return KNOWN

    def _access(self, operation: Operation, site: Site, inputs: list[int]) -> int:
        is_bulk = operation.kind in (Kind.BULK_LOAD, Kind.BULK_STORE)
        size_bytes = self._take_number() if is_bulk else 0
        address = self._take_number()
        if address is None or size_bytes is None:
            return KNOWN
        iteration, last = self._last_addresses.get(id(operation), (self.passes, 0))
        if iteration < self.passes:
            self._strides.setdefault(site, Counter())[(address - last) // (self.passes - iteration)] += 1
        self._last_addresses[id(operation)] = self.passes, address
        if operation.kind == Kind.LOAD:
            return self._load(site, address, *inputs)
        if operation.kind == Kind.STORE:
            return self._store(site, address, *inputs)
        words = range(address, address + min(size_bytes, 8 * _MAX_BULK_WORDS), 8)
        self.cpu_cycles += len(words) * CPU_CYCLES[Kind.LOAD]
        if operation.kind == Kind.BULK_LOAD:
            self._copied = [self._load(site, word, inputs[0]) for word in words][::-1]
        else:
            for word in words:
                self._store(site, word, inputs[0], self._copied.pop() if self._copied else KNOWN)
        return KNOWN

    def _take_number(self) -> int | None:
        return self._events.pop() if self._events and self._events[-1] < UNTRACED_EVENT else None

    def _load(self, site: Site, address: int, pointer: int) -> int:
        touch, store = self._touches.get(address), self._stores.get(address)
        if touch and pointer == KNOWN and touch.iteration >= self.passes - 1:
            is_invariant = touch.site is site and touch.iteration < self.passes and not store
            value = KNOWN if is_invariant else touch.value
        else:
            value = self._memory_node(Kind.LOAD, site, address, [pointer, store.value if store else KNOWN])
        self._touches[address] = _Touch(value, self.passes, site)
        return value

    def _store(self, site: Site, address: int, pointer: int, value: int) -> int:
        earlier = self._stores.get(address)
        is_certain = pointer == KNOWN and self._branch == self._exit
        if is_certain and earlier and earlier.site is site and earlier.iteration == self.passes - 1:
            self._rows[earlier.value][:5] = WIRE, KNOWN, KNOWN, KNOWN, KNOWN
        node = self._memory_node(Kind.STORE, site, address, [pointer, value, self._branch])
        self._stores[address] = _Touch(node, self.passes, site)
        self._touches[address] = _Touch(value if is_certain else node, self.passes, site)
        return KNOWN

    def _memory_node(self, kind: int, site: Site, address: int, inputs: list[int]) -> int:
        array, start = self.array_starts.setdefault(site.name, (len(self.array_starts), address))
        node = self._node(kind, inputs)
        self._rows[node][ARRAY:] = array, (address - start) // max(site.size_bytes, 1) % (1 << 16)
        return node

    def _node(self, kind: int, inputs: Sequence[int] = (), family: int = 0) -> int:
        first, second, third = (*inputs[-3:], KNOWN, KNOWN, KNOWN)[:3]
        self._rows.append([kind, first, second, third, self._exit, KNOWN, self.passes, 0, 0])
        self._families.append(family)
        return len(self._rows) - 1
