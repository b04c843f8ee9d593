"""The wavelet complexity of a recorded run, or of a user's series."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath, checked_seed, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import plural, shortened
from runshape.complexity.classes import classify, describe_classes, features, score_classes
from runshape.complexity.given_series import read_series
from runshape.complexity.recorded_series import recorded_series, statistic_names
from runshape.complexity.result import Complexity
from runshape.complexity.wavelets import Profile, Rows, find_wavelet, profiles, scales_of
from runshape.inputs import Kind, open_input
from runshape.io.table import column_name
from runshape.phases.sources.recorded import RecordedSource, open_recorded
from runshape.phases.sources.source import StreamChoice
from runshape.phases.structures.embedding import embedded
from runshape.phases.structures.parts import parse_structure
from runshape.runs.recording.memory import SAMPLES

_MAX_CLASSES = 1000
_FEWEST_SAMPLES = 4
_WANTED_INTERVALS = 8
_HELD_OUT = ("ipc", "l1d_misses", "mispredictions")


@dataclass(frozen=True)
class Settings:
    column: str | None = None
    samples_per_interval: int | None = None
    wavelet: str = "haar"
    classes: int | None = None
    by: str = "xcor"
    xcor: float = 0.9
    seed: int = 0
    compares: bool = True
    """Whether other ways to group a recording's intervals are scored too, which doubles the time."""


@dataclass(frozen=True)
class _Profiled:
    """An input, reduced to what classifying needs."""

    name: str
    statistic: str
    origin: str
    interval_length: float
    unit: str
    weights: NDArray[np.int64]
    scored: Mapping[str, Profile]
    """The statistic, then some that are not clustered."""
    rivals: Mapping[str, Rows]
    """Other things to cluster, by the name of that method."""
    warnings: tuple[str, ...]


