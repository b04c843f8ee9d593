"""Words that static verdicts and those from a trace share."""

from collections.abc import Sequence

from runshape.base.wording import listed
from runshape.loops.result.loops import Clause

ACCESS_VERBS = {
    "RAW": ("written", "read"),
    "WAR": ("read", "overwritten"),
    "WAW": ("written", "written again"),
}
SETTLED = "settled"
"""The kind of option that lists the lines that are clear, in a loop that was followed into other files."""
_ORDER = ("private", "firstprivate", "lastprivate", "linear", "reduction")


def is_companion(clause: Clause) -> bool:
    """Whether it is noted along with a minimum or maximum, as its position is."""
    return clause.operator in ("argmin", "argmax")


def clause_texts(clauses: Sequence[Clause]) -> list[str]:
    lists: dict[tuple[str, str, str], list[str]] = {}
    for clause in sorted(clauses, key=lambda each: (_ORDER.index(each.kind), each.variable)):
        if (clause.kind != "linear" or clause.step is not None) and not is_companion(clause):
            before = f"{clause.operator}:" if clause.operator else ""
            after = f":{clause.step}" if clause.step not in (None, 1) else ""
            lists.setdefault((clause.kind, before, after), []).append(clause.variable)
    return [
        f"{kind}({before}{', '.join(dict.fromkeys(names))}{after})"
        for (kind, before, after), names in lists.items()
    ]


def quoted(names: list[str], conjunction: str = "and") -> str:
    return listed([f"`{name}`" for name in names], conjunction)
