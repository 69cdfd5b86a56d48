"""Shortest paths in directed graphs whose nodes are any hashable values."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common import interrupts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Node = TypeVar("Node", bound=Hashable)
Step = TypeVar("Step")


class Graph(Generic[Node]):
    """A directed graph, searched by SciPy. Build it once, and search it many times.

    >>> Graph({("hall", "stairs"): 1, ("stairs", "attic"): 3}).distances_from(["hall"])
    {'hall': 0.0, 'stairs': 1.0, 'attic': 4.0}

    Args:
        edges: The length of each ``(start, end)``, or just those pairs, for lengths of 1.
    """

    def __init__(
        self, edges: Mapping[tuple[Node, Node], float] | Iterable[tuple[Node, Node]]
    ) -> None:
        with interrupts.held():  # every command and worker would otherwise wait for this
            from scipy.sparse import csgraph, csr_array

        self._dijkstra = csgraph.dijkstra
        lengths = edges if isinstance(edges, Mapping) else dict.fromkeys(edges, 1.0)
        nodes = dict.fromkeys(itertools.chain.from_iterable(lengths))
        self._numbers: dict[Node, int] = dict(zip(nodes, itertools.count()))
        starts, ends = self._numbered(lengths)
        values, size = np.fromiter(lengths.values(), float), len(nodes)
        self._backwards = csr_array((values, (ends, starts)), shape=(size, size))

    def distances_from(self, sources: Collection[Node]) -> dict[Node, float]:
        """How far each node is from the nearest source. Nodes with no path are left out."""
        return self._distances(self._backwards.T, sources, self._numbers)

    def distances_to(
        self,
        targets: Collection[Node],
        *,
        only: Iterable[Node] | None = None,
        changed: Mapping[tuple[Node, Node], float] | None = None,
    ) -> dict[Node, float]:
        """How far each node is from the nearest target. Nodes with no path are left out.

        Args:
            only: The nodes to answer for, which is quicker than all of them.
            changed: Other lengths for some of the edges, in this search only. Infinity shuts one.
        """
        matrix = self._backwards
        if changed:
            matrix, (starts, ends) = matrix.copy(), self._numbered(changed)
            matrix[ends, starts] = list(changed.values())
        numbers = self._numbers
        if only is not None:
            numbers = {node: numbers[node] for node in only if node in numbers}
        return self._distances(matrix, targets, numbers)

    def _numbered(self, edges: Iterable[tuple[Node, Node]]) -> NDArray[np.int32]:
        """The numbers of those edges' starts, and of their ends."""
        numbers = map(self._numbers.__getitem__, itertools.chain.from_iterable(edges))
        return np.fromiter(numbers, np.int32).reshape(-1, 2).T

    def _distances(
        self, matrix: csr_array, starts: Collection[Node], asked: Mapping[Node, int]
    ) -> dict[Node, float]:
        found = dict.fromkeys(starts, 0.0)
        if indices := [self._numbers[node] for node in starts if node in self._numbers]:
            distances = self._dijkstra(matrix, indices=indices, min_only=True)
            pairs = zip(asked, distances[list(asked.values())].tolist(), strict=True)
            found.update(pair for pair in pairs if pair[1] < math.inf)
        return found


def path_to_nearest(
    start: Node,
    steps_from: Callable[[Node], Iterable[tuple[Step, Node | None, int]]],
    is_wanted: Callable[[Step, Node | None], bool],
    limit: int,
) -> tuple[tuple[Step, ...], int]:
    """The shortest path that ends with a wanted step, and how many nodes were searched for it.

    This is for a graph that changes between searches, or has no end, and whose goal is usually
    near. SciPy needs the whole graph first, which costs far more than such a search.

    Args:
        steps_from: Each step from a node, with its end, or None if that is not known, and its
            length, from 1. Between paths of one length, the steps that it gives first win.
        is_wanted: Given a step and its end.
        limit: The search gives up once it has looked at more nodes. The path is then empty, as
            it is if there is none.
    """
    order, nearest, searched = itertools.count(), {start: 0}, 0
    # An entry has no node once its path is wanted.
    queue: list[tuple[int, int, Node | None, tuple[Step, ...]]] = [(0, -1, start, ())]
    while queue and searched <= limit:
        distance, _, node, path = heapq.heappop(queue)
        if node is None:
            return path, searched
        if distance > nearest[node]:
            continue
        searched += 1
        for step, end, length in steps_from(node):
            further = distance + length
            if is_wanted(step, end):
                if length == 1:  # no path that is still queued can end sooner
                    return (*path, step), searched
                heapq.heappush(queue, (further, next(order), None, (*path, step)))
            elif end is not None and further < nearest.get(end, math.inf):
                nearest[end] = further
                heapq.heappush(queue, (further, next(order), end, (*path, step)))
    return (), searched
