"""Control-flow graphs with weights, from JSON or from the same shapes in Python."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.flow import UNKNOWN, Graphs, Weights
from runshape.base.wording import shortened
from runshape.inference.graph_keys import BLOCK, DOCUMENT, EDGE, FUNCTION, KeyCheck

MAX_WEIGHT = 10**17
SCHEMA = 1

BlockId = int | str


@dataclass(frozen=True)
class GivenGraphs:
    names: tuple[str, ...]
    ids: tuple[BlockId, ...]
    graphs: Graphs
    weights: Weights
    edge_places: Integers
    """Where each edge, in the order given, is in `graphs`."""
    warnings: tuple[str, ...] = ()


def graphs_from(document: Any, name: str) -> GivenGraphs:
    keys = KeyCheck()
    try:
        keys.check(document, DOCUMENT)
        given = _all_functions(document, name, keys)
        return replace(given, warnings=tuple(f"{name}: {each}" for each in keys.finish()))
    except ValueError as error:
        raise RunshapeError(f"{name}: {error}") from error


def _all_functions(document: Any, name: str, keys: KeyCheck) -> GivenGraphs:
    functions = document.get("functions") if isinstance(document, Mapping) else None
    if not _is_list(functions) or not functions:
        raise RunshapeError(
            f'{name} has no functions. Give {{"functions": [{{"name", "blocks", "edges"}}]}}.'
        )
    table = _Table(keys)
    for number, function in enumerate(functions):
        label = str(function.get("name") or number) if isinstance(function, Mapping) else str(number)
        try:
            table.add(label, function)
        except ValueError as error:
            raise RunshapeError(f"{name}, function {shortened(label, 80)}: {error}") from error
    return table.finish()


class _Table:
    def __init__(self, keys: KeyCheck) -> None:
        self._keys = keys
        self._names: list[str] = []
        self._offsets = [0]
        self._ids: list[BlockId] = []
        self._weights: list[int] = []
        self._exits: list[int] = []
        self._edges: list[tuple[int, int, int, bool]] = []

    def add(self, name: str, function: Any) -> None:
        """Raises ValueError with the cause and the fix."""
        self._keys.check(function, FUNCTION)
        blocks = function.get("blocks") if isinstance(function, Mapping) else None
        if not _is_list(blocks) or not blocks:
            raise ValueError("it has no list of blocks. Give at least its entry.")
        if not _is_list(edges := function.get("edges", ())):
            raise ValueError("its edges are not a list. Put them in one.")
        places: dict[BlockId, int] = {}
        for place, block in enumerate(blocks, len(self._ids)):
            self._keys.check(block, BLOCK)
            if (key := _id(block, "id")) in places:
                raise ValueError(f"two blocks have the id {_shown(key)}. Give each its own.")
            places[key] = place
            self._weights.append(_weight(block))
            if "exit" in block and _flag(block, "exit"):
                self._exits.append(place)
        for edge in edges:
            self._keys.check(edge, EDGE)
            source, target = _id(edge, "from"), _id(edge, "to")
            if source not in places or target not in places:
                raise ValueError(
                    f"the edge from {_shown(source)} to {_shown(target)} names a block that is not listed. "
                    f"Add block {_shown(target if source in places else source)}, or remove the edge."
                )
            self._edges.append((places[source], places[target], _weight(edge), _flag(edge, "unlikely")))
        self._names.append(name)
        self._ids += places
        self._offsets.append(len(self._ids))

    def finish(self) -> GivenGraphs:
        edges = np.array(self._edges, np.int64).reshape(-1, 4)
        order = np.argsort(edges[:, 0], kind="stable")
        source, target, weight, unlikely = edges[order].T.copy()
        may_leave = np.bincount(source, minlength=len(self._ids)) == 0
        may_leave[self._exits] = True
        graphs = Graphs(np.array(self._offsets), source, target, unlikely > 0, may_leave)
        weights = Weights(np.array(self._weights, np.int64), weight)
        return GivenGraphs(tuple(self._names), tuple(self._ids), graphs, weights, np.argsort(order))


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _shown(value: Any) -> str:
    return shortened(json.dumps(value, default=repr, skipkeys=True), 70)


def _id(item: Any, field: str) -> BlockId:
    key = item.get(field) if type(item) is dict or isinstance(item, Mapping) else None
    if type(key) is int or isinstance(key, str):
        return key
    if isinstance(key, np.integer) or (isinstance(key, float) and key.is_integer() and abs(key) < 2**53):
        return int(key)
    raise ValueError(f'{_shown(item)} needs "{field}", as a whole number or a string.')


def _weight(item: Mapping[str, Any]) -> int:
    if (weight := item.get("weight")) is None:
        return UNKNOWN
    is_number = type(weight) is int or (isinstance(weight, Real) and not isinstance(weight, bool))
    if not is_number or not 0 <= weight <= MAX_WEIGHT or weight % 1:
        raise ValueError(f"{_shown(item)} has a bad weight. Give a whole number from 0 to 1e17, or null.")
    return int(weight)


def _flag(item: Mapping[str, Any], field: str) -> bool:
    if (value := item.get(field)) not in (None, True, False):
        raise ValueError(f'{_shown(item)} has a bad "{field}". Give true or false.')
    return bool(value)
