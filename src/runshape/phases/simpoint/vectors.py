"""The vectors and weights that `runshape simpoint` clusters."""

import pickle
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.vectors import VectorBatch
from runshape.base.wording import plural
from runshape.inputs import Kind, open_input
from runshape.io.compression import input_name
from runshape.phases.simpoint.driver import DEFAULT_PROJECTION_SEED, normalised
from runshape.phases.simpoint.kernels import draw_rows, project_batch
from runshape.phases.simpoint.matrix_files import Matrix, read_binary_matrix, read_text_matrix
from runshape.phases.sources.bbv import BbvReader

MAX_DRAWN_ID = 1 << 27
"""The generator cannot skip ahead, so each id below the largest costs time. SimPoint needs 20 GB here."""
MAX_VALUES = 1 << 28
_SPOOL_BYTES = 64 << 20


@dataclass(frozen=True)
class Inputs:
    """One of the first three is given."""

    bbv: str | None = None
    text_vectors: str | None = None
    binary_vectors: str | None = None
    weights: str | None = None
    text_projection: str | None = None
    binary_projection: str | None = None
    dimensions: int | None = 15
    """None for no projection."""
    projection_seed: int = DEFAULT_PROJECTION_SEED
    fixed_length: bool = True
    stated_rows: int | None = None
    stated_ids: int | None = None


@dataclass(frozen=True)
class Loaded:
    vectors: Floats
    weights: Floats
    """They sum to 1."""
    live: NDArray[np.intp]
    """The intervals that are not idle."""
    projection: Floats | None
    warnings: tuple[str, ...]


def load(inputs: Inputs, keep_projection: bool, progress: Progress) -> Loaded:
    path = inputs.bbv or inputs.text_vectors or inputs.binary_vectors or ""
    if inputs.bbv:
        matrix, projection, warnings = _load_bbv(inputs, keep_projection, progress)
    else:
        matrix = (read_text_matrix if inputs.text_vectors else read_binary_matrix)(path)
        projection, warnings = None, []
    count = len(matrix.rows)
    if inputs.stated_rows not in (None, count):
        warnings.append(f"-numFVs is {inputs.stated_rows}, but there are {count:,} intervals. All are used.")
    # A zero weight in a matrix is how -saveVectors keeps an idle interval.
    ran = np.ones(count, bool) if matrix.weights is None else (matrix.weights > 0) | matrix.rows.any(axis=1)
    if inputs.weights:
        from runshape.phases.simpoint.point_files import read_lines

        lines = read_lines(inputs.weights, "a weight", whole=False, most=count)
        weights = np.array([value for _, values in lines for value in values])
        if len(weights) != count:
            raise RunshapeError(
                f"{input_name(inputs.weights)} has {plural(len(weights), 'weight')} "
                f"for {plural(count, 'interval')}. Give one for each."
            )
    elif inputs.fixed_length:
        weights = np.ones(count)
    elif matrix.weights is None:
        raise RunshapeError(f"{input_name(path)} has no weights. Use -fixedLength on, or -loadVectorWeights.")
    else:
        weights = matrix.weights
    if not weights[ran].any():
        raise RunshapeError(f"{input_name(inputs.weights or path)} gives no interval any weight. Correct it.")
    if not ran.all():
        warnings.append(
            f"{input_name(path)} has {plural(int(count - ran.sum()), 'idle interval')}, from interval "
            f"{ran.argmin()}. An idle interval keeps its number and has no weight."
        )
    return Loaded(matrix.rows, normalised(weights * ran), np.flatnonzero(ran), projection, tuple(warnings))


def _load_bbv(
    inputs: Inputs, keep_projection: bool, progress: Progress
) -> tuple[Matrix, Floats | None, list[str]]:
    reader = BbvReader(open_input(inputs.bbv or "", Kind.BBV), progress)
    # The projection depends on all the ids, and a pipe can be read only once.
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        lengths = []
        for batch in reader.batches():
            pickle.dump(batch, spool, pickle.HIGHEST_PROTOCOL)
            lengths.append(batch.instructions)
        spool.seek(0)
        batches = (pickle.load(spool) for _ in lengths)
        sums = np.concatenate(lengths).astype(np.float64)
        places, renumbered = _matrix_rows(reader.ids, input_name(reader.path))
        height = max(int(places.max()) + 1, inputs.stated_ids or 0)
        whole = _whole_projection(inputs, height, keep_projection)
        if whole is None and inputs.dimensions is None:
            _check_size(len(sums), height, "Leave out -dim noProject")
            rows = _unprojected(batches, places, height)
        else:
            matrix = _random_rows(inputs, places) if whole is None else whole[places]
            _check_size(len(sums), matrix.shape[1], "Lower -dim")
            rows = np.concatenate([project_batch(batch, matrix) for batch in batches])
    return Matrix(rows, sums), whole, [*reader.warnings, *renumbered]


def _matrix_rows(ids: NDArray[np.uint64], name: str) -> tuple[NDArray[np.int64], list[str]]:
    if ids.max() > MAX_DRAWN_ID:
        warning = f"{name} has ids above {MAX_DRAWN_ID:,}, so they were renumbered from 1, in order."
        return np.argsort(np.argsort(ids)), [warning]
    if ids.min() == 0:
        return ids.astype(np.int64), [f"{name} has an id of 0, so 1 was added to every id."]
    return ids.astype(np.int64) - 1, []


def _whole_projection(inputs: Inputs, height: int, keep: bool) -> Floats | None:
    if path := inputs.text_projection or inputs.binary_projection:
        rows = (read_text_matrix if inputs.text_projection else read_binary_matrix)(path).rows
        if len(rows) < height:
            raise RunshapeError(
                f"{input_name(path)} has {plural(len(rows), 'row')}, but the ids go up to {height:,}. "
                "Use the matrix that was saved for these vectors."
            )
        return rows
    if not keep:
        return None
    _check_size(height, inputs.dimensions or 1, "Leave out -saveProjMatrixTxtFmt and -saveProjMatrixBinFmt")
    return _random_rows(inputs, np.arange(height))


def _random_rows(inputs: Inputs, places: NDArray[np.int64]) -> Floats:
    _check_size(len(places), inputs.dimensions or 1, "Lower -dim")
    return 2 * draw_rows(inputs.projection_seed, places, inputs.dimensions or 1) - 1


def _unprojected(batches: Iterable[VectorBatch], places: NDArray[np.int64], width: int) -> Floats:
    parts = []
    for batch in batches:
        owners = np.repeat(np.arange(len(batch)), np.diff(batch.offsets))
        parts.append(np.zeros((len(batch), width)))
        shares = batch.values / np.maximum(batch.instructions, 1)[owners]
        np.add.at(parts[-1], (owners, places[batch.columns]), shares)
    return np.concatenate(parts)


def _check_size(rows: int, columns: int, fix: str) -> None:
    if rows * columns > MAX_VALUES:
        raise RunshapeError(f"A matrix of {rows:,} by {columns:,} is over the limit of 2 GiB. {fix}.")
