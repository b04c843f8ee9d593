"""Which file each process had mapped at an address, at each moment."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Integers
from runshape.runs.code import Module

ANY_PROCESS = -1
"""Has every process's mappings, for samples whose text does not tell whose they are."""
NO_FILE = Module("", "")


@dataclass(frozen=True)
class Mapped:
    """A process mapped code. It hides what was at those addresses before."""

    time_ns: int
    pid: int
    start: int
    size_bytes: int
    offset: int
    path: str
    build_id: str


@dataclass(frozen=True)
class Forked:
    time_ns: int
    pid: int
    parent: int


class AddressSpaces:
    def __init__(self, events: Iterable[Mapped | Forked]) -> None:
        self.numbers = {NO_FILE: 0}
        self._mapped: dict[int, list[tuple[int, Mapped]]] = defaultdict(list)
        for event in sorted(events, key=lambda event: event.time_ns):
            if isinstance(event, Forked):
                # Each once, at its latest, or processes that fork one another would double them each time.
                latest = dict.fromkeys(each for _, each in reversed(self._mapped[event.parent]))
                self._mapped[event.pid] += [(event.time_ns, each) for each in reversed(latest)]
            else:
                self._mapped[event.pid].append((event.time_ns, event))
                self._mapped[ANY_PROCESS].append((0, event))

    def knows(self, pid: int) -> bool:
        return bool(self._mapped.get(pid))

    @property
    def modules(self) -> tuple[Module, ...]:
        """Those that `locate` has numbered."""
        return tuple(self.numbers)

    def number(self, path: str, build_id: str) -> int:
        is_file = path.startswith("/") and not path.startswith(("//anon", "/memfd:", "/dev/", "/anon_"))
        module = Module(path.removesuffix(" (deleted)"), build_id) if is_file else NO_FILE
        return self.numbers.setdefault(module, len(self.numbers))

    def locate(self, pid: Integers, time_ns: Integers, address: Integers) -> tuple[Integers, Integers]:
        """The module that held each address, and the offset in its file."""
        if len(pid) and pid.min() == pid.max():
            return self._locate_in(int(pid[0]), time_ns, address)
        module, offset = np.zeros(len(pid), np.int64), np.zeros(len(pid), np.int64)
        by_process = np.argsort(pid, kind="stable")
        for rows in np.split(by_process, np.flatnonzero(np.diff(pid[by_process])) + 1) if len(pid) else ():
            module[rows], offset[rows] = self._locate_in(int(pid[rows[0]]), time_ns[rows], address[rows])
        return module, offset

    def _locate_in(self, pid: int, time_ns: Integers, address: Integers) -> tuple[Integers, Integers]:
        # The kernel's own code lies in the upper half.
        history = [
            (since, m)
            for since, m in self._mapped.get(pid, ())
            if 0 <= m.start <= m.start + m.size_bytes < 1 << 63
        ]
        ascending, holder = np.sort(address), np.zeros(len(address), np.int32)
        numbers, shifts = [0], [0]
        for since_ns, mapped in history:
            end = mapped.start + mapped.size_bytes
            if ascending.searchsorted(mapped.start) < ascending.searchsorted(end):
                holder[(address >= mapped.start) & (address < end) & (time_ns >= since_ns)] = len(numbers)
                numbers.append(self.number(mapped.path, mapped.build_id))
                shifts.append(mapped.offset % (1 << 62) - mapped.start)
        return np.take(numbers, holder), np.where(holder > 0, address + np.take(shifts, holder), 0)
