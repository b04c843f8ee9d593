"""`simulate --champsim`, and the folder of results."""

import json
import shutil
from pathlib import Path

import pytest
from simulators import (
    cycles_of,
    statuses_of,
    trace_bytes,
    true_cycles,
    write_champsim,
    write_regions,
    write_script,
)
from support import TESTS, cli

import runshape
from runshape import RunshapeError
from runshape.simulation.cutting.saved import load_regions
from runshape.simulation.running.saved import load_results, results_of


def simulate(champsim="bin/champsim", **settings):
    said = []
    result = runshape.simulate("regions", "base", champsim=champsim, notify=said.append, **settings)
    return result, "\n".join(said)


def test_only_the_same_design_and_region_get_an_old_result(here):
    write_champsim(here / "bin/champsim")
    first, _ = simulate()
    assert cycles_of(first) == true_cycles("regions") != true_cycles("regions", sets=2)
    assert load_results("base") == first
    shutil.copy("bin/champsim", "renamed")
    assert statuses_of(simulate("renamed")[0]) == ["cached", "cached"]

    write_champsim(here / "bin/champsim", sets=2)
    second, said = simulate()
    assert cycles_of(second) == true_cycles("regions", sets=2)
    assert "Moved 2 earlier runs to base/earlier/1, because bin/champsim changed." in said
    assert cycles_of(load_results("base/earlier/1")) == cycles_of(first)

    again, said = simulate("renamed")
    assert (statuses_of(again), cycles_of(again)) == (["cached", "cached"], cycles_of(first))
    assert "back from base/earlier/1" in said

    write_regions(here / "regions", [trace_bytes(3), trace_bytes(99)])
    with pytest.raises(RunshapeError, match=r"results of other regions .* interval 8 differs"):
        results_of(load_regions("regions"), again)
    recut, _ = simulate("renamed")
    assert (statuses_of(recut), cycles_of(recut)) == (["cached", "ok"], true_cycles("regions"))
    assert results_of(load_regions("regions"), load_results("base")) == recut.results

    Path("base/interval-8/stdout.log").write_text("cut")
    Path("base/results.json").write_text("{")
    mended, said = simulate("renamed")
    assert (statuses_of(mended), "output is damaged" in said) == (["cached", "ok"], True)
    assert statuses_of(simulate("renamed", force=True)[0]) == ["ok", "ok"]


def test_old_flags_and_the_design_behind_a_wrapper(here):
    write_champsim(here / "bin/old", joint="_")
    write_script(here / "wrapper", '#!/bin/sh\nexec bin/old "$@"\n')
    assert cycles_of(simulate("bin/old")[0]) == cycles_of(simulate("wrapper")[0]) == true_cycles("regions")
    write_champsim(here / "bin/old", sets=2, joint="_")
    assert cycles_of(simulate("wrapper")[0]) == true_cycles("regions", sets=2)


def test_a_run_that_is_not_the_whole_region_fails_by_name(here, monkeypatch):
    write_champsim(here / "bin/champsim")
    for fault, cause in {
        "short": "ran 402 instructions for a region of 403",
        "cold": "ran 15 instructions for a warm-up of 30",
        "again": "reached the trace's end",
        "silent": "no final statistics",
    }.items():
        monkeypatch.setenv("FAULT", fault)
        result, _ = simulate()
        (failed,) = result.failed
        assert (failed.interval, cause in failed.error) == (3, True), failed.error
    with pytest.raises(RunshapeError, match="Interval 3 failed in base"):
        results_of(load_regions("regions"), result)

    monkeypatch.setenv("FAULT", "crash")
    said = cli("simulate", "regions", "--champsim", "bin/champsim", "-o", "base", status=1).stderr
    assert "Interval 3 failed. ChampSim ended with status 1: Deadlock at cycle 7" in said
    assert "Deadlock" in Path("base/interval-3.failed/stderr.log").read_text()
    monkeypatch.delenv("FAULT")
    assert statuses_of(simulate()[0]) == ["ok", "cached"]


