"""How each result shows itself in Jupyter."""

import pytest
from goldens import page_text

import runshape

_RESULTS = {
    "recording": lambda: runshape.info("memory"),
    "samples": lambda: runshape.info("samples"),
    "phases": lambda: runshape.find_phases("memory"),
    "phases_of_bbv": lambda: runshape.find_phases("two-phases.bb"),
    "sampled_phases": lambda: runshape.find_sampled_phases("samples"),
    "structures": lambda: runshape.compare_structures("memory", points=3, structures=["blocks", "loops"]),
    "complexity": lambda: runshape.find_complexity("series.csv", samples_per_interval=16),
    "estimate": lambda: runshape.estimate(runshape.find_phases("code", points=4), "metrics.csv"),
    "estimate_with_bounds": lambda: runshape.estimate(
        runshape.find_phases("code", points=16, error_bars=True), "metrics.csv", versus="faster.csv"
    ),
    "profile": lambda: runshape.infer("samples", truth="code"),
    "profile_of_graphs": lambda: runshape.infer("graphs.json"),
    "loops": lambda: runshape.find_loops("plate.ll"),
    "traced_loops": lambda: runshape.load_loops("plate-loops.json"),
}


@pytest.mark.parametrize("make", _RESULTS.values(), ids=_RESULTS)
def test_notebook(make, transcript, golden):
    result = make()
    transcript.add("text/plain", result._repr_mimebundle_()["text/plain"] + "\n")
    transcript.add("text/html", page_text(result._repr_html_()))
    golden(transcript.text())
