"""The result that `pgo` leaves in its folder."""

from runshape.base.arguments import StrPath
from runshape.base.speedup import check_turns
from runshape.inputs import Kind, open_input
from runshape.pgo.result import PgoBuild


def load_pgo(path: StrPath) -> PgoBuild:
    return open_input(path, Kind.PGO).saved(
        PgoBuild, lambda each: check_turns(each.plain_seconds, each.seconds)
    )