def find_complexity(
    source: StrPath,
    *,
    column: str | None = None,
    samples_per_interval: int | None = None,
    wavelet: str = "haar",
    classes: int | None = None,
    by: str = "xcor",
    xcor: float = 0.9,
    interval: int | None = None,
    stream: StreamChoice = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Complexity:
    """Give each interval's XCOR at each scale, and group the intervals into classes of like complexity.

    `source` is a recording with memory detail, a table with a row per sample, or what `perf stat -I` wrote.
    `column` names the statistic (`ipc`); a recording's `code` depends on no model. `by` is `xcor` or
    `coefficients`. BIC chooses the number of `classes`, up to 8, unless it is given. Each class gets the
    longest sampling period that keeps `xcor`. `interval` and `stream` are as for `find_phases`.
    """
    if by not in ("xcor", "coefficients"):
        raise RunshapeError(f"Classes are found by xcor or by coefficients, not by {by}.")
    if not 0 < xcor <= 1:
        raise RunshapeError(f"xcor must be above 0 and at most 1, not {xcor}.")
    settings = Settings(
        column=column,
        samples_per_interval=None if samples_per_interval is None else _checked_samples(samples_per_interval),
        wavelet=find_wavelet(wavelet).name,
        classes=None if classes is None else whole_number("classes", classes, most=_MAX_CLASSES),
        by=by,
        xcor=xcor,
        seed=checked_seed(seed),
    )
    source = open_input(source, Kind.RECORDING, Kind.TABLE, progress=progress)
    if source.kind is Kind.RECORDING:
        return complexity_of(
            open_recorded(source, stream=stream, interval=interval, progress=progress), settings
        )
    if interval is not None or stream is not None:
        raise RunshapeError("--interval and --stream are for a recording. Use --samples-per-interval.")
    return _classified(_profile_series(source, settings), settings)


def complexity_of(source: RecordedSource, settings: Settings) -> Complexity:
    return _classified(_profile_recording(source, settings), settings)


def _checked_samples(given: int) -> int:
    samples = whole_number("samples per interval", given, least=_FEWEST_SAMPLES, most=1 << 24)
    if samples.bit_count() != 1:
        below = _power_of_two_below(samples)
        raise RunshapeError(
            f"The samples per interval must be a power of two, such as {below} or {2 * below}."
        )
    return samples


def _power_of_two_below(number: int) -> int:
    """Or the number itself, if it is one."""
    return 1 << (number.bit_length() - 1)


def _profile_recording(source: RecordedSource, settings: Settings) -> _Profiled:
    known = statistic_names(source.require_machine("Complexity"))
    statistic = column_name(settings.column or "ipc")
    if statistic not in known:
        raise RunshapeError(
            f"{source.name} has no series called '{shortened(statistic, 40)}'. It has: {', '.join(known)}."
        )
    samples = settings.samples_per_interval or SAMPLES
    if samples > SAMPLES:
        raise RunshapeError(f"A recording has {SAMPLES:,} samples per interval. Ask for that many or fewer.")
    scored = list(dict.fromkeys((statistic, *_HELD_OUT))) if settings.compares else [statistic]
    wanted = dict.fromkeys((*scored, "code")) if settings.compares else scored
    found = profiles(recorded_series(source, wanted, samples), find_wavelet(settings.wavelet))
    rivals = {}
    if settings.compares:
        blocks = embedded(source, parse_structure("blocks"), settings.seed).vectors.astype(np.float64)
        rivals = {
            "code xcor": found["code"].xcor,
            "block vectors": blocks,
            "mean ipc": features(found["ipc"], "mean"),
        }
    return _Profiled(
        name=source.name,
        statistic=statistic,
        origin="measured" if statistic == "code" else "modelled",
        interval_length=source.interval_length,
        unit="instructions",
        weights=source.lengths,
        scored={name: found[name] for name in scored},
        rivals=rivals,
        warnings=source.warnings,
    )


def _profile_series(path: StrPath, settings: Settings) -> _Profiled:
    series = read_series(path)
    statistic, count = series.choose(settings.column), len(series.lines)
    warnings = series.warnings
    fitting = _power_of_two_below(max(count // _WANTED_INTERVALS, _FEWEST_SAMPLES))
    samples = settings.samples_per_interval or (SAMPLES if count >= SAMPLES else fitting)
    if count < samples:
        fix = f"Use --samples-per-interval {fitting}" if count >= fitting else "Give a longer series"
        raise RunshapeError(
            f"{series.name} has {plural(count, 'row')}, too few for an interval of {samples:,}. {fix}."
        )
    if count % samples:
        warnings += (
            f"The last {plural(count % samples, 'row')} of {series.name}, from line "
            f"{series.lines[count - count % samples]}, are left out: an interval has {samples:,}.",
        )
    rows, gaps = series.intervals(statistic, samples)
    batch = {statistic: rows}
    for other in [column for column in series.columns if column != statistic][: len(_HELD_OUT) - 1]:
        with suppress(RunshapeError):  # It was not asked for, so it is simply not scored.
            batch[other] = series.intervals(other, samples)[0]
    found = profiles([batch], find_wavelet(settings.wavelet))
    return _Profiled(
        name=series.name,
        statistic=statistic,
        origin="given",
        interval_length=samples * (series.period_seconds or 1),
        unit="seconds" if series.period_seconds else "rows",
        weights=np.ones(len(rows), np.int64),
        scored=found,
        rivals={f"mean {statistic}": features(found[statistic], "mean")},
        warnings=warnings + gaps,
    )


def _classified(given: _Profiled, settings: Settings) -> Complexity:
    profile, weights = given.scored[given.statistic], given.weights
    found = classify(features(profile, settings.by), weights, settings.classes, settings.seed)
    methods = {f"{given.statistic} {by}": features(profile, by) for by in ("xcor", "coefficients")}
    chosen = f"{given.statistic} {settings.by}"
    groupings = {
        method: found if method == chosen else classify(rows, weights, found.count, settings.seed)
        for method, rows in {**methods, **given.rivals}.items()
        if settings.compares
    }
    weight_length = 1 if given.unit == "instructions" else given.interval_length
    samples = 1 << profile.xcor.shape[1]
    return Complexity(
        source=given.name,
        statistic=given.statistic,
        origin=given.origin,
        wavelet=settings.wavelet,
        by=settings.by,
        samples_per_interval=samples,
        interval_length=given.interval_length,
        unit=given.unit,
        target_xcor=settings.xcor,
        scales=scales_of(samples),
        xcor=tuple(map(tuple, profile.xcor.tolist())),
        labels=tuple(found.labels.tolist()),
        classes=describe_classes(profile, found, weights, weight_length, settings.xcor),
        comparison=tuple(
            score_classes(name, each.labels, given.scored, weights) for name, each in groupings.items()
        ),
        warnings=given.warnings,
    )
