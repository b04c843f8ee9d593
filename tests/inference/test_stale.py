"""A profile of one build is carried over to the next."""

import random
import re

import pytest
from pgo_support import INTERPRETER, PROFILING, calls_of, compiled
from recordings import record
from support import TESTS, build, cli, refusal

import runshape
from runshape.inference.stale.matching import matched_blocks
from runshape.inference.stale.shapes import Shapes, lasting_name

SKEWED = TESTS / "programs/skewed.c"


def test_added_code_and_a_renamed_function_get_their_counts(tmp_path):
    old = compiled(tmp_path / "old", "clang", *PROFILING, SKEWED)
    new = compiled(tmp_path / "new", "clang", *PROFILING, "-DLATER", SKEWED)
    record(tmp_path, old, "8000")
    record(tmp_path, new, "8000", name="truth")
    profile = runshape.infer(tmp_path / "recording", tmp_path / "a.prof", onto=new, truth=tmp_path / "truth")
    calls = calls_of(profile)
    assert (calls["next_turn"], calls["note"], calls["rarely"], profile.binary) == (8000, 500, 160, str(new))
    # All that is off is the new branch, which is taken to be even.
    assert next(each.block_overlap for each in profile.accuracy if each.method == "profi") > 0.9
    assert profile.matching.functions == 1 and profile.matching.unchanged_blocks < 1
    assert re.search(r"(?m)^ \S+ 8000 .*often:7840", (tmp_path / "a.prof").read_text())
    said = cli("infer", tmp_path / "recording", "--onto", new, "-o", tmp_path / "a.json").stderr
    assert "100% is in functions that were matched" in said


def test_the_same_build_keeps_every_count(interpreter, tmp_path):
    record(tmp_path, interpreter, "14")
    fresh, carried = (runshape.infer(tmp_path / "recording", onto=each) for each in (None, interpreter))
    assert carried.matching.unchanged_blocks == 1
    assert [[b.count for b in f.blocks] for f in carried.functions] == [
        [b.count for b in f.blocks] for f in fresh.functions
    ]


def test_another_program_is_warned_of_and_a_stripped_one_refused(interpreter, tmp_path):
    record(tmp_path, interpreter, "14")
    other = runshape.infer(tmp_path / "recording", onto=build(tmp_path, SKEWED))
    assert other.matching.blocks < 0.5 and "matches nothing" in other.warnings[-1]
    stripped = build(tmp_path, INTERPRETER, "-s")
    assert "stripped" in refusal("infer", tmp_path / "recording", "--onto", stripped, "--json")


def shapes(keys, edges):
    successors = [[to for start, to in edges if start == block] for block in range(len(keys))]
    predecessors = [[start for start, to in edges if to == block] for block in range(len(keys))]
    return Shapes(keys, keys, [None] * len(keys), keys, successors, predecessors)


@pytest.mark.parametrize("seed", range(20))
def test_blocks_are_found_in_any_layout_though_one_has_changed(seed):
    rng, size = random.Random(seed), 30
    edges = {(rng.randrange(block), block) for block in range(1, size)}
    keys = rng.sample(range(1000), size)
    place = [0, *rng.sample(range(1, size), size - 1)]
    moved = [keys[place.index(block)] for block in range(size)]
    moved[rng.randrange(1, size)] = -1
    found = matched_blocks(shapes(keys, edges), shapes(moved, [(place[a], place[b]) for a, b in edges]))
    assert found == dict(enumerate(place))


def test_names_lose_what_differs_from_build_to_build():
    names = ["f.llvm.123", "f.part.0", "f.isra.1.constprop.2", "_ZN3app4work17h0123456789abcdefE"]
    assert list(map(lasting_name, names)) == ["f", "f.part", "f", "_ZN3app4workE"]
