"""Makes a BBV file like a long real run's: python benchmarks/synthetic_bbv.py FILE INTERVALS

The program has routines with a few hot blocks and many cold ones. A phase mixes three routines, which other
phases use too. Its mix drifts, every count is noisy, and phases of very different lengths fade into each
other, so that clusters overlap and k-means has real work to do. An interval takes about 2,000 bytes.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from runshape.base.vectors import VectorBatch
from runshape.phases.sources.bbv import write_bbv

INTERVAL_INSTRUCTIONS = 10_000_000
ROUTINES = 60
BLOCKS_PER_ROUTINE = 400
PHASES = 40


def synthetic_batches(intervals: int, seed: int = 0) -> Iterator[VectorBatch]:
    """A batch per stay in a phase."""
    random = np.random.default_rng(seed)
    ranks = np.arange(1, BLOCKS_PER_ROUTINE + 1)
    heat = ranks ** -random.uniform(0.9, 1.8, (ROUTINES, 1))
    chance_to_run = np.minimum(1, 5.9 / ranks)
    blocks = random.permutation(heat.size).reshape(heat.shape).astype(np.int32)
    routines = [random.choice(ROUTINES, 3, replace=False) for _ in range(PHASES)]
    mixes = random.dirichlet([1.5] * 3, PHASES)
    popularity = random.dirichlet([0.8] * PHASES)
    phase = 0
    while intervals:
        previous, phase = phase, random.choice(PHASES, p=popularity)
        rows = min(intervals, 1000, 1 + int(random.lognormal(3.5, 1.2)))
        intervals -= rows
        fade = 0.02 + 0.9 * np.exp(-np.arange(1, rows + 1) / random.uniform(1, 10))[:, None]
        drift = np.exp(random.normal(0, 0.2, 3) + random.normal(0, 0.03, (rows, 3)).cumsum(axis=0))
        mix = np.hstack([mixes[phase] * drift * (1 - fade), mixes[previous] * fade])
        active = np.concatenate([routines[phase], routines[previous]])
        row, routine, rank = np.nonzero(random.random((rows, 6, len(ranks)), np.float32) < chance_to_run)
        shares = mix[row, routine] * heat[active[routine], rank] * random.lognormal(0, 0.25, len(row))
        counts = np.ceil(shares / np.bincount(row, shares)[row] * INTERVAL_INSTRUCTIONS)
        yield VectorBatch(
            offsets=np.searchsorted(row, np.arange(rows + 1)),
            columns=blocks[active[routine], rank],
            values=counts,
            instructions=np.bincount(row, counts).astype(np.int64),
            width=blocks.size,
        )


def write_synthetic_bbv(path: Path, intervals: int, seed: int = 0) -> None:
    with path.open("wb") as file:
        write_bbv(synthetic_batches(intervals, seed), file)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_synthetic_bbv(Path(sys.argv[1]), int(sys.argv[2]))
