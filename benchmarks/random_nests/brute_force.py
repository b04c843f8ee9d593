"""Runs a nest in Python, notes every access, and works out what each loop's iterations share."""

import random
from bisect import bisect_left
from collections import defaultdict
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from zlib import crc32

from random_nests.syntax import (
    DATA,
    FIRST_VALUES,
    GLOBALS,
    LOCALS,
    MIDDLE,
    SCRATCH,
    SIDE,
    SIZE,
    Branch,
    Effect,
    Input,
    Jump,
    Loop,
    Nest,
)

_MAX_STEPS = 6000
_FUNCTIONS = {
    "QUOTIENT": lambda x, y: int(x / y),
    "REMAINDER": lambda x, y: x - int(x / y) * y,
    "INT": int,
    "OFFSET": int,
}
_ELEMENTS = GLOBALS | LOCALS | SCRATCH


class InvalidInputError(Exception):
    """The nest would wrap around, leave an array, or take too long."""


class _TooLongError(InvalidInputError):
    pass


class Event(NamedTuple):
    kind: str
    variable: str
    cell: int
    """Of 2 bytes."""
    writes: bool
    amount: int | None
    is_in_callee: bool
    row: tuple[int, str] | None
    """The cells that are a multiple of a length, and its name."""


@dataclass
class Shared:
    """What a loop's iterations did to one variable, in any of its entries."""

    conflicts: bool = False
    """Two touched a cell, and one wrote it."""
    flows: bool = False
    """One read what another wrote."""
    is_stuck: bool = False
    """It flowed through a cell that was neither only folded into nor evenly stepped."""
    has_unfolded_conflict: bool = False
    is_read_first: bool = False
    is_left_by_others: bool = False
    """The last iteration did not write all that the others did."""
    is_live: bool = False
    """Something that they wrote was read afterwards."""
    is_live_from_others: bool = False
    is_partly_written: bool = False
    """By the last iteration."""
    is_in_callee: bool = False
    is_uneven: bool = False
    """It was changed other than by adding the same in each iteration."""
    steps: set[int] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)


@dataclass
class Facts:
    variables: dict[str, Shared] = field(default_factory=lambda: defaultdict(Shared))
    ends_early: bool = False
    depends_on_thread: bool = False


class Entry(NamedTuple):
    loop: Loop
    marks: list[int]
    """Where in the log each iteration starts, and where the last ends."""
    ends_early: bool


@cache
def data_set(number: int) -> tuple[list[int], list[int]]:
    """`pick` and `flag`. In the first set no index is there twice."""
    draw = random.Random(number)
    spread, share = (4, 0.4) if number < 2 else (draw.choice([2, 6, 16, DATA]), draw.choice([0.1, 0.5, 0.9]))
    pick = draw.choices(range(spread), k=DATA) if number else draw.sample(range(DATA), DATA)
    return pick, [int(draw.random() < share) for _ in range(DATA)]


@cache
def _compiled(expression: str):
    return compile(expression, "nest", "eval")


def _cells(variable: str, index: int, is_half: bool) -> range:
    width, index = 1 if is_half else 2, index + (MIDDLE if variable == "p" else 0)
    return range(index * width, (index + 1) * width)