def test_traces_with_odd_names_and_spoilt_ones(here):
    write_champsim(here / "bin/champsim")
    expected = true_cycles("regions")
    listing = json.loads(Path("regions/regions.json").read_text())
    Path("regions", listing["regions"][0]["file"]).rename("regions/ab")
    listing["regions"][0]["file"] = "ab"
    listing["regions"][1]["length"] = 9000
    Path("regions/regions.json").write_text(json.dumps(listing))
    odd, short = simulate()[0].results
    assert odd.runs[0].figures["cycles"] == expected[0]
    assert "holds 600 of its 9,080 instructions" in short.error

    Path("regions/ab").write_bytes(trace_bytes(3)[:-40] + bytes(40))
    Path("regions", short.file).unlink()
    damaged, missing = simulate()[0].results
    assert ("ab is damaged" in damaged.error, "is missing" in missing.error) == (True, True)


def test_refusals_write_nothing(here):
    write_champsim(here / "champsim")
    write_script(here / "theirs/results.json", '{"mine": 1}')
    write_script(here / "newer/results.json", '{"schema": 2, "simulator": {}, "results": []}')
    (here / "newer/.simulate").mkdir()
    before = sorted(here.rglob("*"))
    for output, settings, message in [
        ("base", {}, "Give one of"),
        ("base", {"champsim": "champsim", "native": True}, "Give one of"),
        ("base", {"champsim": "bin/none"}, "was not found"),
        ("base", {"champsim": "champsim", "repeats": 2}, "Only native runs"),
        ("base", {"champsim": "champsim", "depends": "none"}, "does not exist"),
        ("base", {"native": True}, "format elf, and those in regions are of the format champsim"),
        ("base", {"command": "echo {lenght}"}, "no placeholder {lenght}"),
        ("base", {"command": "echo 'a"}, "no closing quotation"),
        ("base", {"command": " "}, "is empty"),
        ("regions", {"champsim": "champsim"}, "other files than results"),
        ("theirs", {"champsim": "champsim"}, "other files than results"),
        ("newer", {"champsim": "champsim"}, "Upgrade Runshape"),
        ("champsim", {"champsim": "champsim"}, "not a folder"),
        ("champsim/below", {"champsim": "champsim"}, "Cannot write"),
    ]:
        with pytest.raises(RunshapeError, match=message):
            runshape.simulate("regions", output, **settings)
    assert sorted(here.rglob("*")) == before


def test_results_schema_1(tmp_path):
    """They open, pair with their regions, and are resumed."""
    stored = shutil.copytree(TESTS / "data/results-v1", tmp_path / "results")
    simulation = load_results(stored)
    (result,) = results_of(load_regions(TESTS / "data/regions-v1"), simulation)
    assert (simulation.simulator.kind, result.warmup, result.length) == ("command", 100, 500)
    assert result.runs[0].files == ("out/counts.json",)
    assert json.loads((stored / result.runs[0].folder / "out/counts.json").read_text())["cycles"] == 700
    shutil.copy(TESTS / "data/results-v1-simulator", tmp_path / "simulator")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        again = runshape.simulate(TESTS / "data/regions-v1", stored, command=simulation.simulator.command)
    assert (statuses_of(again), again.results[0].runs) == (["cached"], result.runs)


@pytest.mark.parametrize(
    ("old", "new"), [('"interval-0"', '"../x"'), ('"out/', '"/'), ('"ok"', '"fine"'), ('"command",', '"x",')]
)
def test_a_spoilt_listing_is_refused(tmp_path, old, new):
    (tmp_path / "results.json").write_text(
        (TESTS / "data/results-v1/results.json").read_text().replace(old, new)
    )
    with pytest.raises(RunshapeError, match="does not hold results"):
        load_results(tmp_path)
