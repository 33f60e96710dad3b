"""Randomised trees that ask how a print's landmarks lie, after Amit and Geman."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.fingerprint.classes.landmarks import ANYWHERE, Relations, relate
from pipelines.fingerprint.maps import Integers, Map
from pipelines.kernel import kernel, popcount

DEPTH = 7
NODES = 2 ** (DEPTH + 1) - 1
LONGEST = 5
"""The most landmarks that a question names."""
UNSET = -1

Questions = NDArray[np.int8]
"""A question is a square table. Its diagonal lists kinds of landmark. For a before b, [a, b] is
the direction in which b lies from a, and [b, a] the distance within which it does."""


class Forest(NamedTuple):
    """By tree and node. Node n leads to 2n + 1 on no and to 2n + 2 on yes. A leaf asks nothing."""

    questions: Questions
    histograms: Map

    def chances(self, landmarks: Map) -> Map:
        """The mean of the class histograms at the leaves that a print reaches."""
        leaves = _descend(self.questions, *relate(landmarks))
        return np.asarray(self.histograms[np.arange(len(leaves)), leaves].mean(axis=0))


@kernel
def holds(question: Questions, relations: Relations, counts: Integers, stack: Integers) -> bool:
    """Whether some choice of distinct landmarks meets every relation. `stack` is room to search."""
    level = 0
    stack[0, 0] = (1 << counts[question[0, 0]]) - 1
    while level >= 0:
        untried = stack[level, 0]
        if not untried:
            level -= 1
            continue
        if level == LONGEST - 1 or question[level + 1, level + 1] == UNSET:
            return True
        stack[level, 0], stack[level, 1] = untried & untried - 1, popcount(~untried & untried - 1)
        level += 1
        fitting = -1
        for a in range(level):
            around = relations[question[a, a], stack[a, 1], question[level, level]]
            if question[a, level] == UNSET:
                fitting &= around[ANYWHERE]
            else:
                fitting &= around[question[a, level]] & around[question[level, a]]
        stack[level, 0] = fitting
    return False


@kernel
def _descend(questions: Questions, relations: Relations, counts: Integers) -> Integers:
    nodes, stack = np.zeros(len(questions), np.int64), np.empty((LONGEST, 2), np.int64)
    for tree in range(len(nodes)):
        while questions[tree, nodes[tree], 0, 0] != UNSET:
            answer = holds(questions[tree, nodes[tree]], relations, counts, stack)
            nodes[tree] = 2 * nodes[tree] + 1 + answer
    return nodes
