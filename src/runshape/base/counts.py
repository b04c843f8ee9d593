"""Counts as people type them."""

import re
from decimal import Decimal

MAX_COUNT = 10**18

_COUNT = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+(?:_\d+)*)(\.\d+)?(e\+?\d{1,2})? ?([kmgbt]?)", re.IGNORECASE)
_POWERS = {"": 0, "k": 3, "m": 6, "g": 9, "b": 9, "t": 12}


def parse_count(value: object, least: int) -> int:
    """10M, 1e7 or 10,000,000. A ValueError says what is wrong with anything else."""
    found = _COUNT.fullmatch(str(value).strip())
    if not found:
        raise ValueError(f"{value!r} is not a count. Write it like 10M, 1e7 or 10,000,000.")
    digits, fraction, exponent, unit = found.groups("")
    if len(fraction) == 4 and not exponent + unit:
        raise ValueError(f"{value!r} could be a fraction or thousands. Leave out the point.")
    count = Decimal(digits.replace(",", "") + fraction + exponent).scaleb(_POWERS[unit.lower()])
    if not least <= count <= MAX_COUNT or count % 1:
        raise ValueError(f"{value!r} is not a whole number from {least} to 1e18.")
    return int(count)
