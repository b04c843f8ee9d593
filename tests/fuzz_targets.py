"""Parsers, with the analyses behind them, whose verbs would spend most of their time in other programs."""

from functools import cache
from pathlib import Path
from unittest import mock

import runshape
from runshape.base.progress import no_progress
from runshape.loops.accelerator.design_toml import read_accelerator
from runshape.loops.clang.remarks import read_remarks
from runshape.loops.learning.labels import read_labels
from runshape.loops.learning.saved import load_model
from runshape.loops.project_files import gather_inputs
from runshape.loops.result.accelerator import Design
from runshape.loops.saved import save_loops
from runshape.loops.traced_run import with_models
from runshape.loops.tracing.trace_file import read_traces
from runshape.runs.machine_toml import read_machine
from runshape.suite.suite_toml import read_suite

machine, suite = read_machine, read_suite
_loops = cache(lambda: runshape.find_loops("tiny.c"))


def traced(trace, accelerator, model):
    models = read_accelerator(accelerator), load_model(model)
    save_loops(with_models(_loops(), read_traces([trace]), *models, no_progress), "out.json")


def labels(path):
    read_labels(path, Design())


def build(path):
    gather_inputs([], path, [])


def remarks(path):
    read_remarks(Path(path).read_bytes())


def perf_data(path):
    """Whatever our own reader declines would go to perf."""
    with mock.patch("shutil.which", return_value=None):
        runshape.infer(path)


def llvm_ir(path):
    with mock.patch("runshape.loops.api.find_clang", return_value=None):
        found = runshape.find_loops(path)
    if found.failures:
        assert "Please report it" not in found.failures[0].message, found.failures[0].message
        raise runshape.RunshapeError(found.failures[0].message)
