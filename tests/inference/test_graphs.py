"""The algorithm, on graphs given as JSON: against LLVM's `opt`, a linear program, and known answers."""

import json
import random
import subprocess
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pgo_support import llvm_tool
from random_graphs import (
    REGULAR_SHAPES,
    SHAPES,
    WEIGHTS,
    opt_command,
    opt_counts,
    random_graph,
    regular_graph,
)
from scipy import sparse
from scipy.optimize import linprog
from support import TESTS, cli, cli_json, refusal

import runshape
from runshape.inference.graphs_json import graphs_from
from runshape.inference.methods.flow_methods import optimal_counts
from runshape.inference.methods.network import Network

GRAPHS = TESTS / "data/graphs.json"


def graph(weights, *edges):
    """An edge is a source, a target and perhaps more fields."""
    return {
        "name": "f",
        "blocks": [{"id": block, "weight": weight} for block, weight in enumerate(weights)],
        "edges": [{"from": source, "to": target, **dict(*more)} for source, target, *more in edges],
    }


def counts_of(function, **settings):
    (inferred,) = runshape.infer({"functions": [function]}, **settings).functions
    return [block.count for block in inferred.blocks], [edge.count for edge in inferred.edges]


def assert_is_a_connected_flow(function):
    entering, leaving = Counter(), Counter()
    for edge in function.edges:
        assert edge.count >= 0
        entering[edge.target] += edge.count
        leaving[edge.source] += edge.count
    entry = function.blocks[0]
    for block in function.blocks:
        assert entering[block.id] <= block.count if block is entry else entering[block.id] == block.count
        assert leaving[block.id] <= block.count if block.exit else leaving[block.id] == block.count
    reached = [entry.id] * (entry.count > 0)
    for block in reached:
        reached += {e.target for e in function.edges if e.source == block and e.count} - set(reached)
    assert set(reached) == {block.id for block in function.blocks if block.count}


def prices(function):
    """Each block's wanted count, and the default costs of more and of less."""
    for place, block in enumerate(function["blocks"]):
        if (weight := block["weight"]) is None:
            yield 0, 0, 0
        else:
            yield (max(weight, 1), 40, 10) if place == 0 else (weight, 10 if weight else 11, 20)


def cost(function, counts):
    pairs = zip(prices(function), counts, strict=True)
    return sum(max(more * (count - w), less * (w - count)) for (w, more, less), count in pairs)


def unrepaired(functions):
    given = graphs_from({"functions": functions}, "graphs")
    counts = optimal_counts(Network(given.graphs), given.weights, runshape.Costs())
    return [part.tolist() for part in np.split(counts.block, given.graphs.entries[1:])]


def test_the_known_answers():
    found = {
        f["name"]: [block["count"] for block in f["blocks"]] for f in cli_json("infer", GRAPHS)["functions"]
    }
    assert found == {
        "unknown_arm": [100, 70, 30, 100],
        "both_arms_unknown": [100, 50, 50, 100],
        "island": [1, 1, 1001, 1],
        "no_exit": [1, 500, 300],
        "hot_no_return": [100, 90, 10],
        "over_32_bits": [10**10, 9 * 10**9, 10**9, 10**10],
    }


@pytest.fixture(scope="module")
def random_functions():
    functions = [random_graph(5 + seed % 70, seed, SHAPES[seed % 3]) for seed in range(450)]
    for function in functions[::2]:  # Blocks without samples are what makes islands.
        rng = random.Random(function["name"])
        for block in function["blocks"][1:]:
            block["weight"] = 0 if rng.random() < 0.4 else block["weight"]
    return functions


@pytest.mark.parametrize("method", ["profi", "likelihood", "mcf"])
def test_random_graphs_get_connected_flows(random_functions, method):
    graphs = graphs_from({"functions": random_functions}, "graphs").graphs
    assert sum(bool(graphs.graph(f).irreducible_edges) for f in range(len(graphs))) > 200
    for function in runshape.infer({"functions": random_functions}, method=method).functions:
        assert_is_a_connected_flow(function)


def test_the_cost_is_no_higher_than_llvms(random_functions, tmp_path):
    theirs = opt_counts(
        subprocess.check_output(opt_command(random_functions, tmp_path, llvm_tool("opt")), text=True)
    )
    ours = runshape.infer({"functions": random_functions}).functions
    matched = repaired = 0
    for function, llvm, optimal, final in zip(
        random_functions, theirs, unrepaired(random_functions), ours, strict=True
    ):
        assert cost(function, optimal) <= cost(function, llvm)
        matched += cost(function, optimal) == cost(function, llvm)
        # Repair adds a unit per island, on a path that passes a block at most twice.
        added = [
            b.count - before for b, before in zip(final.blocks, optimal, strict=True) if b.weight is not None
        ]
        assert 0 <= min(added) <= max(added) <= len(optimal) // 2
        repaired += any(added)
    assert matched > 200
    assert 20 < repaired < 250


