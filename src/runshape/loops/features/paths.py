"""The longest paths of one iteration's graph, at the default delays and a clock of 1 ns."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

_ROUNDS = 4


@dataclass(slots=True)
class Node:
    delay_ns: float
    inputs: list[int]
    """Earlier nodes."""
    chance: float = 1.0
    """That an iteration runs it."""
    family: int = 0
    """Shared by operations that can be regrouped."""
    choices: list[tuple[int | None, float]] = field(default_factory=list)
    """Of a merge: the node of each way to it, if it has one, and that way's share."""
    carried: int | None = None
    """A node of the iteration before."""
    is_barrier: bool = False


class Paths(NamedTuple):
    critical_ns: float
    recurrence_ns: float
    """What each iteration adds, however many run at once."""
    link_ns: float
    """Of the slowest reduction, which adds that for each group of iterations."""


def longest_paths(nodes: list[Node]) -> Paths:
    uses = Counter(each for node in nodes for each in (*node.inputs, *dict(node.choices), node.carried))
    # A link of a chain leaves its terms to the next one, which joins them as a tree.
    links = {
        each
        for node in nodes
        for each in node.inputs
        if node.family and nodes[each].family == node.family and uses[each] == 1
    }
    carried, link_ns = {}, 0.0
    for index, node in enumerate(nodes):
        if node.carried is None:
            continue
        last = nodes[node.carried]
        if last.family and uses[index] == uses[node.carried] == 1 and index in _terms(last, nodes, links):
            link_ns = max(link_ns, last.delay_ns)
        else:
            carried[index] = node.carried
    done, critical_ns = _round(nodes, links, {})
    ends = [critical_ns]
    for _ in range(_ROUNDS - 1 if carried else 0):
        done, end = _round(nodes, links, {index: done[source] for index, source in carried.items()})
        ends.append(end)
    recurrence_ns = (ends[-1] - ends[1]) / (_ROUNDS - 2) if carried else 0
    if any(node.is_barrier and node.chance > 0.25 for node in nodes):
        recurrence_ns = max(recurrence_ns, critical_ns)
    return Paths(max(math.ceil(critical_ns), 1), recurrence_ns, link_ns)


def _terms(node: Node, nodes: list[Node], links: set[int]) -> list[int]:
    found = list(node.inputs)
    for each in found:
        found += nodes[each].inputs if each in links else ()
    return [each for each in found if each not in links]


def _round(nodes: list[Node], links: set[int], carried: dict[int, float]) -> tuple[list[float], float]:
    """When each node of one iteration is done, and when the iteration is likely to be."""
    done: list[float] = []
    floor = end = 0.0
    for index, node in enumerate(nodes):
        if node.is_barrier:
            time = floor = end = end + node.chance * (math.ceil(end + node.delay_ns) - end)
        elif index in links:
            time = 0
        elif node.family:
            terms = sorted(max(floor, done[each]) for each in _terms(node, nodes, links)) or [floor]
            terms = terms if len(terms) > 1 else [floor, *terms]
            while len(terms) > 1:
                heapq.heappop(terms)
                heapq.heapreplace(terms, _finish(terms[0], node.delay_ns))
            time = terms[0]
        else:
            ready = max(floor, carried.get(index, 0), *(done[each] for each in node.inputs))
            time = _finish(ready, node.delay_ns)
            if node.choices:
                ways = ((0 if each is None else done[each], share) for each, share in node.choices)
                time = sum(share * _finish(max(ready, way), node.delay_ns) for way, share in ways)
        done.append(time)
        if time > end:
            end += node.chance * (time - end)
    return done, end


def _finish(ready_ns: float, delay_ns: float) -> float:
    edge_ns = math.ceil(ready_ns)
    return ready_ns + delay_ns if ready_ns + delay_ns <= edge_ns else edge_ns + delay_ns
