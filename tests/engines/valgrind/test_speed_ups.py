"""What only makes the Valgrind engine faster changes nothing that it records."""

import os

import numpy as np
from recordings import all_rows, block_counts, edges, record, source_of, totals
from support import TESTS, build

from runshape.runs.recording.counts import StreamCounts


def test_the_speed_ups_change_no_count(tmp_path, monkeypatch):
    """Without them the recorder also takes the path that it takes on arm64."""
    command = ["perl", "-e", "$a{$_ % 1000} += length for 1 .. 60000; print sort keys %a"]
    found = []
    for name, options in (("a", ""), ("b", "--compact=no --shortcuts=no")):
        monkeypatch.setenv("RUNSHAPE_VALGRIND_OPTIONS", options)
        environment = {"PATH": os.defpath, "PERL_HASH_SEED": "0"}
        recording = record(
            tmp_path, *command, name=name, interval=1_000_000, env=environment, engine="valgrind"
        )
        counts = totals(recording)
        lengths = [part.instructions for part in recording.stream().thread.intervals]
        found.append((lengths, block_counts(counts), sorted(edge[1:] for edge in edges(counts))))
        found.append(len(StreamCounts(recording.stream()).exits))
    assert found[0] == found[2]
    assert found[1] > found[3], "no shortcut was taken"


def test_no_processor_changes_the_memory_detail(tmp_path, monkeypatch):
    program = build(tmp_path, TESTS / "programs/branches.c", "-O2", "-static")
    settings = {"interval": 5000, "env": {}, "detail": "memory", "engine": "valgrind"}
    fast = source_of(record(tmp_path, program, name="a", **settings))
    monkeypatch.setenv("RUNSHAPE_VALGRIND_OPTIONS", "--wide=no --compact=no --shortcuts=no")
    plain = source_of(record(tmp_path, program, name="b", **settings))
    for structure in ("local-stride-pc", "global-stride-pc", "working-set", "reuse"):
        assert np.array_equal(all_rows(fast, structure), all_rows(plain, structure))
    assert np.array_equal(fast.timing().rates["cpi"], plain.timing().rates["cpi"])
