"""The parts of a line that `perf script` prints for a sample. Any of them may be missing.

Their order is: name, pid/tid, [cpu], misc, tod, time:, period, event:, flags, addr, weight, ip,
symbol+offset, (file), registers, branch stack. With a call graph, each frame has its own line, from ip on.
"""

import re
from typing import NamedTuple

_IDS = (
    r" *+(?:(?P<name>\S.{0,63}?) +)??(?:(?P<pid>-?\d{1,9})(?:/(?P<thread>-?\d{1,9}))? +)?(?:\[\d+\] +)?"
    r"(?:[KUHGgMESp]{1,3}  +)?(?:\d{4}-\d\d-\d\d [\d:.]+ +)?"
)
_EVENT = r"(?P<event>\S+):(?: +|$)"
_TIMED_HEAD = re.compile(
    rf"{_IDS}(?P<seconds>\d{{1,10}})[.,](?P<fraction>\d{{1,9}}):(?: +|$)(?:(?:\d+ +)?{_EVENT})?"
)
_UNTIMED_HEAD = re.compile(rf"{_IDS}(?P<period>\d+ +)?(?:{_EVENT}|$)")
_BARE_PID = re.compile(r" *\d{1,9}(?:/\d{1,9})? +(?=[0-9a-f]{4,16}(?: |$))")
_PERIOD_WIDTH = 10
_COLUMN = "|".join(f" {{{16 - digits}}}[0-9a-f]{{{digits}}}" for digits in range(16, 0, -1))
_LAST_COLUMN = re.compile(rf".*( (?=[ 0-9a-f]{{16}})(?:{_COLUMN}))(?= |$)")
"""The ip is the last number that is padded to 16 digits."""
_ADDRESS = re.compile(r"\s*+([0-9a-f]{1,16})(?: +|$)")
_FILE = re.compile(r" \(([/\[](?:[^()]++|\([^()]*+\))*+)\)")
_SYMBOL = re.compile(r"(.+?)\+0x([0-9a-f]{1,16})(?: |$)")
_BRANCH = re.compile(r"(?<!\S)0x([0-9a-f]{1,16})(?:\(.*?\))?/0x([0-9a-f]{1,16})(?:\(.*?\))?/")
_SOURCE = re.compile(r"\|\d+ |  (?:\S.{0,200}?)?(?::\d+|\[[0-9a-f]+\])(?: |$)")


class Head(NamedTuple):
    name: str | None
    pid: int | None
    """The thread, if there is no other."""
    thread: int | None
    time_ns: int
    event: str


class Place(NamedTuple):
    address: int
    file: str
    symbol: str
    """Empty unless the offset in it is given too."""
    symbol_start: int


def split_line(line: str) -> tuple[Head | None, Place | None]:
    """Of a line that is no frame. Text whose padding was lost is read too, if its fields are the usual."""
    column = _LAST_COLUMN.match(line)
    before = line[: column.start(1)] if column else line
    if not before.strip():
        return None, place_at(line)
    found = _TIMED_HEAD.match(before) if ":" in before else None
    if found:
        head = _head(found, int(found["seconds"] + found["fraction"].ljust(9, "0")))
    else:
        if not column and (bare := _BARE_PID.match(line)):
            before = bare[0]
        found = _UNTIMED_HEAD.match(before + " ")
        # perf's own messages, as in "Warning: 5 out of order events", start with a capital.
        if not found or not (column or found["pid"] or (found["event"] or "")[:1].islower()):
            return None, place_at(line)
        head = _head(found, 0)
        padded = found.end("pid") - found.end("name") - 1
        if padded == _PERIOD_WIDTH and not found["period"]:
            head = head._replace(pid=None)
    return head, place_at(line, column.start(1) if column else found.end())


def _head(found: re.Match[str], time_ns: int) -> Head:
    name, pid, thread, event = found.group("name", "pid", "thread", "event")
    return Head(name, int(pid) if pid else None, int(thread) if thread else None, time_ns, event or "")


def place_at(line: str, start: int = 0) -> Place | None:
    if not (found := _ADDRESS.match(line, start)):
        return None
    address, file = _address(found[1]), _FILE.search(line, found.end() - 1)
    symbol = _SYMBOL.match(line, found.end()) if "+0x" in line else None
    name, offset = (symbol[1], _address(symbol[2])) if symbol else ("", address)
    return Place(address, file[1] if file else "", name, address - offset)


def branches_in(line: str) -> list[tuple[int, int]]:
    """Sources and targets, the newest first."""
    pairs = _BRANCH.findall(line) if "/0x" in line else ()
    return [(_address(source), _address(target)) for source, target in pairs]


def is_source(line: str) -> bool:
    """Whether the fields srcline or srccode printed it."""
    return bool(_SOURCE.match(line)) and (line[0] == "|" or not _LAST_COLUMN.match(line))


def _address(digits: str) -> int:
    """The kernel's addresses lose their top bit, and still match nothing."""
    return int(digits, 16) & (1 << 63) - 1
