"""Stages and names, against programs whose stages are known."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from known_stages import Staged, stage_labels
from recordings import record
from sklearn.metrics import adjusted_rand_score
from support import build, cli

import runshape

DEMO = Path(__file__).parents[2] / "examples" / "pipeline.c"


@pytest.fixture(scope="module")
def called(tmp_path_factory):
    return Staged(tmp_path_factory.mktemp("called"))


@pytest.fixture(scope="module")
def inlined(tmp_path_factory):
    return Staged(tmp_path_factory.mktemp("inlined"), "-DINLINED")


@pytest.mark.parametrize("program", ["called", "inlined"])
@pytest.mark.parametrize("detail", ["code", "memory"])
@pytest.mark.parametrize("letters", ["abAcabAc", "fbcafbcA", "aAbf", "cdefcdef"])
def test_stages_are_those_that_the_program_was_built_of(request, program, detail, letters):
    staged = request.getfixturevalue(program)
    phases = runshape.find_phases(staged.recorded(letters, detail=detail).folder)
    assert adjusted_rand_score(staged.truth(letters, phases.intervals), stage_labels(phases)) >= 0.9
    assert len(phases.stages) == len(set(letters.lower()))
    assert len(set(phases.names)) == len(phases.phases)


def test_a_shared_helper_belongs_to_the_stage_of_its_caller(called):
    phases = runshape.find_phases(called.recorded("debdeb").folder, points=12)
    assert adjusted_rand_score(called.truth("debdeb", phases.intervals), stage_labels(phases)) >= 0.9
    encoding, verifying, _ = (stage.name for stage in phases.stages)
    assert "encode" in encoding and "verify" in verifying


def test_loops_of_one_function_are_named_by_their_lines(inlined):
    phases = runshape.find_phases(inlined.recorded("bf").folder)
    smoothing, counting = (stage.name for stage in phases.stages)
    assert smoothing.startswith("main, line ") and smoothing.endswith(" in smooth")
    assert counting.endswith(" in collatz")


def test_one_loop_on_more_data_is_named_by_its_cpi(called):
    phases = runshape.find_phases(called.recorded("aA", detail="memory").folder, points=2)
    (stage,) = phases.stages
    fast, slow = (float(name.removeprefix("walk, modelled CPI ")) for name in phases.names)
    assert stage.name == "walk" and slow > 2 * fast


def test_the_demo_has_its_four_stages(tmp_path):
    recording = record(tmp_path, build(tmp_path, DEMO.read_text()), detail="memory")
    phases = runshape.find_phases(recording.folder)
    assert len(phases.phases) > 8
    assert [each.name for each in phases.stages] == [
        "merge_sort",
        "probe_table",
        "multiply",
        "chase_pointers",
    ]
    assert sum(each.share for each in phases.stages) == pytest.approx(1)


def test_vectors_without_names_have_stages_too(called, tmp_path):
    runshape.export(called.recorded("abfabf").folder, tmp_path / "named.bb", format="bbv")
    (tmp_path / "named.bb").rename(tmp_path / "alone.txt")
    phases = runshape.find_phases(tmp_path / "alone.txt", points=9)
    assert [stage.name for stage in phases.stages] == ["Stage 0", "Stage 1", "Stage 2"]
    assert adjusted_rand_score(called.truth("abfabf", phases.intervals), stage_labels(phases)) >= 0.9
    assert phases.names == tuple(f"Phase {each}" for each in range(9))


def test_stages_are_saved_and_checked(called, tmp_path):
    printed = cli(
        "phases", called.recorded("abab").folder, "--points", "6", "--json", "-o", tmp_path / "p.json"
    )
    document, phases = json.loads(printed.stdout), runshape.load_phases(tmp_path / "p.json")
    assert document["names"] == list(phases.names) and len(set(phases.names)) == 6
    assert [each["name"] for each in document["stages"]] == ["walk", "smooth"]
    assert sorted(phase for each in phases.stages for phase in each.phases) == list(range(6))
    runshape.save_phases(replace(phases, stages=phases.stages[:1]), tmp_path / "p.json")
    with pytest.raises(runshape.RunshapeError, match="stages and phases do not match"):
        runshape.load_phases(tmp_path / "p.json")
