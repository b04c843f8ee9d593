"""The essence of each file that once gave a traceback, a hang or a huge allocation."""

import gzip
import re
import shutil

import pytest
from mutations import join_chunks, split_chunks

from runshape.loops.clang.remarks import read_remarks
from runshape.loops.clang.response_files import with_response_files
from runshape.runs.samples.address_spaces import AddressSpaces, Forked, Mapped

SERIES = "complexity series.csv"
ACCELERATOR = "loops tiny.c --accelerator accelerator.toml"
# The command, the file, what is replaced in it (None for all) and by what, and words of the error.
FINDINGS = {
    "dotted keys in inline tables": (
        *(ACCELERATOR, "accelerator.toml", None),
        *(b"unroll = " + b"{a.a.a.a.a.a.a.a.a.a=" * 200 + b"1" + b"}" * 200, "limit of 16 levels"),
    ),
    "a number too long to print": (ACCELERATOR, "accelerator.toml", b"4", b"0x" + b"f" * 5000, "64 bits"),
    "a time too large for a float": ("complexity stat.json", "stat.json", b"1.0001", b"9" * 400, "line 1"),
    "a line of millions of cells": (
        SERIES,
        "series.csv",
        None,
        gzip.compress(b"11," * 5_000_000, 1),
        "limit",
    ),
    "short rows under a wide header": (
        *(SERIES, "series.csv", None),
        *(b"".join(b"c%d," % i for i in range(9000)) + b"\n1,1" * 30_000, "limit of 10,000,000 cells"),
    ),
    "half a character in a path": (
        *("export phases.json --format gem5 -o out", "phases.json"),
        *(b'"source": "', rb'"source": "\ud800', "source is not text"),
    ),
    "a null in a program's name": (
        *("infer samples -o out", "samples"),
        *(b'/program"', rb'/pro\u0000gram"', "Give a copy of it with --binary"),
    ),
    "a machine with endless cycles": (
        *("report recording -o out", "recording/run"),
        *(b'"base_cpi": ', b'"base_cpi": 1e299, "was": ', "is damaged"),
    ),
}


@pytest.mark.parametrize(("command", "name", "old", "new", "words"), FINDINGS.values(), ids=FINDINGS)
def test_it_is_refused(command, name, old, new, words, good, tmp_path, capped):
    folder, data = shutil.copytree(good, tmp_path / "files"), (good / name).read_bytes()
    if data.startswith((b"\x89RUN", b"RSLOOPS")):
        data = join_chunks(data, [(tag, payload.replace(old, new, 1)) for tag, payload in split_chunks(data)])
    else:
        data = data.replace(old, new, 1) if old else new
    (folder / name).write_bytes(data)
    outcome = capped.run(folder, command.split())
    assert (outcome.status, outcome.has_crashed) == (1, False), outcome.stderr
    assert words in outcome.stderr


def test_ir_on_which_llvm_aborts_gets_a_short_error(good, tmp_path, capped):
    text = (good / "tiny.ll").read_text()
    (tmp_path / "twice.ll").write_text(text + re.search(r"!llvm\.module\.flags.*\n", text)[0])
    outcome = capped.run(tmp_path, ["loops", "twice.ll"])
    assert outcome.status == 1
    assert "twice.ll" in outcome.stderr and len(outcome.stderr.splitlines()) <= 2, outcome.stderr


def test_a_flag_too_long_for_a_path_stays(tmp_path):
    assert with_response_files(["@" + "x" * 300], tmp_path) == ["@" + "x" * 300]


def test_a_remark_at_an_impossible_line_is_left_out():
    remark = "--- !Missed\nDebugLoc: {{ File: a.c, Line: {}, Column: 5 }}\n"
    records = remark.format("9" * 5000) + remark.format(7)
    assert [each.line for each in read_remarks(records.encode())] == [7]


def test_processes_that_fork_one_another_do_not_multiply_their_mappings():
    forks = [Forked(time, 1 + time % 2, 2 - time % 2) for time in range(1, 25)]
    spaces = AddressSpaces([Mapped(0, 1, 4096, 4096, 0, "/program", ""), *forks])
    assert len(spaces._spaces[1][-1].history) == 1