def least_cost(function):
    wanted, more, less = np.array(list(prices(function))).T
    size, edges = len(wanted), [(edge["from"], edge["to"]) for edge in function["edges"]]
    edges.append((size - 1, 0))
    ones, places, unit = np.ones(len(edges)), np.arange(len(edges)), sparse.identity(size)
    sides = [sparse.coo_array((ones, (ends, places)), (size, len(edges))) for ends in np.array(edges).T]
    rows = sparse.bmat([[side, -unit, unit] for side in sides])
    return round(linprog([*[0] * len(edges), *more, *less], A_eq=rows, b_eq=[*wanted, *wanted]).fun)


def test_the_cost_is_that_of_a_linear_program(random_functions):
    functions = random_functions[:90]
    for function, counts in zip(functions, unrepaired(functions), strict=True):
        assert cost(function, counts) == least_cost(function)


@pytest.mark.parametrize("shape", REGULAR_SHAPES)
def test_so_it_is_on_graphs_that_are_solved_from_coarse_to_fine(shape):
    functions = [regular_graph(600, 1, shape, weights) for weights in WEIGHTS]
    for function, counts in zip(functions, unrepaired(functions), strict=True):
        assert cost(function, counts) == least_cost(function)


def test_a_function_gets_the_same_counts_beside_others():
    functions = [random_graph(200, seed, "tangled") for seed in range(3)]
    assert unrepaired(functions) == [unrepaired([function])[0] for function in functions]


@st.composite
def any_graphs(draw):
    weights = st.none() | st.integers(0, 20) | st.integers(0, 10**15)
    blocks = draw(st.lists(weights, min_size=1, max_size=9))
    ends = st.integers(0, len(blocks) - 1)
    more = st.fixed_dictionaries({}, optional={"weight": weights, "unlikely": st.booleans()})
    return graph(blocks, *draw(st.lists(st.tuples(ends, ends, more), max_size=18)))


@given(st.lists(any_graphs(), min_size=1, max_size=6))
def test_any_graph_has_counts(functions):
    """With parallel edges, unreachable blocks, endless loops and edges back to the entry."""
    for method in ("profi", "likelihood", "mcf"):
        for function in runshape.infer({"functions": functions}, method=method).functions:
            assert_is_a_connected_flow(function)
    for method in ("propagate", "static", "raw"):
        for function in runshape.infer({"functions": functions}, method=method).functions:
            assert all(each.count >= 0 for each in (*function.blocks, *function.edges))


DIAMOND = (0, 1), (0, 2), (1, 3), (2, 3)
CROSSED = (0, 1), (0, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 5), (4, 5)


