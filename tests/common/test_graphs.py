import math

from hypothesis import given
from hypothesis import strategies as st

from gb_pixel_env.common.graphs import Graph, path_to_nearest

HOUSE = {("hall", "stairs"): 1, ("stairs", "attic"): 3, ("hall", "lift"): 4, ("lift", "attic"): 1}


def test_edges_are_one_way_and_nodes_with_no_path_are_left_out():
    graph = Graph(HOUSE)

    assert graph.distances_from(["stairs"]) == {"stairs": 0, "attic": 3}
    assert graph.distances_to(["stairs"]) == {"stairs": 0, "hall": 1}
    assert graph.distances_to(["stairs", "lift"]) == {"stairs": 0, "lift": 0, "hall": 1}


def test_bare_pairs_are_a_step_long_however_often_they_are_given():
    assert Graph([(1, 2), (1, 2), (2, 2), (2, 3)]).distances_from([1]) == {1: 0, 2: 1, 3: 2}


def test_a_source_that_no_edge_names_reaches_only_itself():
    assert Graph([]).distances_from([None]) == {None: 0}
    assert Graph(HOUSE).distances_from(["shed"]) == {"shed": 0}


def test_a_changed_length_holds_for_one_search():
    graph, shut = Graph(HOUSE), {("stairs", "attic"): math.inf}

    assert graph.distances_to(["attic"], changed=shut) == {"attic": 0, "lift": 1, "hall": 5}
    assert graph.distances_to(["attic"], only=["hall", "shed"]) == {"attic": 0, "hall": 4}


@given(st.dictionaries(st.tuples(st.integers(0, 6), st.integers(0, 6)), st.integers(1, 5)))
def test_the_path_to_the_nearest_is_as_short_as_scipys(edges):
    def steps_from(node):
        return [(edge, edge[1], length) for edge, length in edges.items() if edge[0] == node]

    path, _ = path_to_nearest(0, steps_from, lambda _, end: end == 6, limit=100)

    assert sum(map(edges.get, path)) == Graph(edges).distances_from([0]).get(6, 0)
    assert [start for start, _ in path] == [0, *(end for _, end in path)][:-1]


def test_a_search_of_an_endless_graph_gives_up_at_its_limit():
    def search(goal):
        return path_to_nearest(0, lambda n: [("on", n + 1, 1)], lambda _, end: end == goal, 10)

    assert search(3) == (("on",) * 3, 3)
    assert search(-1) == ((), 11)
