"""`runshape simpoint`: loads what SimPoint loads, clusters as it does, and saves what it saves."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.summary import Part, Summary, Table, number
from runshape.base.wording import plural
from runshape.io.compression import input_name
from runshape.io.files import write_together
from runshape.outputs import check_outputs
from runshape.phases.simpoint.driver import Run, Settings, best_run, centres_of, heaviest, points_of, run_all
from runshape.phases.simpoint.matrix_files import Matrix, binary_matrix, read_text_matrix, text_matrix
from runshape.phases.simpoint.vectors import Inputs, Loaded, load


@dataclass(frozen=True)
class Outputs:
    save_points: str | None = None
    save_weights: str | None = None
    save_labels: str | None = None
    save_vector_weights: str | None = None
    save_initial_centres: str | None = None
    save_final_centres: str | None = None
    save_text_vectors: str | None = None
    save_binary_vectors: str | None = None
    save_text_projection: str | None = None
    save_binary_projection: str | None = None
    save_all: bool = False
    coverage: float = 1.0


@dataclass(frozen=True)
class Score:
    k: int
    bic: float


@dataclass(frozen=True)
class ChosenPoint:
    interval: int
    cluster: int
    weight: float


@dataclass(frozen=True)
class Outcome:
    intervals: int
    runs: tuple[Score, ...]
    k: int
    points: tuple[ChosenPoint, ...]
    files: tuple[str, ...]
    warnings: tuple[str, ...]

    def summary(self, *, points: bool) -> Summary:
        runs = (
            {"Run": number(place, "d"), "k": number(run.k, "d"), "BIC": number(run.bic, "g")}
            for place, run in enumerate(self.runs, 1)
        )
        chosen = (
            {
                "Cluster": number(each.cluster, "d"),
                "Interval": number(each.interval, "d"),
                "Weight": number(each.weight, "g"),
            }
            for each in self.points
        )
        answer = f"k = {self.k}: {plural(len(self.points), 'point')} in {plural(self.intervals, 'interval')}."
        parts: list[Part] = [Table.of("runs", runs), answer]
        return Summary([*parts, Table.of("points", chosen)] if points else parts)


def run_simpoint(
    inputs: Inputs,
    settings: Settings,
    outputs: Outputs,
    *,
    initial_centres: str | None = None,
    initial_labels: str | None = None,
    progress: Progress = no_progress,
) -> Outcome:
    loaded = load(inputs, bool(outputs.save_text_projection or outputs.save_binary_projection), progress)
    vectors, weights = loaded.vectors[loaded.live], loaded.weights[loaded.live]
    runs = run_all(vectors, weights, settings, _start(loaded, initial_centres, initial_labels), progress)
    best = runs[best_run(runs, settings.bic_threshold)]

    files = [*_input_files(loaded, outputs), *_run_files(best, loaded, outputs)]
    for place, run in enumerate(runs if outputs.save_all else (), 1):
        files += ((f"{path}.run_{place}_k_{run.k}", data) for path, data in _run_files(run, loaded, outputs))
    check_outputs(dict(files), [*astuple(inputs), initial_centres, initial_labels])
    write_together(files)
    return Outcome(
        intervals=len(loaded.vectors),
        runs=tuple(Score(run.k, run.bic) for run in runs),
        k=best.k,
        points=tuple(
            ChosenPoint(int(loaded.live[each.row]), each.cluster, each.weight) for each in points_of(best)
        ),
        files=tuple(path for path, _ in files),
        warnings=loaded.warnings,
    )


def _start(loaded: Loaded, centres_path: str | None, labels_path: str | None) -> Floats | None:
    count, dimensions = loaded.vectors.shape
    if centres_path:
        centres = read_text_matrix(centres_path).rows
        if centres.shape[1] != dimensions:
            raise RunshapeError(
                f"{input_name(centres_path)} has {plural(centres.shape[1], 'dimension')}, and the vectors "
                f"have {dimensions}. Give the -dim that it was saved with."
            )
        return centres
    if not labels_path:
        return None
    from runshape.phases.simpoint.point_files import read_lines

    labels = np.array([values[0] for _, values in read_lines(labels_path, "a label", whole=True)], np.int64)
    if len(labels) != count or labels.max() > max(count, 10_000):
        raise RunshapeError(
            f"{input_name(labels_path)} has {plural(len(labels), 'label')}, up to {labels.max()}, "
            f"for {plural(count, 'interval')}. Give each interval's cluster, numbered from 0."
        )
    return centres_of(loaded.vectors, loaded.weights, labels)


def _evenly_weighted(rows: Floats) -> Matrix:
    """SimPoint saves every matrix with a column of weights, even where they mean nothing."""
    return Matrix(rows, np.full(len(rows), 1 / len(rows)))


def _input_files(loaded: Loaded, outputs: Outputs) -> Iterator[tuple[str, bytes]]:
    vectors = Matrix(loaded.vectors, loaded.weights)
    projection = None if loaded.projection is None else _evenly_weighted(loaded.projection)
    for path, encode, matrix in (
        (outputs.save_text_vectors, text_matrix, vectors),
        (outputs.save_binary_vectors, binary_matrix, vectors),
        (outputs.save_text_projection, text_matrix, projection),
        (outputs.save_binary_projection, binary_matrix, projection),
    ):
        if path and matrix:
            yield path, encode(matrix)
    if outputs.save_vector_weights:
        yield outputs.save_vector_weights, "".join(f"{each!r}\n" for each in loaded.weights.tolist()).encode()


def _run_files(run: Run, loaded: Loaded, outputs: Outputs) -> Iterator[tuple[str, bytes]]:
    sets = {"": points_of(run)}
    if outputs.coverage < 1:
        sets[f".lpt{outputs.coverage:g}"] = heaviest(sets[""], outputs.coverage)
    for suffix, points in sets.items():
        if outputs.save_points:
            text = "".join(f"{loaded.live[each.row]} {each.cluster}\n" for each in points)
            yield outputs.save_points + suffix, text.encode()
        if outputs.save_weights:
            text = "".join(f"{each.weight:g} {each.cluster}\n" for each in points)
            yield outputs.save_weights + suffix, text.encode()
    if outputs.save_labels:
        # An idle interval repeats the line before it, so that line N is still interval N.
        rows = np.maximum(np.searchsorted(loaded.live, np.arange(len(loaded.vectors)), "right") - 1, 0)
        pairs = zip(run.labels[rows].tolist(), run.distances[rows].tolist(), strict=True)
        yield outputs.save_labels, "".join(f"{label} {distance:g}\n" for label, distance in pairs).encode()
    if outputs.save_initial_centres:
        yield outputs.save_initial_centres, text_matrix(_evenly_weighted(run.initial_centres))
    if outputs.save_final_centres:
        yield outputs.save_final_centres, text_matrix(Matrix(run.centres, run.centre_weights))