class Run:
    def __init__(self, nest: Nest, given: Input, *, in_bounds: bool = True) -> None:
        """Without `in_bounds`, arrays have no end, and an entry that does not end well is only left out."""
        self.input, self._nest, self._in_bounds = given, nest, in_bounds
        pick, flag = (each if in_bounds else each * 4 for each in data_set(given.data))
        self._values = {**_FUNCTIONS, **given._asdict(), "pick": pick, "flag": flag, "AT": self._at}
        self._memory: dict[tuple[str, int], int] = {}
        self._values |= dict.fromkeys(["k", "top", "peak", "small", "rows_in_k"], 0)
        self._log: list[Event] = []
        self._steps = 0
        self.entries: dict[Loop, list[Entry]] = defaultdict(list)
        with nullcontext() if in_bounds else suppress(_TooLongError):
            self._run(nest.body)
        self._positions: dict[tuple[str, int], list[int]] = defaultdict(list)
        for position, event in enumerate(self._log):
            self._positions[event.variable, event.cell].append(position)

    def add_facts(self, loop: Loop, facts: Facts) -> None:
        for entry in self.entries[loop]:
            facts.ends_early |= entry.ends_early
            cells: dict[str, dict[int, list[tuple[int, Event]]]] = defaultdict(lambda: defaultdict(list))
            for iteration, (start, end) in enumerate(zip(entry.marks, entry.marks[1:], strict=False)):
                for event in self._log[start:end]:
                    cells[event.variable][event.cell].append((iteration, event))
                    facts.depends_on_thread |= event.kind == "per-thread"
            for variable, histories in cells.items():
                self._add_variable(variable, histories, entry, facts.variables[variable])

    def rows_fit(self, loop: Loop, length: str) -> bool:
        """Whether what is added to a multiple of `length`, in each array that has one, varies by less."""
        if self._values[length] < 1:
            return False
        for entry in self.entries[loop]:
            events = self._log[entry.marks[0] : entry.marks[-1]]
            for variable in {each.variable for each in events if each.row and each.row[1] == length}:
                own = [each for each in events if each.variable == variable]
                columns = [
                    each.cell - (each.row[0] if each.row and each.row[1] == length else 0) for each in own
                ]
                unit = 1 if variable == "both" else 2
                if max(columns) - min(columns) >= unit * self._values[length]:
                    return False
        return True

    def _add_variable(self, variable: str, histories: dict, entry: Entry, shared: Shared) -> None:
        last, written_last = len(entry.marks) - 2, 0
        for cell, history in histories.items():
            kinds = {event.kind for _, event in history}
            writers = {iteration for iteration, event in history if event.writes}
            first_events = dict(reversed(history))
            readers = [iteration for iteration, event in first_events.items() if event.kind != "write"]
            conflicts = bool(writers) and len(first_events) > 1
            flows = bool(writers and readers) and max(readers) > min(writers)
            is_folded = len(kinds) == 1 and not kinds & {"read", "write"}
            steps = [0] * (last + 1)
            is_stepped = all(
                event.kind == "+" and event.amount is not None for _, event in history if event.writes
            )
            for iteration, event in history if is_stepped else ():
                steps[iteration] += event.amount if event.writes else 0
            is_even = is_stepped and len(set(steps)) == 1
            is_live = bool(writers) and self._is_read_after(variable, cell, entry.marks[-1])
            shared.conflicts |= conflicts
            shared.flows |= flows
            shared.is_stuck |= flows and not (is_folded or is_even)
            shared.has_unfolded_conflict |= conflicts and not is_folded
            shared.is_read_first |= bool(readers)
            shared.is_left_by_others |= bool(writers) and last not in writers
            shared.is_live |= is_live
            shared.is_live_from_others |= is_live and last not in writers
            shared.is_in_callee |= any(event.is_in_callee for _, event in history)
            shared.is_uneven |= not is_even
            shared.steps.update(steps)
            shared.kinds |= kinds
            written_last += last in writers
        shared.is_partly_written |= written_last < 2 * _ELEMENTS.get(variable, SIZE)

    def _is_read_after(self, variable: str, cell: int, end: int) -> bool:
        positions = self._positions[variable, cell]
        if (following := bisect_left(positions, end)) < len(positions):
            return self._log[positions[following]].kind != "write"
        return variable in self._nest.returned or (variable not in LOCALS and variable not in SCRATCH)

    def _value(self, expression: str) -> int:
        try:
            return eval(_compiled(expression), self._values)
        except IndexError as error:
            raise InvalidInputError from error

    def _run(self, body: list) -> str | None:
        """Returns the keyword of a jump that is taken."""
        for each in body:
            if isinstance(each, Loop):
                self._run_loop(each)
            elif isinstance(each, Branch):
                self._run(each.body if self._value(each.condition) else each.otherwise)
            elif isinstance(each, Jump):
                if self._value(each.condition):
                    return each.keyword
            else:
                for effect in each.effects:
                    self._note(effect)
        return None

    def _run_loop(self, loop: Loop) -> None:
        values, name, bound = self._values, loop.counter, self._value(loop.bound)
        values[name] = self._value(loop.start)
        is_unsigned, test = loop.type in ("unsigned", "size_t"), f"{name} {loop.relation} {loop.bound}"
        if not loop.type:
            self._log += [Event("write", name, cell, True, None, False, None) for cell in (0, 1)]
        if is_unsigned and not self._in_bounds and ">" in loop.relation and bound < 0 <= values[name]:
            return  # Read as unsigned, the bound is above the start.
        marks, jump = [len(self._log)], None
        while True:
            self._steps += 1
            oversteps = loop.relation == "!=" and (bound - values[name]) * loop.step < 0
            wraps = (
                is_unsigned and min(values[name], bound) < 0 and (self._in_bounds or loop.relation != "!=")
            )
            if self._steps > _MAX_STEPS:
                raise _TooLongError
            if wraps or (oversteps and self._in_bounds):
                raise InvalidInputError
            if oversteps:
                return
            if jump == "break" or not self._value(test):
                break
            jump = self._run(loop.body)
            marks.append(len(self._log))
            values[name] += loop.step
        self.entries[loop].append(Entry(loop, marks, jump == "break" and bool(self._value(test))))

    def _at(self, variable: str, index: int, is_half: bool) -> int:
        """What no statement has stored is a number that follows from its place."""
        cells = _cells(variable, index, is_half)
        return sum(self._cell(variable, cell) << 16 * place for place, cell in enumerate(cells))

    def _cell(self, variable: str, cell: int) -> int:
        if (variable, cell) in self._memory:
            return self._memory[variable, cell]
        if 0 <= cell < 2 * len(first := FIRST_VALUES.get(variable, ())):
            return 0 if cell % 2 else first[cell // 2]
        return crc32(f"{variable} {cell}".encode()) & 0xFFFF

    def _store(self, effect: Effect, index: int, amount: int | None) -> None:
        """An amount that is not known is another number each time."""
        place = effect.place
        value = len(self._log) * 2654435761 if amount is None else amount
        if effect.kind in ("+", "^"):
            old = self._at(place.variable, index, place.is_half)
            value = old + value if effect.kind == "+" else old ^ value
        for number, cell in enumerate(_cells(place.variable, index, place.is_half)):
            self._memory[place.variable, cell] = value >> 16 * number & 0xFFFF

    def _note(self, effect: Effect) -> None:
        place, values = effect.place, self._values
        index = self._value(place.index)
        cells = _cells(place.variable, index, place.is_half)
        is_inside = 0 <= cells[0] < 2 * _ELEMENTS.get(place.variable, SIZE)
        if self._in_bounds and not (
            is_inside and all(0 <= self._value(each) < SIDE for each in place.limits)
        ):
            raise InvalidInputError
        amount = self._value(effect.amount) if effect.amount else None
        writes = effect.kind not in ("read", "per-thread")
        if effect.kind == "max":
            writes, values[place.variable] = (
                amount > values[place.variable],
                max(amount, values[place.variable]),
            )
        elif place.variable == "k" and writes:
            values["k"] += amount
            values["rows_in_k"] += effect.amount == "m"
        row = place.row and (self._value(place.row[0]) * values[place.row[1]] * len(cells), place.row[1])
        if writes:
            self._store(effect, index, amount)
        for cell in cells:
            self._log.append(
                Event(effect.kind, place.variable, cell, writes, amount, effect.is_in_callee, row)
            )
