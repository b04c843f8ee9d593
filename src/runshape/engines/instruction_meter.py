"""Follows a recording while it is being written."""

from pathlib import Path

from runshape.io.chunks import ChunkReader, Fields
from runshape.runs.recording.files import PROCESS_FILES, RECORDING


class InstructionMeter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._readers: dict[Path, ChunkReader] = {}
        self._sizes: dict[Path, int] = {}
        self._instructions = 0

    def read(self) -> int:
        """About how many instructions are on disk so far. Only what is new is read."""
        for path in self._folder.glob(PROCESS_FILES):
            size = path.stat().st_size
            if self._sizes.get(path) == size:
                continue
            self._sizes[path] = size
            for chunk in self._readers.setdefault(path, ChunkReader(path, RECORDING)):
                if chunk.tag == b"INTV":
                    fields = Fields(chunk.payload)
                    _thread, _index, instructions = (fields.number() for _ in range(3))
                    self._instructions += instructions
        return self._instructions
