"""The loop vectoriser's records, in the YAML that clang's -fsave-optimization-record writes."""

import os
import re

from runshape.loops.clang.compilation import Remark

_SCALAR = r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|[^,\n]*"""
_PLACE = re.compile(
    rf"^DebugLoc:\s*\{{ File: ({_SCALAR}),\s+Line: (\d{{1,10}}),\s+Column: (\d{{1,10}})", re.MULTILINE
)
_ARGUMENT = re.compile(r"^  - \w+: +(.*)", re.MULTILINE)
_ADVICE = re.compile(r"\. (?:Use|Allow) .*|; allow reordering.*|\\n.*|\n.*", re.DOTALL)


def read_remarks(text: str) -> list[Remark]:
    """A refusal's reason is in the `Analysis` records before it, which point at an instruction."""
    remarks, reasons = [], []
    for record in text.split("--- !")[1:]:
        kind, place = record.partition("\n")[0], _PLACE.search(record)
        message = "".join(map(_plain, _ARGUMENT.findall(record))).removeprefix("loop not vectorized: ")
        message = _ADVICE.sub("", message)
        is_aside = "interleaving" in message and "vectoriz" not in message
        if is_aside:
            continue
        if kind.startswith("Analysis"):
            reasons.append(message)
            continue
        if place:
            is_vectorized = kind == "Passed" and message.startswith("vectorized")
            file = os.path.normpath(_plain(place[1])).rpartition("../")[2]
            reason = message if is_vectorized or not reasons else "; ".join(dict.fromkeys(reasons))
            remarks.append(Remark(file, int(place[2]), int(place[3]), is_vectorized, reason))
        reasons = []
    return remarks


def _plain(scalar: str) -> str:
    if scalar.startswith("'"):
        return scalar[1:-1].replace("''", "'")
    return scalar[1:-1].replace('\\"', '"') if scalar.startswith('"') else scalar
