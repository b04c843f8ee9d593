"""The results that `runshape run` keeps beside a recording."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import runshape
from runshape.base.progress import Progress

_RESULTS = ("phases.json", "points.simpoints", "points.weights", "report.html")


def clear_results(folder: Path) -> None:
    """Those of an earlier recording must not be taken for the new one's."""
    for name in _RESULTS:
        (folder / name).unlink(missing_ok=True)


def analyse_into(folder: Path, *, progress: Progress, **settings: Any) -> "runshape.Phases":
    """Analyse `folder`/recording. `settings` are those of `find_phases`."""
    recording = folder / "recording"
    phases = runshape.find_phases(recording, progress=progress, **settings)
    runshape.save_phases(phases, folder / "phases.json")
    exported = runshape.export(phases, folder / "points", format="simpoint")
    runshape.write_report([recording, phases], folder / "report.html", progress=progress)
    return replace(phases, warnings=exported.warnings)
