"""The result that `parallelize` prints with --json and writes with --save."""

from runshape.base.arguments import StrPath
from runshape.base.speedup import check_turns
from runshape.inputs import Kind, open_input
from runshape.loops.apply.result import Patch


def load_patch(path: StrPath) -> Patch:
    return open_input(path, Kind.PATCH).saved(Patch, _check)


def _check(patch: Patch) -> None:
    if any(each.kept for each in patch.loops):
        check_turns(patch.serial_seconds, patch.seconds)