@pytest.mark.parametrize(
    ("function", "blocks", "edges"),
    [
        pytest.param(graph([100, 30, 30, 100], *DIAMOND), [100, 50, 50, 100], None, id="equal costs"),
        pytest.param(
            graph([100, 50, 50, 50, 50, 100], *CROSSED), None, [50, 50, 25, 25, 25, 25, 50, 50], id="crossed"
        ),
        pytest.param(graph([100, None, 100], (0, 1), (0, 2), (1, 2)), [100, 50, 100], None, id="triangle"),
        pytest.param(
            graph([80, None, None, None, None, 80], (0, 1), (0, 2), (1, 3), (1, 4), (2, 4), (3, 5), (4, 5)),
            [80, 40, 40, 20, 60, 80],
            None,
            id="nested unknown",
        ),
        pytest.param(
            graph([80, 40, None, None, None, 80], (0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (3, 4), (4, 5)),
            [80, 40, 80, 40, 80, 80],
            None,
            id="shared region",
        ),
        pytest.param(graph([90, None, None], (0, 1), (0, 2)), [90, 45, 45], None, id="no sink"),
        pytest.param(graph([90, 90], (0, 1), (0, 1), (0, 1)), None, [30, 30, 30], id="parallel edges"),
        pytest.param(graph([7, None, 7], (0, 1), (1, 1), (1, 2)), [7, 7, 7], None, id="unknown loop"),
        pytest.param(
            graph([100, None, None, 100], (0, 1, {"unlikely": True}), *DIAMOND[1:]),
            [100, 0, 100, 100],
            None,
            id="unlikely",
        ),
        pytest.param(
            graph([100, None, None, 100], (0, 1, {"weight": 80}), *DIAMOND[1:]),
            [100, 80, 20, 100],
            None,
            id="edge weight",
        ),
        pytest.param(
            graph([0, 0, 0, 500, 0], (0, 1, {"unlikely": True}), (0, 2), (1, 3), (2, 3), (3, 3), (3, 4)),
            [1, 0, 1, 501, 1],
            None,
            id="repair avoids unlikely",
        ),
    ],
)
def test_small_cases(function, blocks, edges):
    found = counts_of(function)
    assert found[0] == (blocks or found[0])
    assert found[1] == (edges or found[1])


def test_costs_are_settings(tmp_path):
    chain = graph([100, 60], (0, 1))
    assert counts_of(chain, costs=runshape.Costs(block_increase=9))[0] == [100, 100]
    assert counts_of(chain, costs=runshape.Costs(entry_decrease=9))[0] == [60, 60]
    torn = graph([100, 70, 30, 100], (0, 1, {"weight": 10}), *DIAMOND[1:])
    assert counts_of(torn)[1][0] == 70
    (tmp_path / "g.json").write_text(json.dumps({"functions": [torn]}))
    printed = cli_json(
        "infer", tmp_path / "g.json", "--cost", "edge-increase=100", "--cost=edge_decrease=100"
    )
    assert printed["functions"][0]["edges"][0] == {
        "from": 0,
        "to": 1,
        "weight": 10,
        "unlikely": False,
        "count": 10,
    }
    with pytest.raises(runshape.RunshapeError, match="block_decrease"):
        runshape.Costs(block_decrease=-1)


def test_the_baselines():
    noisy = graph([100, 70, None, 80], *DIAMOND)
    assert counts_of(noisy, method="raw")[0] == [100, 70, 0, 80]
    assert counts_of(noisy, method="propagate") == ([100, 70, 30, 100], [70, 30, 70, 30])
    assert counts_of(graph([50, 50, 100], (0, 1), (1, 2)), method="mcf")[0] == [100] * 3
    assert counts_of(graph([40, 50, 90], (0, 1), (1, 2)), method="likelihood")[0][0] == pytest.approx(
        60, rel=0.1
    )
    loop = graph([120, None, None, None], (0, 1), (1, 1), (1, 2), (2, 3))
    assert counts_of(loop, method="static")[0] == [120, 1000, 120, 120]


def test_the_output_is_an_input_however_it_is_saved(tmp_path):
    cli("infer", GRAPHS, "-o", tmp_path / "out.json")
    first = json.loads((tmp_path / "out.json").read_text())
    (tmp_path / "wide.json").write_text(json.dumps(first, indent=1), encoding="utf-16", newline="\r\n")
    assert (
        cli_json("infer", tmp_path / "wide.json") == first == cli_json("infer", "-", input=GRAPHS.read_text())
    )


def test_a_block_that_nothing_reaches_is_named():
    profile = runshape.infer({"functions": [graph([5, 5, 9], (0, 1), (2, 2))]})
    assert [block.count for block in profile.functions[0].blocks] == [5, 5, 0]
    assert "such as 2 in f" in profile.warnings[0]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (graph([1], (0, 7)), "function f: the edge from 0 to 7 names a block that is not listed"),
        (graph([-1]), "bad weight"),
        (graph([1.5]), "bad weight"),
        (graph(["9"]), "bad weight"),
        (graph([float("nan")]), "bad weight"),
        (graph([10**19]), "bad weight"),
        (graph([10**17] * 20, *((i, i + 1) for i in range(19))), "too large"),
        (graph([1], (0, 0, {"unlikely": "no"})), 'bad "unlikely"'),
        (graph([]), "no list of blocks"),
        ({"blocks": [{"id": 1}, {"id": 1}]}, "two blocks have the id 1"),
        ({"blocks": [{"weight": 1}]}, 'needs "id"'),
        ({"blocks": [{"id": 1}], "edges": [[1, 1]]}, 'needs "from"'),
        (7, "no list of blocks"),
    ],
)
def test_a_malformed_graph_gets_its_cause(function, cause):
    with pytest.raises(runshape.RunshapeError, match=cause):
        runshape.infer({"functions": [function]})


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{\n"functions": [', "line 2: not whole JSON"), ("{}", "no functions"), ('{"a":' * 10**5, "nesting")],
    ids=["cut", "empty", "deep"],
)
def test_a_bad_file_leaves_no_output(tmp_path, text, cause):
    (tmp_path / "g.json").write_text(text)
    assert cause in refusal("infer", tmp_path / "g.json", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()
