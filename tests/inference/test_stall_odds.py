"""The fitted table of the timer model, and the command that refits it."""

import subprocess
import sys
from importlib import resources

import numpy as np
from recordings import record
from support import TESTS

from runshape.inference.methods import stalls


def test_a_refit_prints_a_table_like_the_stored_one(interpreter, tmp_path):
    pair = f"{interpreter.parent / 'samples'}:{record(tmp_path, interpreter, '200').folder}"
    command = [sys.executable, TESTS.parent / "benchmarks/fit_stalls.py", "--gigahertz=0.1", pair]
    printed = subprocess.check_output(command, text=True).splitlines()
    stored = resources.files("runshape.inference.methods").joinpath("stall_odds.csv").read_text().splitlines()
    assert printed[:3] == stored[:3]
    assert [line.split(",")[:2] for line in printed] == [line.split(",")[:2] for line in stored]
    refitted = np.loadtxt(printed, delimiter=",", usecols=range(2, 10))
    assert refitted.shape == stalls.log_odds().shape
    assert np.isfinite(refitted).all() and refitted.any()
