"""The run's time in seconds: measured natively, simulated by gem5, or from cycles and a clock."""

import math
from dataclasses import replace

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.simulation.estimate.estimator import Estimator
from runshape.simulation.estimate.figures import SECONDS, WHOLE_RUN, Design
from runshape.simulation.estimate.result import Figure
from runshape.simulation.gem5.stats import TICKS

_ALIKE = 0.01
_MEDIAN_VARIANCE = math.pi / 2
"""Times that of a mean, for normal values."""

_Timed = tuple[dict[str, Figure], list[str]]
"""With warnings."""


def with_run_time(
    figures: dict[str, Figure], estimator: Estimator, design: Design, total: int | None, clock: float | None
) -> _Timed:
    """`total` is the run's instructions."""
    if design.is_timed:
        unused = ["The results are timings, so --clock is not used."] if clock else []
        return _measured(figures, estimator, design), unused
    origin = design.results[0].origin
    simulated = None
    if origin and origin.ticks_per_second and TICKS in figures and total:
        simulated = _scaled(figures[TICKS], 1 / origin.ticks_per_second, f"{WHOLE_RUN}, simulated")
    if clock is None:
        return _with_seconds(figures, simulated) if simulated else figures, []
    if "cpi" not in figures:
        raise RunshapeError("--clock needs cycles, cpi or ipc in the results. Add such a column.")
    if not total:
        raise RunshapeError("A run time needs the run's length. For SimPoint's files, add --instructions N.")
    seconds = _scaled(figures["cycles"], 1 / clock, f"{WHOLE_RUN}, at an assumed {_clock_text(clock)}")
    warnings = []
    if simulated and simulated.estimate and abs(seconds.estimate / simulated.estimate - 1) > _ALIKE:
        own = _clock_text(figures["cycles"].estimate / simulated.estimate)
        warnings.append(f"gem5 ran at {own}. At another clock, memory would take other numbers of cycles.")
    return _with_seconds(figures, seconds), warnings


def with_noise(speedup: Figure, first: dict[str, Figure], second: dict[str, Figure]) -> Figure:
    """The two designs were timed apart, so their noise does not cancel as their sampling error does."""
    times = [figures.get(SECONDS) for figures in (first, second)]
    shares = [each.noise / each.estimate for each in times if each and each.noise is not None]
    return replace(speedup, noise=speedup.estimate * math.hypot(*shares)) if len(shares) == 2 else speedup


def _with_seconds(figures: dict[str, Figure], seconds: Figure) -> dict[str, Figure]:
    """After the cycles. A table's own column of that name makes way."""
    ordered = {}
    for name, figure in figures.items():
        ordered[f"given_{name}" if name == SECONDS else name] = figure
        if name == "cycles":
            ordered[SECONDS] = seconds
    return ordered


def _measured(figures: dict[str, Figure], estimator: Estimator, design: Design) -> dict[str, Figure]:
    found = {SECONDS: figures[SECONDS]} | figures
    found[SECONDS] = replace(found[SECONDS], unit=f"{found[SECONDS].unit}, from measured CPU time")
    del found[f"{SECONDS}_pki"]
    for rate, names in ((SECONDS, [SECONDS]), ("cpi", ["cpi", "ipc", "cycles"])):
        if rate in design.kinds and (share := _noise_share(estimator, design, rate)) is not None:
            for name in found.keys() & names:
                found[name] = replace(found[name], noise=share * found[name].estimate)
    return found


def _noise_share(estimator: Estimator, design: Design, rate: str) -> float | None:
    """A t interval at 95% on the weighted sum of medians, with Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit

    counts = np.array([len(each.timings[rate]) for each in design.results])
    if counts.min() < 2:
        return None
    variances = np.array([np.var(each.timings[rate], ddof=1) for each in design.results])
    parts = np.square(estimator.weights * design.stretches) * _MEDIAN_VARIANCE * variances / counts
    if not (variance := float(parts.sum())):
        return 0.0
    freedom = 1 / (np.square(parts / variance) / (counts - 1)).sum()
    half = float(stdtrit(freedom, 0.975)) * math.sqrt(variance)
    return half / float(estimator.weights @ design.amounts(rate))


def _scaled(figure: Figure, factor: float, unit: str) -> Figure:
    low, high = (None if bound is None else bound * factor for bound in (figure.low, figure.high))
    return Figure(figure.estimate * factor, low, high, figure.more_points, unit)


def _clock_text(hertz: float) -> str:
    return f"{hertz / 1e9:.4g} GHz" if hertz >= 1e9 else f"{hertz / 1e6:.4g} MHz"
