"""The results that `runshape run` keeps beside a recording."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.engines.destination import Destination
from runshape.exports.api import export
from runshape.inputs import Kind, open_input
from runshape.io.files import write_text
from runshape.outputs import check_outputs
from runshape.phases.api import find_phases
from runshape.phases.result import Phases
from runshape.phases.saved import save_phases
from runshape.report.api import report_page
from runshape.report.context import Context
from runshape.runs.recording.files import RESULT_NAMES
from runshape.runs.recording.whole.slices import why_no_slices

WHOLE_PROGRAM_NAME = "whole-program.json"
_ENOUGH_COVERAGE = 0.9


def destination_in(folder: Path, inputs: Iterable[object]) -> Destination:
    """Where to record. The results of an earlier recording must not be taken for the new one's."""
    results = [folder / name for name in RESULT_NAMES]
    check_outputs(results, inputs)
    for path in results:
        if path.is_dir():
            raise RunshapeError(f"{path} is a folder, where a result would go. Name another output.")
    return Destination(folder / "recording", outdated=results)


def analyse_into(
    folder: Path, *, progress: Progress, index: str | None = None, **settings: Any
) -> tuple[Phases, Phases | None]:
    """Analyse `folder`/recording. `settings` are those of `find_phases`.

    Also gives the whole program's phases, if they were asked for, or if no one thread stands for it.
    `index` is a page for the report to link back to.
    """
    check_outputs(folder / name for name in RESULT_NAMES)  # The program may have written there.
    recording = open_input(folder / "recording", Kind.RECORDING, progress=progress)
    phases = find_phases(recording, progress=progress, **settings)
    save_phases(phases, folder / "phases.json")
    exported = export(phases, folder / "points", format="simpoint")
    whole = phases if phases.processes else None
    is_spread = not whole and settings.get("stream") is None and (phases.coverage or 0) < _ENOUGH_COVERAGE
    if is_spread and not why_no_slices(recording.recording):
        whole = find_phases(recording, progress=progress, **{**settings, "stream": "all"})
    if whole:
        save_phases(whole, folder / WHOLE_PROGRAM_NAME)
    shown = replace(whole or phases, _file=str(folder / (WHOLE_PROGRAM_NAME if whole else "phases.json")))
    write_text(folder / "report.html", report_page(Context([recording, shown], progress=progress), index))
    return replace(phases, warnings=exported.warnings), whole
