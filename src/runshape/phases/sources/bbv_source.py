"""A BBV file as a source of vectors."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.vectors import VectorBatch, merge_intervals
from runshape.io.compression import input_name
from runshape.phases.clustering.grouping import Labels
from runshape.phases.naming.code_mix import CodeMap, CodeMix
from runshape.phases.sources.bbv import BbvReader
from runshape.phases.sources.bbv_siblings import find_names_file, read_block_names
from runshape.phases.sources.source import CountedSource, merge_factor


class BbvSource(CountedSource):
    def __init__(self, path: StrPath, interval: int | None, progress: Progress) -> None:
        self.name = input_name(path)
        self._path = Path(path)
        self._interval = interval
        self._reader = BbvReader(path, progress)
        self._names_warnings: tuple[str, ...] = ()

    def blocks(self) -> Iterator[VectorBatch]:
        batches = self._reader.batches()
        head = [next(batches)]
        while sum(map(len, head)) < 20 and (batch := next(batches, None)):
            head.append(batch)
        usual = _usual_length(np.concatenate([batch.instructions for batch in head]))
        own = self._reader.interval_length or usual
        factor = merge_factor(self.name, own, self._interval or own, tolerance=0.01)
        yield from merge_intervals(chain(head, batches), factor)
        self.recorded_length = self._reader.interval_length or usual
        self.interval_length = self._interval or self.recorded_length

    def code_mix(self, labels: Labels) -> CodeMix | None:
        names_file = find_names_file(self._path) if self._path.is_file() else None
        if names_file is None:
            return None
        try:
            names = read_block_names(names_file)
        except RunshapeError as error:
            self._names_warnings = (f"The phases are left unnamed. {error}",)
            return None
        numbers: dict[str, int] = {}
        found = [
            numbers.setdefault(names.get(id_) or "[unnamed]", len(numbers))
            for id_ in self._reader.ids.tolist()
        ]
        code = CodeMap([(name, "") for name in numbers], np.array(found, np.int64))
        return CodeMix.of(self.blocks(), labels, code)

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._reader.warnings + self._names_warnings


def _usual_length(lengths: NDArray[np.int64]) -> int:
    """Rows overshoot by part of a block, so this is the roundest number close to their median."""
    whole = lengths[:-1] if lengths[:-1].any() else lengths
    median = float(np.median(whole[whole > 0])) if whole.any() else 1.0
    rounded = (float(f"{median:.{digits}g}") for digits in (1, 2, 3))
    return round(next((each for each in rounded if abs(each - median) <= median / 1000), median))
