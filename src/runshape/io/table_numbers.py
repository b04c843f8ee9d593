"""Numbers as spreadsheets write them: either decimal mark, grouped digits, per cent."""

import math
import re
from collections.abc import Iterable

NO_VALUE = re.compile(r"|-+|[\u2013\u2014]|n/?a|nan|null|none|[-+]?inf|#[a-z/0]+[!?]?", re.IGNORECASE)
TWO_WAYS = r"'?[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}"
"""A number whose mark could start its decimals or its thousands."""

_TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2009\u2019'_", "-      ")
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?: \d{{3}})+|(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}))"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?(?: ?%)?",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", "."))
}
_MARKED_ONE_WAY = re.compile(rf"^(?!{TWO_WAYS}$)[^.,\n]*+[.,].*", re.MULTILINE)
_WITH_UNIT = re.compile(r"[^\w\s]{0,2} ?[-+]?(?:\d[\d., ]{0,40})?\d(?:[eE][-+]?\d+)? ?(?:[^\d.,_-]\D{0,15})?")


def parse_number(cell: str, decimal_mark: str) -> float | None:
    """The finite number that `cell` spells with this decimal mark, if any."""
    text = _plain(cell)
    if not _SPELLINGS[decimal_mark].fullmatch(text):
        return None
    digits = text.replace("," if decimal_mark == "." else ".", "").replace(" ", "").replace(",", ".")
    value = float(digits[:-1]) / 100 if digits.endswith("%") else float(digits)
    return value if math.isfinite(value) else None


def is_number(cell: str) -> bool:
    text = _plain(cell)
    return any(spelling.fullmatch(text) for spelling in _SPELLINGS.values())


def has_unit(cell: str) -> bool:
    """Whether it is a number with something around it, such as 1.25M, 3.1 W or $5."""
    text = cell.replace("\u00a0", " ").replace("\u202f", " ")
    return bool(_WITH_UNIT.fullmatch(text) and re.search(r"[^-+\d., ]", text)) and not is_number(cell)


def proven_mark(blocks: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in only one way, such as 0,5 or 1,000,000.

    Each of `blocks` has a cell on each line.
    """
    for block in blocks:
        for cell in _MARKED_ONE_WAY.finditer(block):
            marks = [mark for mark in _SPELLINGS if parse_number(cell[0], mark) is not None]
            if len(marks) == 1:
                return marks[0]
    return None


def _plain(cell: str) -> str:
    # A leading apostrophe is how a spreadsheet marks a number that is stored as text.
    return cell.removeprefix("'").translate(_TYPOGRAPHY)
