"""Names each phase by the functions in which it spends its instructions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.vectors import VectorBatch
from runshape.phases.result import FunctionShare

HottestFunctions = list[tuple[FunctionShare, ...]]
"""Of each phase, the hottest first."""

_FUNCTIONS_KEPT = 5
_LEAST_SHARE = 1e-4
_NAMING_SHARE = 0.15
_INNERMOST_BRACKETS = re.compile(r"<[^<>()]*>|\([^<>()]*\)")
_OPERATOR = re.compile(r"operator(?:\(\)|<=>|->\*?|<<=?|>>=?|[<>]=?)")


@dataclass(frozen=True)
class BlockFunctions:
    functions: Sequence[tuple[str, str]]
    """Each function's name and module."""
    of_block: NDArray[np.int64]


def hottest_functions(
    blocks: Iterable[VectorBatch], labels: NDArray[np.int32], owners: BlockFunctions
) -> HottestFunctions:
    """For each phase, from the basic block vectors of all of its intervals."""
    totals = np.zeros((labels.max() + 1, len(owners.functions)))
    done = 0
    for batch in blocks:
        phases = np.repeat(labels[done : done + len(batch)].astype(np.int64), np.diff(batch.offsets))
        np.add.at(totals.ravel(), phases * totals.shape[1] + owners.of_block[batch.columns], batch.values)
        done += len(batch)
    return [
        tuple(
            FunctionShare(*owners.functions[int(function)], float(row[function] / row.sum()))
            for function in np.argsort(-row, kind="stable")[:_FUNCTIONS_KEPT]
            if row[function] > _LEAST_SHARE * row.sum()
        )
        for row in totals
    ]


def phase_name(functions: Sequence[FunctionShare]) -> str:
    """The hottest function, and the next if it matters too."""
    named = [*functions[:1], *(each for each in functions[1:2] if each.share >= _NAMING_SHARE)]
    return " + ".join(dict.fromkeys(short_name(each.name) for each in named))


def short_name(name: str) -> str:
    """A demangled name without its return type, template arguments and parameters."""
    if "(" not in name and "<" not in name:
        return name
    operators = _OPERATOR.findall(name)
    bare, changes = _OPERATOR.sub("\0", name.replace("(anonymous namespace)::", "")), 1
    while changes:
        bare, changes = _INNERMOST_BRACKETS.subn("", bare)
    words = re.sub(r" (?:const|volatile|&&?)(?=$|[ :])| \[clone [^]]*\]", "", bare).split()
    if not words or words[-1].startswith("::"):  # Rust's <T as Trait>::method
        return name
    last = " ".join(words[-2:]) if len(words) > 1 and words[-2].endswith("operator") else words[-1]
    return last.replace("\0", operators[0]) if operators else last
