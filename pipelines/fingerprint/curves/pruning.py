"""Removing what is too small to be a ridge: stubs, specks, and the faintest side of a tiny loop."""

import heapq
import math

from pipelines.fingerprint.curves.graph import Branch, Graph
from pipelines.fingerprint.curves.relief import height
from pipelines.fingerprint.maps import Map

_SHORTEST_RIDGE = 11.0
_SHORTEST_LOOP = 40.0
"""Both in working pixels, of which a ridge period has about six."""


def prune(graph: Graph, relief: Map) -> None:
    def strength(branch: Branch) -> float:
        return min(height(relief, place.real, place.imag) for place in branch.places.tolist())

    # A removal merges the branches beside it, and what they make may be a flaw in turn.
    before = math.inf
    while len(branches := graph.branches()) < before:
        before = len(branches)
        short = [branch for branch in branches if branch.length < _SHORTEST_LOOP]
        for branch in sorted((b for b in short if not _is_loose(graph, b)), key=strength):
            if branch in graph and _closes_small_loop(graph, branch):
                graph.remove(branch)
        for branch in sorted(short, key=lambda branch: branch.length):
            if branch in graph and branch.length < _SHORTEST_RIDGE and _is_loose(graph, branch):
                graph.remove(branch)


def _is_loose(graph: Graph, branch: Branch) -> bool:
    return any(len(graph.at[node]) == 1 for node in branch.ends)


def _closes_small_loop(graph: Graph, branch: Branch) -> bool:
    """Dijkstra's search for a short way round from one of its ends to the other."""
    start, goal = branch.ends
    frontier, seen = [(branch.length, start.real, start.imag)], set()
    while frontier and frontier[0][0] < _SHORTEST_LOOP:
        length, x, y = heapq.heappop(frontier)
        if (node := complex(x, y)) == goal:
            return True
        if node not in seen:
            seen.add(node)
            for other in graph.at[node]:
                if other is not branch:
                    far = other.far_end(node)
                    heapq.heappush(frontier, (length + other.length, far.real, far.imag))
    return False
