"""The structures of Lau, Schoenmackers and Calder, "Structures for Phase Classification" (ISPASS 2004).

The definitions are our own, and `reuse` is not in the paper. docs/structures.md gives them.
"""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from runshape.base.errors import RunshapeError
from runshape.base.sparse import offsets_of
from runshape.base.vectors import VectorBatch
from runshape.base.wording import shortened
from runshape.phases.clustering.projection import Projection, project

CODE_STRUCTURES = ("blocks", "loops", "procedures", "opcodes", "register-uses", "register-defs")
MEMORY_STRUCTURES = (
    *("local-stride", "global-stride", "local-stride-pc", "global-stride-pc"),
    *("working-set", "reuse"),
)
STRUCTURES = CODE_STRUCTURES + MEMORY_STRUCTURES

_BITS = ":bits"
_REUSE_LENGTH = 0.3
"""About the length of a real program's vector of square roots of miss rates."""


@dataclass(frozen=True)
class Part:
    name: str
    as_bits: bool

    def __str__(self) -> str:
        return self.name + _BITS * self.as_bits


_RATES = Part("reuse", as_bits=False)


def parse_structure(text: str) -> tuple[Part, ...]:
    """The parts of a name such as `loops+working-set:bits`, each once."""
    parts = []
    for word in text.lower().replace("_", "-").split("+"):
        name = word.strip().removesuffix(_BITS)
        if name not in STRUCTURES:
            nearest = difflib.get_close_matches(name, STRUCTURES, n=1)
            fix = f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(STRUCTURES)}."
            raise RunshapeError(f"There is no structure called '{shortened(name, 60)}'. {fix}")
        parts.append(Part(name, word.strip().endswith(_BITS)))
    return tuple(dict.fromkeys(parts))


def structure_name(parts: Iterable[Part]) -> str:
    return "+".join(map(str, parts))


def as_bits(batches: Iterable[VectorBatch]) -> Iterator[VectorBatch]:
    """No column may be repeated within a row."""
    return (replace(batch, values=np.sign(batch.values)) for batch in batches)


def embed(part: Part, batches: Iterable[VectorBatch], *, seed: int, dimensions: int) -> Projection:
    """The dense rows that are clustered.

    Scaling a row of misses to sum 1 would hide how many there are, so `reuse` is not projected. Square roots
    even out the noise of its rates, and a constant column keeps a handful of misses from making a phase.
    """
    if part != _RATES:
        return project(batches, seed=seed, dimensions=dimensions)
    whole = list(batches)
    instructions = np.concatenate([batch.instructions for batch in whole])
    rates = np.concatenate([batch.dense(batch.width) for batch in whole]) / instructions[:, np.newaxis]
    rows = np.column_stack((np.sqrt(rates), np.full(len(rates), _REUSE_LENGTH)))
    return Projection(rows.astype(np.float32), instructions)


def embed_trials(
    part: Part, batches: Iterable[VectorBatch], seed: int, dimensions: int, trials: int
) -> list[NDArray[np.float32]]:
    """Several independent embeddings, in one pass."""
    rows = embed(part, batches, seed=seed, dimensions=dimensions * trials).vectors
    return [rows] * trials if part == _RATES else np.hsplit(rows, trials)


def join_embedded(parts: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """Side by side, each scaled so that the mean of its rows' squared lengths is 1."""
    if len(parts) == 1:
        return parts[0]
    lengths = [np.sqrt(np.square(rows, dtype=np.float64).sum(axis=1).mean()) or 1 for rows in parts]
    return np.hstack([rows / np.float32(length) for rows, length in zip(parts, lengths, strict=True)])


def join_vectors(parts: Sequence[Iterable[VectorBatch]]) -> Iterator[VectorBatch]:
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
