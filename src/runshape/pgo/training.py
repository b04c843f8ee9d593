"""Samples the training command until more would change little, and infers a profile."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.engines.native.bursts import why_no_bursts
from runshape.engines.sample import sample
from runshape.inference.api import infer
from runshape.inference.result import Profile
from runshape.pgo.builds import put_in_place
from runshape.pgo.trials import Trials

# Nobody minds how slow a training run is. Rare code needs many more bursts than the hot code's shares do.
_BURSTS_HZ, _WANTED_BURSTS = 2000, 5000
_TIMER_HZ, _WANTED_SAMPLES = 4999, 20_000
_MOST_RUNS, _MOST_SECONDS = 50, 60


def trained_profile(
    trials: Trials, build: Path, command: Sequence[str], output: Path, progress: Progress
) -> Profile:
    """The samples go into a folder beside `output`."""
    put_in_place(build, trials.binary)
    has_bursts, folder = not why_no_bursts(), output.with_suffix(".samples")
    for earlier in folder.glob("run-*.samples"):
        earlier.unlink()
    runs: list[Path] = []
    taken, wanted, start = 0, _WANTED_BURSTS if has_bursts else _WANTED_SAMPLES, time.monotonic()
    while taken < wanted and len(runs) < _MOST_RUNS and time.monotonic() - start < _MOST_SECONDS:
        progress("Training", taken, wanted)
        runs.append(folder / f"run-{len(runs) + 1}.samples")
        with trials.opened_stdin() as stdin:
            info = sample(
                command,
                runs[-1],
                frequency=999 if has_bursts else _TIMER_HZ,
                burst_frequency=_BURSTS_HZ if has_bursts else None,
                cwd=trials.directory,
                env=trials.environment,
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        if info.exit_status:
            raise RunshapeError(
                f"The training command ended with status {info.exit_status} while it was sampled. "
                "It must succeed each time that it is run."
            )
        taken += info.bursts or info.samples
    return infer(runs, output, binary=build, progress=progress)
