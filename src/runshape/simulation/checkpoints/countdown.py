"""The code by which a mark's patch counts down, and leaves the region at zero."""

from typing import NamedTuple

from runshape.simulation.checkpoints import x86
from runshape.simulation.checkpoints.description import COUNTDOWN, KEPT, ON_ZERO
from runshape.simulation.checkpoints.x86 import RCX, Movable

_RCX_LESS_ONE = b"\x48\x8d\x49\xff"
_LEAVE = x86.jump_through(ON_ZERO)
_RESTORE = x86.load(RCX, KEPT[0])
_IN_RCX = x86.store(RCX, KEPT[0]) + x86.load(RCX, COUNTDOWN) + _RCX_LESS_ONE + x86.store(RCX, COUNTDOWN)


class Countdown(NamedTuple):
    """Starts a patch, and is entered after `at_zero`."""

    at_zero: bytes
    counting: bytes
    instructions: int
    """That run each time before zero."""

    @property
    def code(self) -> Movable:
        return Movable(self.at_zero + self.counting)


def countdown(may_change_flags: bool) -> Countdown:
    if may_change_flags:
        subtract = x86.subtract_one(COUNTDOWN)
        return Countdown(_LEAVE, subtract + x86.skip_if_zero(-len(_LEAVE + subtract) - 2), 2)
    at_zero = _RESTORE + _LEAVE
    return Countdown(at_zero, _IN_RCX + x86.skip_if_rcx_is_zero(-len(at_zero + _IN_RCX) - 2) + _RESTORE, 6)
