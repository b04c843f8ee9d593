import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runshape.base.wording import (
    bytes_text,
    command_text,
    count_text,
    percent_text,
    plural,
    printable,
    shortened,
)


@pytest.mark.parametrize(
    ("count", "text"),
    [
        (0, "0"),
        (999, "999"),
        (1000, "1k"),
        (999_499, "999k"),
        (999_500, "1M"),
        (10_000_000, "10M"),
        (3_214_000_000, "3.21G"),
        (2**64, "18400P"),
    ],
)
def test_counts(count, text):
    assert count_text(count) == text


def test_sizes():
    assert [bytes_text(n) for n in (0, 950, 1_500_000)] == ["0 B", "950 B", "1.5 MB"]


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (1e-9, "<0.001%"),
        (0.00042, "0.042%"),
        (0.005, "0.50%"),
        (0.00999, "1.0%"),
        (0.375, "37.5%"),
        (0.99999, ">99.9%"),
        (sum([0.1] * 10), "100%"),
        (2.5, "250.0%"),
    ],
)
def test_percentages_never_round_to_all_or_nothing(share, text):
    assert percent_text(share) == text


def test_plurals():
    assert plural(1, "phase") == "1 phase"
    assert plural(0, "phase") == "0 phases"
    assert plural(1200, "process") == "1,200 processes"
    assert plural(2, "entry", "entries") == "2 entries"


def test_printable_shows_what_a_terminal_would_obey():
    assert printable("naïve <b> 日本") == "naïve <b> 日本"
    assert printable("\x1b[2J\n\udcff\ud800\u202e\x9b") == r"\x1b[2J\n\xff\ud800\u202e\u009b"


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_printable(text):
    assert printable(text).isprintable()


def test_shortened():
    assert shortened("abcde", 5) == "abcde"
    assert shortened("abcdef", 5) == "abcd…"


def test_bash_reads_a_command_back():
    arguments = ["", "a b", "it's", "$HOME `id` *", "tab\t1'\\n\n", "\x1bf", "caf\udce9", "é"]
    text = command_text(["printf", r"%s\0", *arguments])
    assert text.isprintable()
    printed = subprocess.run(["bash", "-c", text], capture_output=True, check=True).stdout
    assert printed.split(b"\0")[:-1] == [os.fsencode(argument) for argument in arguments]
