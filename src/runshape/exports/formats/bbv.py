"""A BBV file, of any structure. Beside a `.bb` file of one structure, a `.pc` file names the dimensions."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import BinaryIO, cast

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import offsets_of
from runshape.base.vectors import VectorBatch
from runshape.base.wording import printable
from runshape.exports.request import Request
from runshape.exports.result import Exported
from runshape.inputs import Kind
from runshape.io.files import atomic_output, write_text
from runshape.phases.sources.bbv import write_bbv
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.structures.parts import Part

READS = (Kind.RECORDING, Kind.BBV)


def write(request: Request) -> Exported:
    source, path = request.counted_source, request.output
    request.check_outputs(path, makes=Kind.BBV)
    parts = [part.read(source) for part in request.parts or [Part("blocks")]]
    batches = _joined([each.batches for each in parts])
    with atomic_output(path) as file:
        if path.suffix == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as compressed:
                write_bbv(batches, cast(BinaryIO, compressed))
        else:
            write_bbv(batches, file)
    files = [path]
    if path.suffix == ".bb" and isinstance(source, RecordedSource):
        dimensions = zip_longest(parts[0].addresses, parts[0].names, fillvalue=0) if len(parts) == 1 else ()
        rows = enumerate(dimensions, 1)
        text = "".join(f"F:{id_}:{address:x}:{printable(str(name))}\n" for id_, (address, name) in rows)
        # The names of an earlier export must not stay beside these vectors.
        if text or path.with_suffix(".pc").exists():
            files.append(path.with_suffix(".pc"))
            write_text(files[-1], text)
    return Exported(tuple(map(str, files)), source.interval_length, source.warnings)


def _joined(parts: Sequence[Iterable[VectorBatch]]) -> Iterator[VectorBatch]:
    """Each part of a row is scaled to an equal share of its instructions. The parts' columns take turns."""
    if len(parts) == 1:
        yield from parts[0]
        return
    for rows in zip(*map(_single_rows, parts), strict=True):
        instructions = rows[0][2]
        columns = np.concatenate([row[0] * len(parts) + index for index, row in enumerate(rows)])
        values = np.concatenate([row[1] * (instructions / len(parts) / (row[1].sum() or 1)) for row in rows])
        offsets = offsets_of(np.array([len(columns)]))
        yield VectorBatch(offsets, columns, values, np.array([instructions]), int(columns.max(initial=0)) + 1)


def _single_rows(
    batches: Iterable[VectorBatch],
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.float64], int]]:
    for batch in batches:
        for row, instructions in enumerate(batch.instructions.tolist()):
            pairs = slice(batch.offsets[row], batch.offsets[row + 1])
            yield batch.columns[pairs], batch.values[pairs], instructions
