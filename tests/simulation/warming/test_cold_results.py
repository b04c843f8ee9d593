"""The warning of cold caches, on what ChampSim printed for traces of perl."""

import json
import shutil

import pytest
from support import TESTS

import runshape
from runshape.base.errors import RunshapeError
from runshape.simulation.champsim.output import parse_output

DATA = TESTS / "data/champsim"
PHASES = DATA / "regions/regions.phases.json"
WHOLE_RUN_CYCLES = 22_748_805


def outputs(name):
    return sorted((DATA / name).iterdir())


@pytest.mark.parametrize("points", [PHASES, DATA / "regions"])
@pytest.mark.parametrize("cache_bytes", [None, 2 << 20])
@pytest.mark.parametrize("name", ["short", "short-prefetching"])
def test_a_short_warm_up_looks_cold(points, cache_bytes, name):
    (warning,) = runshape.estimate(points, outputs(name), cache_bytes=cache_bytes).warnings
    assert "look cold" in warning
    assert ("assumed" in warning) == (cache_bytes is None)


@pytest.mark.parametrize("cache_bytes", [None, 2 << 20, 32 << 20])
@pytest.mark.parametrize("name", ["replayed", "replayed-prefetching"])
def test_a_replay_does_not(cache_bytes, name):
    assert runshape.estimate(PHASES, outputs(name), cache_bytes=cache_bytes).warnings == ()


def test_the_cold_design_is_named_and_the_warm_one_is_near_the_whole_run():
    found = runshape.estimate(PHASES, outputs("replayed"), versus=outputs("short"))
    assert [each.split(" look cold")[0] for each in found.warnings] == ["The results after --versus"]
    assert found.metrics["cycles"].estimate == pytest.approx(WHOLE_RUN_CYCLES, rel=0.02)


def test_results_of_other_traces_are_refused(tmp_path):
    with pytest.raises(RunshapeError, match=r"warmed up for 112,3.. instructions, but .* after 100,281"):
        runshape.estimate(DATA / "regions", outputs("replayed"))
    listing = shutil.copy(DATA / "regions/regions.json", tmp_path)
    (tmp_path / "regions.json").write_text((tmp_path / "regions.json").read_text().replace(": 49,", ": 50,"))
    with pytest.raises(RunshapeError, match="ran the trace of interval 49, not"):
        runshape.estimate(listing, outputs("short"))
    shutil.copy(PHASES, tmp_path)
    with pytest.raises(RunshapeError, match="has other points than the regions"):
        runshape.estimate(tmp_path, outputs("short"))


@pytest.mark.parametrize(("useful", "needed"), [(0, 30), (25, 35), (500, 130)])
def test_only_prefetches_that_must_have_come_from_memory_count(useful, needed):
    def counts(hits, misses):
        return {"hit": [hits], "miss": [misses]}

    caches = {
        "cpu0_L2C": {"useful prefetch": useful, "PREFETCH": counts(7, 120)},
        "LLC": {
            "LOAD": counts(5, 10),
            "RFO": counts(5, 20),
            "PREFETCH": counts(20, 100),
            "WRITE": counts(0, 9),
        },
    }
    core = {"instructions": 1000, "cycles": 900, "mispredict": {}}
    result = parse_output(json.dumps([{"roi": {"cores": [core], **caches}}]), "out.json")
    assert result.last_level.misses == needed / 1000
