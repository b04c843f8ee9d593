"""What a column's heading says about it. `table_columns` weighs that against its cells."""

import re
import unicodedata
from enum import Enum, auto


class Heading(Enum):
    INTERVAL = auto()
    INSTRUCTIONS = auto()
    CYCLES = auto()
    CPI = auto()
    IPC = auto()
    """This and the four above name just that figure, as `system.cpu.ipc` does and `ipc_base` does not."""
    OTHER_CPI = auto()
    INVERSE = auto()
    """Instructions per something."""
    PER_TIME = auto()
    """Something else per cycle or per second."""
    RATE = auto()
    COUNT = auto()
    TIME = auto()
    PLACE = auto()
    """Where the row lies in the run, or in the table."""
    LABEL = auto()
    UNKNOWN = auto()


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_INSTRUCTIONS = _set("instructions instruction instrs instr insts inst insns insn")
_FILLERS = _set(
    "avg average mean total cumulative overall system board processor cpu cpus core cores switch commit "
    "stats committed retired num number no of count sim simulated roi clock"
)
_COMPARISONS = _set(
    "xcor speedup ratio error err gain loss delta diff change improvement std stddev stdev cov variance "
    "normalized normalised relative percent pct"
)
_RATES = _COMPARISONS | _set("rate per mpki apki pki percentage share fraction")
_COUNTS = _INSTRUCTIONS | _set(
    "misses accesses hits cycles branches mispredictions mispredicts loads stores reads writes faults count "
    "events evictions writebacks stalls uops ops bytes requests references prefetches flushes switches"
)
_LEVELS = _set(
    "avg average mean median min max peak watts watt w mw power volts voltage temperature temp celsius ghz "
    "mhz hz frequency freq occupancy utilization utilisation bandwidth accuracy coverage"
)
_SECONDS = _set(
    "s sec secs second seconds ms msec us usec μs ns nsec ps milliseconds microseconds nanoseconds"
)
_TIMES = _SECONDS | _set("time runtime duration elapsed ticks")
_TIMES_OF_ONE_EVENT = _set("period cycle access response clock")
_LABELS = _set("name note notes comment comments benchmark workload file trace label")
_PLACE = re.compile(
    r"start|length|phase|weight|point|column_\d+|unnamed(_\d+)?|t|ts|sample|index|step|row|tick|date|datetime"
    r"|(start|end|timestamp)(_(time|s|ms|us|ns))?"
)
_NUMBERED = {
    Heading.INSTRUCTIONS: Heading.COUNT,
    Heading.CYCLES: Heading.COUNT,
    Heading.CPI: Heading.OTHER_CPI,
    Heading.IPC: Heading.INVERSE,
}


def column_name(heading: str) -> str:
    """A heading in lower case with its words joined by `_`: "L1 Misses" is `l1_misses`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", heading).casefold()).strip("_")


def meaning_of(heading: str) -> Heading:
    name = column_name(heading)
    if name == "interval":
        return Heading.INTERVAL
    if _PLACE.fullmatch(name):
        return Heading.PLACE
    ordered = _words(heading)
    timing = _timing([word for word in ordered if word not in _FILLERS])
    # A figure of its own, as in `ipc_2` or `cycles (1000)`, names one design of several, or a scale.
    if timing in _NUMBERED and re.search(r"\d", re.sub(r"(cpus?|cores?|stats)_?\d+", "", name)):
        return _NUMBERED[timing]
    return timing or _by_words(frozenset(ordered))


def _words(heading: str) -> list[str]:
    """Without figures: `cpu0.numCycles` has cpu, num and cycles. Slashes and per cent are spelled out."""
    spelled = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).replace("/", " per ").replace("%", " percent ")
    return re.findall(r"[^\W\d_]+", spelled.casefold())


def _timing(words: list[str]) -> Heading | None:
    match words:
        case ["ipc"]:
            return Heading.IPC
        case ["cpi"]:
            return Heading.CPI
        case ["cycles"]:
            return Heading.CYCLES
        case [word] if word in _INSTRUCTIONS:
            return Heading.INSTRUCTIONS
        case [word, "per", "cycle"] if word in _INSTRUCTIONS:
            return Heading.IPC
        case ["cycles", "per", word] if word in _INSTRUCTIONS:
            return Heading.CPI
    if not _COMPARISONS.isdisjoint(words):
        return None
    if "per" in words[1:-1]:
        at = words.index("per", 1)
        if words[at - 1] in _INSTRUCTIONS and at == 1:
            return Heading.INVERSE
        if words[at + 1] in _SECONDS | {"cycle"}:
            return Heading.PER_TIME
    if {"ipc", "mips", "bips", "gips"} & set(words):
        return Heading.INVERSE
    return Heading.OTHER_CPI if "cpi" in words else None


def _by_words(words: frozenset[str]) -> Heading:
    if words & _RATES or ("latency" in words and not words & {"total", "sum", "overall"}):
        return Heading.RATE
    if words & _COUNTS:
        return Heading.COUNT
    if words & _LEVELS or (words & _TIMES and words & _TIMES_OF_ONE_EVENT):
        return Heading.RATE
    if words & _TIMES:
        return Heading.TIME
    return Heading.LABEL if words & _LABELS else Heading.UNKNOWN
