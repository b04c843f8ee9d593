"""The loop vectoriser's records, in the YAML that clang's -fsave-optimization-record writes."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from runshape.base.errors import RunshapeError

_ADVICE = re.compile(r"\. (?:Use|Allow) .*|; allow reordering.*|\n.*", re.DOTALL)


class Remark(NamedTuple):
    """What LLVM's vectoriser said of one copy of a loop."""

    file: str
    """The end of its path."""
    line: int
    column: int
    is_vectorized: bool
    message: str


def read_remarks(data: bytes) -> list[Remark]:
    try:
        return list(_remarks(data))
    except (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise RunshapeError("clang's optimisation records are malformed") from error


def _remarks(data: bytes) -> Iterator[Remark]:
    """A refusal's reason is in the `Analysis` records before it, which point at an instruction."""
    reasons = []
    for node in yaml.compose_all(data, yaml.CBaseLoader):
        record: Any = yaml.constructor.BaseConstructor().construct_document(node)
        words = (value for each in record.get("Args", ()) for key, value in each.items() if key != "DebugLoc")
        message = _ADVICE.sub("", "".join(words).removeprefix("loop not vectorized: "))
        if "interleaving" in message and "vectoriz" not in message:
            continue
        if node.tag.startswith("!Analysis"):
            reasons.append(message)
            continue
        place = record.get("DebugLoc")
        if place and re.fullmatch(r"\d{1,10}", place["Line"]):
            is_vectorized = node.tag == "!Passed" and message.startswith("vectorized")
            file = os.path.normpath(place["File"]).rpartition("../")[2]
            reason = message if is_vectorized or not reasons else "; ".join(dict.fromkeys(reasons))
            yield Remark(file, int(place["Line"]), int(place["Column"]), is_vectorized, reason)
        reasons = []
