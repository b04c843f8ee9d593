"""`simulate --native`, against scripts that answer --measure as a checkpoint does."""

from pathlib import Path

import pytest
from simulators import INTERVALS, statuses_of, write_regions

import runshape
from runshape.simulation.cutting.result import FORMATS
from runshape.simulation.running.saved import load_results

# Each run's time is its place in the order of all runs. One that overlaps another fails.
CHECKPOINT = """#!/bin/sh
[ "$1" = --measure ] && mkdir "$TURNS.busy" || exit 9
echo {interval} >> "$TURNS"
echo '{{"nanoseconds": '$(wc -l < "$TURNS")', "cycles": 30, "instructions": 20}}'
rmdir "$TURNS.busy"
"""


@pytest.fixture(autouse=True)
def checkpoints(here, monkeypatch):
    monkeypatch.setitem(FORMATS, "elf", "checkpoint")
    monkeypatch.setenv("TURNS", str(here / "turns"))


def times_of(simulation):
    return [[run.figures["nanoseconds"] for run in each.runs] for each in simulation.results]


def test_repeats_take_turns_and_all_are_kept(here):
    write_regions(here / "elf", [CHECKPOINT.format(interval=each).encode() for each in INTERVALS], "elf")
    assert times_of(runshape.simulate("elf", "base", native=True, repeats=2)) == [[1, 3], [2, 4]]
    assert times_of(runshape.simulate("elf", "base", native=True, repeats=3)) == [[1, 3, 5], [2, 4, 6]]
    fewer = runshape.simulate("elf", "base", native=True, repeats=1)
    assert (times_of(load_results("base")), statuses_of(fewer)) == ([[1, 3, 5], [2, 4, 6]], ["cached"] * 2)
    assert Path("turns").read_text().split() == ["3", "8"] * 3
    row = fewer.summary().table("results").rows[1]
    assert [cell.text for cell in row.values()] == ["8", "cached", "3", "4 ns", "100%", "1.500"]
    assert "Hardware counters: cycles and instructions." in fewer.summary().parts[-1]


def test_a_wrong_end_or_no_time_is_a_failure(here):
    write_regions(
        here / "elf", [b"""#!/bin/sh\necho '{"nanoseconds": 5}'; exit 1""", b"#!/bin/sh\necho {}"], "elf"
    )
    result = runshape.simulate("elf", "base", native=True, repeats=1)
    wrong, silent = result.results
    assert ("not in the recorded state" in wrong.error, "printed no time" in silent.error) == (True, True)
    assert result.summary().parts[0] == "base has results for 0 of 2 regions."
    with pytest.raises(runshape.RunshapeError, match=r"are of the format elf\. .* use --native or --command"):
        runshape.simulate("elf", "other", champsim="true")
