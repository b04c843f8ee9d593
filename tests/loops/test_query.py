import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runshape
from runshape.loops.query import FIELDS, PRESETS, parse_query
from runshape.loops.result.accelerator import CLASSES

SOURCE = """#include <stdlib.h>
double a[99], b[99], c[99]; int k[99]; void *kept[99];
void copy(void) { for (int i = 0; i < 9; i++) a[i] = b[i]; }
void copy_back(void) { for (int i = 0; i < 90; i++) b[i] = a[i]; }
void scan(int n) { for (int i = 1; i < n; i++) a[i] = a[i - 1] * a[i + 1] + b[i] * b[i]; }
void shift(int n) { for (int i = 1; i < n; i++) a[i] = a[i + 1] + b[i] + c[i]; }
void grow(int n) { for (int i = 0; i < n; i++) kept[i] = malloc(8); }
void find(int n) { for (int i = 0; i < n; i++) if (k[i]) break; }
void nest(int n) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) k[j] = i; }
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("query")
    (folder / "a.c").write_text(SOURCE)
    runshape.save_loops(runshape.find_loops(folder / "a.c"), folder / "loops.json")
    return folder / "loops.json"


def chosen(saved, query=(), **settings):
    return [loop.function for loop in runshape.find_loops(saved, query=query, **settings).loops]


def test_the_papers_own_query(saved, tmp_path):
    query = {
        "be-true": ["innermost"],
        "where": [{"loop-exit": 1}, {"mem-alloc": 0}],
        "order-by": [{"loop-data-tile": True}, {"memory-deps": False}],
        "limit": 4,
    }
    assert chosen(saved, query) == ["shift", "scan", "copy_back", "copy"]
    (tmp_path / "query.json").write_text(json.dumps(query, indent=1), encoding="utf-16", newline="\r\n")
    assert chosen(saved, tmp_path / "query.json") == chosen(saved, query)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"trip-count": {">": 8, "<": 90}}, {"copy"}),
        ({"Trip_Count": ">= 9"}, {"copy", "copy_back"}),
        ({"trip-count": {"!=": 9}}, {"copy_back"}),
        ({"function": "copy*", "file": "a.c", "innermost": True}, {"copy", "copy_back"}),
        ({"function": ["scan", "grow"], "trip-count": None}, {"scan", "grow"}),
        ({"verdict": "no", "simd-safe": "true"}, {"shift"}),
    ],
)
def test_comparisons(saved, where, expected):
    assert set(chosen(saved, {"where": [where]})) == expected


def test_presets_ranking_and_groups(saved):
    threads, gpu, simd, fixed = (
        set(chosen(saved, preset=name)) for name in ("threads", "gpu", "simd", "fixed-function")
    )
    assert threads == {"copy", "copy_back", "grow", "nest"} and gpu == threads - {"grow"}
    assert simd == threads | {"shift"} and fixed == gpu | {"scan", "shift"}
    assert len(PRESETS) == 4
    loops = runshape.load_loops(saved).loops
    ranks = [
        (-CLASSES.index(each.prediction.predicted_class), each.parallel.verdict == "no") for each in loops
    ]
    assert ranks == sorted(ranks) and len(set(ranks)) > 2
    assert chosen(saved).index("copy_back") < chosen(saved).index("copy")
    assert chosen(saved, {"order-by": [{"trip-count": False}], "limit": 2}) == ["copy", "copy_back"]
    groups = {loop.function: loop.group for loop in loops}
    assert groups["copy"] == groups["copy_back"] not in (groups["scan"], groups["find"])


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"be-true": ["inermost"]}, "Did you mean innermost"),
        ({"order-by": [{"memory-dep": True}]}, "Did you mean memory-deps"),
        ({"wher": []}, "Did you mean where"),
        ({"where": [{"verdict": "proved"}]}, "Did you mean proven"),
        ({"where": [{"depth": "deep"}]}, "depth is a number"),
        ({"where": [{"function": {"<": "a"}}]}, "two numbers"),
        ({"limit": -1}, "whole number"),
    ],
)
def test_a_wrong_query_is_refused_before_anything_is_compiled(query, words):
    with pytest.raises(runshape.RunshapeError, match=words):
        runshape.find_loops("missing.c", query=query)


WORDS = st.sampled_from([*FIELDS, "where", "order-by", "be-true", "limit", "<", "=", "!=", "> 1", "no", "["])
DOCUMENTS = st.recursive(
    WORDS | st.integers() | st.booleans() | st.none() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=5,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(["where", "order-by", "be-false", "limit"]), DOCUMENTS)
def test_any_query_selects_or_is_refused(saved, key, value):
    loops = runshape.load_loops(saved).loops
    try:
        query = parse_query({key: value})
    except runshape.RunshapeError:
        return
    assert {loop.id for loop in query.select(loops)} <= {loop.id for loop in loops}
