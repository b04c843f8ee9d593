"""The processes that a recording should hold, as they announced themselves during the run."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from runshape.io.chunks import Chunk, ChunkReader, Fields
from runshape.runs.recording.files import RECORDING

ROSTER_TAGS = (b"BORN", b"FORK")

_BY_FORK, _BY_EXEC = 1, 2


class ProcessId(NamedTuple):
    """A pid alone is used again: after an exec, in another pid namespace, or later on."""

    pid: int
    started_us: int


class Roster:
    def __init__(self) -> None:
        self.programs: dict[ProcessId, str] = {}
        self.continued: set[ProcessId] = set()
        """Those whose exec the recorder followed."""
        self.damage: str | None = None
        """Why it may lack processes."""
        self._unborn: Counter[int] = Counter()

    def take(self, chunk: Chunk) -> None:
        fields = Fields(chunk.payload)
        process = ProcessId(fields.number(), fields.number())
        if chunk.tag == b"FORK":
            self._unborn[process.started_us] += 1
            return
        origin, origin_us = fields.number(), fields.number()
        self.programs[process] = fields.text()
        if origin == _BY_FORK:
            self._unborn[origin_us] -= 1
        elif origin == _BY_EXEC:
            self.continued.add(ProcessId(process.pid, origin_us))

    def lost_children(self, parent: ProcessId) -> int:
        """How many that it forked never announced themselves."""
        return max(self._unborn[parent.started_us], 0)


def read_journal(path: Path) -> Roster:
    """The roster of a run that is still going, or whose end `runshape` did not see."""
    roster, reader = Roster(), ChunkReader(path, RECORDING)
    if not path.is_file():
        roster.damage = f"{path} is missing"
        return roster
    for chunk in reader:
        try:
            if chunk.tag in ROSTER_TAGS:
                roster.take(chunk)
        except ValueError:
            reader.mark_damaged("malformed")
            break
    roster.damage = reader.damage or (f"{path} is cut short" if reader.is_cut else None)
    return roster
