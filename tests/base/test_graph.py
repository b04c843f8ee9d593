from hypothesis import given
from hypothesis import strategies as st

from runshape.base.graph import ControlFlowGraph

SIZE = 10
blocks = st.integers(0, SIZE - 1)
graphs = st.lists(st.tuples(blocks, blocks), min_size=6, max_size=24).map(
    lambda edges: ControlFlowGraph(SIZE, ((0, 1), *edges))
)


def reached(graph, start, without=None):
    seen = {start} - {without}
    for _ in range(SIZE):
        seen |= {target for source, target in graph.edges if source in seen} - {without}
    return seen


@given(graphs)
def test_a_block_dominates_what_its_removal_cuts_off(graph):
    for upper in range(SIZE):
        dominated = {lower for lower in range(SIZE) if graph.dominates(upper, lower)}
        assert dominated == reached(graph, 0) - reached(graph, 0, without=upper)


@given(graphs)
def test_a_loop_is_what_reaches_a_latch_without_its_header(graph):
    for loop in graph.loops:
        inside = {b for b in reached(graph, 0) if reached(graph, b, without=loop.header) & set(loop.latches)}
        assert loop.blocks == inside | {loop.header}
        assert loop.depth == sum(loop.header in other.blocks for other in graph.loops)


def test_nests_irreducible_cycles_and_post_dominators():
    graph = ControlFlowGraph(6, ((0, 1), (1, 2), (2, 2), (2, 1), (1, 3), (1, 4), (3, 4), (4, 3), (4, 5)))
    assert [(loop.header, loop.parent) for loop in graph.loops] == [(1, None), (2, 1)]
    assert graph.irreducible_edges == ((4, 3),)
    assert graph.reversed_from([5]).immediate_dominators[1 + 1] == 4 + 1
