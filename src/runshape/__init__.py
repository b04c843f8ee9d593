"""Runshape shows the shape of a program's run and turns it into decisions.

These names are the public API. Each is imported on first use, so that `import runshape` stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from runshape.base.errors import RunshapeError as RunshapeError
from runshape.base.version import __version__ as __version__

if TYPE_CHECKING:
    from runshape.complexity.api import find_complexity as find_complexity
    from runshape.complexity.result import Complexity as Complexity
    from runshape.engines.record import record as record
    from runshape.engines.sample import sample as sample
    from runshape.exports.api import export as export
    from runshape.inference.api import infer as infer
    from runshape.inference.costs import Costs as Costs
    from runshape.inference.result import Profile as Profile
    from runshape.inputs import info as info
    from runshape.loops.api import find_loops as find_loops
    from runshape.loops.apply.api import parallelize as parallelize
    from runshape.loops.apply.result import Patch as Patch
    from runshape.loops.result.listing import Loops as Loops
    from runshape.loops.result.loops import Loop as Loop
    from runshape.loops.saved import load_loops as load_loops
    from runshape.loops.saved import save_loops as save_loops
    from runshape.loops.tracing.compiler import compile_traced as compile_traced
    from runshape.loops.train import train_model as train_model
    from runshape.pgo.api import build_with_pgo as build_with_pgo
    from runshape.pgo.result import PgoBuild as PgoBuild
    from runshape.phases.api import find_phases as find_phases
    from runshape.phases.result import Phases as Phases
    from runshape.phases.result import Point as Point
    from runshape.phases.saved import load_phases as load_phases
    from runshape.phases.saved import save_phases as save_phases
    from runshape.phases.structures.api import compare_structures as compare_structures
    from runshape.phases.structures.result import StructureComparison as StructureComparison
    from runshape.report.api import write_report as write_report
    from runshape.runs.recording.info import RecordingInfo as RecordingInfo
    from runshape.runs.samples.data import SamplesInfo as SamplesInfo
    from runshape.sampled_phases.api import find_sampled_phases as find_sampled_phases
    from runshape.sampled_phases.result import SampledPhases as SampledPhases
    from runshape.sampled_phases.saved import load_sampled_phases as load_sampled_phases
    from runshape.sampled_phases.saved import save_sampled_phases as save_sampled_phases
    from runshape.simulation.cut import cut as cut
    from runshape.simulation.cutting.result import Regions as Regions
    from runshape.simulation.estimate.api import estimate as estimate
    from runshape.simulation.estimate.result import Estimate as Estimate
    from runshape.simulation.running.api import simulate as simulate
    from runshape.simulation.running.result import Simulation as Simulation
    from runshape.simulation.scores.api import score as score
    from runshape.simulation.scores.result import Score as Score
    from runshape.suite.api import run_suite as run_suite
    from runshape.suite.result import Suite as Suite

_HOMES = {
    "Complexity": "complexity.result",
    "Costs": "inference.costs",
    "Estimate": "simulation.estimate.result",
    "Loop": "loops.result.loops",
    "Loops": "loops.result.listing",
    "Patch": "loops.apply.result",
    "PgoBuild": "pgo.result",
    "Phases": "phases.result",
    "Point": "phases.result",
    "Profile": "inference.result",
    "RecordingInfo": "runs.recording.info",
    "Regions": "simulation.cutting.result",
    "RunshapeError": "base.errors",
    "SampledPhases": "sampled_phases.result",
    "SamplesInfo": "runs.samples.data",
    "Score": "simulation.scores.result",
    "Simulation": "simulation.running.result",
    "StructureComparison": "phases.structures.result",
    "Suite": "suite.result",
    "build_with_pgo": "pgo.api",
    "compare_structures": "phases.structures.api",
    "compile_traced": "loops.tracing.compiler",
    "cut": "simulation.cut",
    "estimate": "simulation.estimate.api",
    "export": "exports.api",
    "find_complexity": "complexity.api",
    "find_loops": "loops.api",
    "find_phases": "phases.api",
    "find_sampled_phases": "sampled_phases.api",
    "infer": "inference.api",
    "info": "inputs",
    "load_loops": "loops.saved",
    "load_phases": "phases.saved",
    "load_sampled_phases": "sampled_phases.saved",
    "parallelize": "loops.apply.api",
    "record": "engines.record",
    "run_suite": "suite.api",
    "sample": "engines.sample",
    "save_loops": "loops.saved",
    "save_phases": "phases.saved",
    "score": "simulation.scores.api",
    "simulate": "simulation.running.api",
    "train_model": "loops.train",
    "save_sampled_phases": "sampled_phases.saved",
    "write_report": "report.api",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker would otherwise accept any name.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'runshape' has no attribute {name!r}")
        return getattr(importlib.import_module(f"runshape.{_HOMES[name]}"), name)
