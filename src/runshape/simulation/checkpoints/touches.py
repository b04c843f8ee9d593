"""The cache lines that a checkpoint touches before its real warm-up."""

from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Integers
from runshape.simulation.checkpoints.description import RUNTIME_END
from runshape.simulation.checkpoints.memory import PAGE_BYTES
from runshape.simulation.cutting.log import Logged
from runshape.simulation.cutting.steps import split_touches

_HOSTS_OWN = 0x5500_0000_0000
"""From here on lie QEMU itself, and the stack that Linux makes."""
_LINE_BITS, _LOW_BITS = 6, 37


class Touches(NamedTuple):
    rows: bytes
    """As `rs_touch_lines` in native/checkpoint/switch.h takes them."""
    pages: Integers
    instructions: int


def touches_of(logged: Logged, most_lines: int) -> Touches:
    """A line of code is loaded, which brings it into the caches that code and data share."""
    addresses, stores, _ = split_touches(logged.touches())
    is_kept = (addresses >= RUNTIME_END) & (addresses < _HOSTS_OWN) & (addresses % (1 << _LOW_BITS) > 0)
    addresses, stores = addresses[is_kept], stores[is_kept]
    # The log also has a line of each older page, which would only cost memory here.
    ages = np.sort(np.unique(addresses[::-1], return_index=True)[1])
    if len(ages) > most_lines:
        oldest = len(addresses) - ages[most_lines]
        addresses, stores = addresses[oldest:], stores[oldest:]

    high = addresses >> _LOW_BITS
    moves = np.flatnonzero(np.diff(high, prepend=0))
    rows = addresses % (1 << _LOW_BITS) >> _LINE_BITS << 1 | stores
    rows = np.insert(rows, np.repeat(moves, 2), np.column_stack((0 * moves, high[moves])).ravel())
    pages = np.unique(addresses & -PAGE_BYTES)
    return Touches(rows.astype("<u4").tobytes(), pages, 13 * len(addresses) + 11 * len(moves))
