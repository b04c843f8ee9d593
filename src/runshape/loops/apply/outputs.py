"""Compares what two runs printed."""

import math
import re
from collections.abc import Sequence
from itertools import zip_longest

from runshape.base.wording import shortened

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d{1,3})?)")
NEGLIGIBLE = 1e-3
"""Of the tolerance. Smaller differences, as between residuals that are all rounding, do not count."""


class Expected:
    """What serial runs print. A number that differs between them, such as a time, is not compared."""

    def __init__(self, outputs: Sequence[str], tolerance: float) -> None:
        self._lines, self._tolerance = outputs[0].splitlines(), tolerance
        self.is_repeatable = all(len(each.splitlines()) == len(self._lines) for each in outputs)
        self._varying = {
            (row, column)
            for each in outputs[1:]
            for row, lines in enumerate(zip(self._lines, each.splitlines(), strict=False))
            for column in _differences(*lines, tolerance)
        }

    @property
    def uncompared_lines(self) -> list[str]:
        return [self._lines[row].strip() for row in sorted({row for row, _ in self._varying})]

    @property
    def compared_numbers(self) -> int:
        numbers = sum(len(_NUMBER.findall(line)) for line in self._lines)
        return numbers - sum(column % 2 for _, column in self._varying)

    def mismatch(self, output: str, *, is_reordered: bool) -> str | None:
        """Only arithmetic that `is_reordered` by a reduction may differ, within the tolerance."""
        tolerance = self._tolerance if is_reordered else 0
        for row, lines in enumerate(zip_longest(self._lines, output.splitlines(), fillvalue="(nothing)")):
            if any((row, column) not in self._varying for column in _differences(*lines, tolerance)):
                before, after = (shortened(" ".join(line.split()), 70) for line in lines)
                return f"line {row + 1} of the output became '{after}' in place of '{before}'"
        return None


def _differences(one: str, other: str, tolerance: float) -> list[int]:
    """The places of the parts that differ. Odd ones are numbers."""
    if one == other:
        return []
    pairs = enumerate(zip_longest(_NUMBER.split(one), _NUMBER.split(other), fillvalue=""))
    return [
        place
        for place, (left, right) in pairs
        if left.split() != right.split()
        and not (place % 2 and tolerance and _are_close(left, right, tolerance))
    ]


def _are_close(left: str, right: str, tolerance: float) -> bool:
    """Rounding may also move the last digit that is printed. Whole numbers must be equal."""
    if "." not in left + right or not (left and right):
        return False
    left, right = (each.lower().replace("d", "e") for each in (left, right))
    digits, _, exponent = left.partition("e")
    decimals = len(digits.partition(".")[2])
    last_digit = float(f"1.5e{int(exponent or 0) - decimals}") if decimals else 0
    return math.isclose(
        float(left), float(right), rel_tol=tolerance, abs_tol=max(NEGLIGIBLE * tolerance, last_digit)
    )
