"""The results that `runshape run` keeps beside a recording."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from runshape.base.progress import Progress
from runshape.exports.api import export
from runshape.phases.api import find_phases
from runshape.phases.result import Phases
from runshape.phases.saved import save_phases
from runshape.report.api import write_report

_RESULTS = ("phases.json", "points.simpoints", "points.weights", "report.html")


def clear_results(folder: Path) -> None:
    """Those of an earlier recording must not be taken for the new one's."""
    for name in _RESULTS:
        (folder / name).unlink(missing_ok=True)


def analyse_into(folder: Path, *, progress: Progress, **settings: Any) -> Phases:
    """Analyse `folder`/recording. `settings` are those of `find_phases`."""
    recording = folder / "recording"
    phases = find_phases(recording, progress=progress, **settings)
    save_phases(phases, folder / "phases.json")
    exported = export(phases, folder / "points", format="simpoint")
    write_report([recording, phases], folder / "report.html", progress=progress)
    return replace(phases, warnings=exported.warnings)
