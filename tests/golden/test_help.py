"""Each verb's --help, without click's layout."""

import pytest

_VERBS = [
    "c++",
    "cc",
    "complexity",
    "cut",
    "doctor",
    "estimate",
    "export",
    "infer",
    "info",
    "loops",
    "parallelize",
    "pgo",
    "phases",
    "record",
    "report",
    "run",
    "sample",
    "score",
    "simpoint",
    "simulate",
    "structures",
    "suite",
    "train",
]
_MASKS = ((r"(?<=\w-)\n {5,}", ""), (r"\n {5,}", " "), (r"(?<=\S) {2,}", "  "))
"""An option's text takes one line, wherever click folds it."""


@pytest.mark.parametrize("verb", _VERBS, ids=[verb.replace("+", "x") for verb in _VERBS])
def test_help(verb, transcript, golden):
    transcript.run(f"{verb} --help")
    golden(transcript.text(), _MASKS)
