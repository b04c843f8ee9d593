"""A source's vectors in any structure, alone or joined."""

import gzip
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, cast

from runshape.base.sparse import without_repeats
from runshape.base.vectors import VectorBatch
from runshape.base.wording import printable
from runshape.io.files import atomic_output, write_text
from runshape.phases.clustering.projection import Projection
from runshape.phases.sources.bbv import write_bbv
from runshape.phases.sources.source import IntervalSource, RecordedSource
from runshape.phases.structures.parts import Part, as_bits, embed, join_embedded, join_vectors

DIMENSIONS = 15


def part_vectors(source: IntervalSource, part: Part) -> Iterator[VectorBatch]:
    batches = source.vectors(part.name)
    return as_bits(map(without_repeats, batches)) if part.as_bits else batches


def joined_vectors(source: IntervalSource, parts: Sequence[Part]) -> Iterator[VectorBatch]:
    source.check_structures(parts)
    return join_vectors([part_vectors(source, part) for part in parts])


def embedded(source: IntervalSource, parts: Sequence[Part], seed: int) -> Projection:
    """The dense rows that are clustered."""
    source.check_structures(parts)
    each = [
        embed(part, part_vectors(source, part), seed=seed + index, dimensions=DIMENSIONS)
        for index, part in enumerate(parts)
    ]
    return Projection(join_embedded([one.vectors for one in each]), each[0].instructions)


def write_vectors(source: IntervalSource, parts: Sequence[Part], path: Path) -> tuple[Path, ...]:
    """As a BBV file. Beside a `.bb` file of one structure, a `.pc` file names the dimensions."""
    batches = joined_vectors(source, parts)
    with atomic_output(path) as file:
        if path.suffix == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as compressed:
                write_bbv(batches, cast(BinaryIO, compressed))
        else:
            write_bbv(batches, file)
    if path.suffix != ".bb" or not isinstance(source, RecordedSource):
        return (path,)
    rows = enumerate(source.dimensions(parts[0].name) if len(parts) == 1 else (), 1)
    text = "".join(f"F:{id_}:{address:x}:{printable(name)}\n" for id_, (address, name) in rows)
    # The names of an earlier export must not stay beside these vectors.
    if not text and not path.with_suffix(".pc").exists():
        return (path,)
    write_text(path.with_suffix(".pc"), text)
    return path, path.with_suffix(".pc")
