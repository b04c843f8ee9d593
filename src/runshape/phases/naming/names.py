"""Names groups of intervals by their hottest functions, and by what sets each apart from its namesakes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from runshape.base.arrays import Floats
from runshape.phases.naming.code_mix import CodeMix
from runshape.phases.naming.symbols import short_name
from runshape.phases.result import FunctionShare

_SECOND_SHARE = 0.15
_FUNCTION_LEAD, _BLOCK_LEAD, _LEAD_RATIO = 0.02, 0.05, 1.5
"""What sets a group apart is this much more of it, and so many times as much, as of its namesakes."""
_CPI_RATIO = 1.15
_MOST_COMPARED = 64
_MOST_CALLERS = 16
_UNDER = "code under "
_STRIPPED = re.compile(r".+\+0x[0-9a-f]+")

Qualifier = Callable[[Sequence[int]], Sequence[str]]
"""For groups of one name, what to add to each; nothing for one that it does not set apart."""


def plain_name(functions: Sequence[FunctionShare]) -> str:
    """The hottest function, and the next if it matters too."""
    named = [*functions[:1], *(each for each in functions[1:2] if each.share >= _SECOND_SHARE)]
    return " + ".join(dict.fromkeys(short_name(each.name) for each in named))


def distinct_names(mix: CodeMix, cpis: Sequence[float] | None = None) -> list[str]:
    """By function, then caller, place in the function and modelled CPI. Any still alike are numbered."""
    namer = _Namer(mix, cpis)
    names = [namer.by_hottest(group) for group in range(len(mix))]
    for qualifier in (namer.by_function, namer.by_caller, namer.by_place, namer.by_cpi):
        for groups in _namesakes(names):
            endings = qualifier(groups) if len(groups) <= _MOST_COMPARED else [""] * len(groups)
            for group, ending in zip(groups, endings, strict=True):
                names[group] += ending if len(set(endings)) > 1 else ""
    while alike := list(_namesakes(names)):
        for place, group in enumerate(alike[0], 1):
            names[group] += f", {place} of {len(alike[0])}"
    return names


def _namesakes(names: Sequence[str]) -> Iterator[list[int]]:
    groups = defaultdict(list)
    for group, name in enumerate(names):
        groups[name].append(group)
    return (each for each in groups.values() if len(each) > 1)


class _Namer:
    def __init__(self, mix: CodeMix, cpis: Sequence[float] | None) -> None:
        self._mix, self._cpis = mix, cpis
        self._callers = mix.main_callers(mix.joined(np.zeros(len(mix), np.int64)).blocks(0))
        self._label = cache(self._label_of)

    def _label_of(self, function: int) -> str:
        """A function with no symbol goes by the nearest caller that has one, in its own file."""
        functions = self._mix.code.functions
        name, module = functions[function]
        if not _STRIPPED.fullmatch(name):
            return short_name(name)
        for _ in range(_MOST_CALLERS):
            function = int(self._callers[function])
            if function < 0 or functions[function][1] != module:
                break
            if not _STRIPPED.fullmatch(caller := functions[function][0]):
                return _UNDER + short_name(caller)
        return name

    def _shares(self, group: int) -> Counter[str]:
        shares, by_label = self._mix.functions(group), Counter[str]()
        for function in np.flatnonzero(shares >= _FUNCTION_LEAD / 10).tolist():
            by_label[self._label(function)] += shares[function]
        return by_label or Counter([self._label(int(shares.argmax()))])

    def _named(self, group: int) -> list[str]:
        (first, _), *next_hottest = self._shares(group).most_common(2)
        return [first, *(label for label, share in next_hottest if share >= _SECOND_SHARE)]

    def by_hottest(self, group: int) -> str:
        named = self._named(group)
        return " + ".join(each for each in named if each not in (_UNDER + other for other in named))

    def by_function(self, groups: Sequence[int]) -> list[str]:
        shares, named = list(map(self._shares, groups)), self._named(groups[0])
        labels = sorted({label for each in shares for label in each} - set(named))
        leads = _leads(np.array([[each[label] for label in labels] for each in shares]), _FUNCTION_LEAD)
        return ["" if lead is None else f", with {labels[lead]}" for lead in leads]

    def by_caller(self, groups: Sequence[int]) -> list[str]:
        blocks = list(map(self._mix.blocks, groups))
        hottest = self._mix.by_function(np.add.reduce(blocks)).argmax()
        callers = [int(self._mix.main_callers(each)[hottest]) for each in blocks]
        if len(set(callers) - {-1}) < 2:
            return [""] * len(groups)
        return ["" if each < 0 else f", from {self._label(each)}" for each in callers]

    def by_place(self, groups: Sequence[int]) -> list[str]:
        """Blocks on one line count together."""
        blocks = np.array(list(map(self._mix.blocks, groups)))
        hottest = self._label(int(self._mix.by_function(blocks.sum(axis=0)).argmax()))
        warm = np.flatnonzero(blocks.max(axis=0) >= _BLOCK_LEAD / 5).tolist()
        warm = [each for each in warm if self._label(int(self._mix.code.function_of[each])) == hottest]
        places, place_of = np.unique(self._mix.code.places_of(warm), return_inverse=True)
        shares = np.array([np.bincount(place_of, each[warm], len(places)) for each in blocks], np.float64)
        leads = _leads(shares, _BLOCK_LEAD)
        return ["" if lead is None or not places[lead] else f", {places[lead]}" for lead in leads]

    def by_cpi(self, groups: Sequence[int]) -> list[str]:
        cpis = [self._cpis[group] for group in groups] if self._cpis else []
        if not cpis or max(cpis) < _CPI_RATIO * min(cpis):
            return [""] * len(groups)
        return [f", modelled CPI {float(f'{each:.2g}'):g}" for each in cpis]


def _leads(shares: Floats, least: float) -> list[int | None]:
    """For each row, the column in which it is furthest above the usual other row, if that is far enough."""
    leads: list[int | None] = []
    for place, own in enumerate(shares):
        usual = np.median(np.delete(shares, place, axis=0), axis=0)
        margins = np.where(own >= _LEAD_RATIO * usual, own - usual, 0)
        leads.append(int(margins.argmax()) if margins.max(initial=0) >= least else None)
    return leads
