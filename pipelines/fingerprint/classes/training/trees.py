"""Growing the relational trees."""

import math
from collections.abc import Sequence

import numpy as np

from pipelines.fingerprint.classes.labels import CLASSES
from pipelines.fingerprint.classes.landmarks import ANYWHERE, KINDS, NEAR, Relations, relate
from pipelines.fingerprint.classes.trees import LONGEST, NODES, UNSET, Forest, Questions, holds
from pipelines.fingerprint.maps import Integers, Map, Mask
from pipelines.kernel import kernel

_CANDIDATES = 40
_SAMPLE = 96
"""Questions are tried on at most this many of a node's prints, drawn at random."""
_KINDS_OF_PRINT = len(CLASSES)


def fit_forest(prints: Sequence[Map], labels: Integers, trees: int, seed: int) -> Forest:
    """From each print's landmarks."""
    random = np.random.default_rng(seed)
    relations, counts = (np.stack(part) for part in zip(*map(relate, prints), strict=True))
    questions = np.full((trees, NODES, LONGEST, LONGEST), UNSET, np.int8)
    histograms = np.zeros((trees, NODES, len(CLASSES)), np.float32)
    for tree in range(trees):
        pending = [(0, random.permutation(len(labels)), np.full(len(CLASSES), 1 / len(CLASSES)))]
        while pending:
            node, members, inherited = pending.pop()
            tally = np.bincount(labels[members], minlength=len(CLASSES))
            # One print's worth of the parent's histogram keeps a small leaf from being certain.
            histogram = (tally + inherited) / (len(members) + 1)
            question = questions[tree, node]
            if node < NODES // 2 and tally.max() < len(members):
                sample, draw = members[:_SAMPLE], int(random.integers(2**31))
                question[:] = _best_question(relations, counts, labels, sample, draw)
            if question[0, 0] == UNSET:
                histograms[tree, node] = histogram
                continue
            yes = np.ones(len(members), bool)
            _ask(question, relations, counts, members, yes)
            pending += [(2 * node + 1, members[~yes], histogram)]
            pending += [(2 * node + 2, members[yes], histogram)]
    return Forest(questions, histograms)


@kernel
def _best_question(
    relations: Relations, counts: Integers, labels: Integers, members: Integers, seed: int
) -> Questions:
    """Of many random questions that a third to two thirds affirm, the one that tells most."""
    np.random.seed(seed)
    best, least = np.full((LONGEST, LONGEST), UNSET, np.int8), math.inf
    for _ in range(_CANDIDATES):
        question = np.full((LONGEST, LONGEST), UNSET, np.int8)
        question[0, 0] = np.random.randint(KINDS)
        yes = np.ones(len(members), np.bool_)
        affirmed = _ask(question, relations, counts, members, yes)
        while 3 * affirmed > 2 * len(members) and _refine(question):
            affirmed = _ask(question, relations, counts, members, yes)
        if len(members) <= 3 * affirmed <= 2 * len(members):
            entropy = _entropy_left(labels, members, yes)
            if entropy < least:
                best, least = question, entropy
    return best


@kernel
def _ask(
    question: Questions, relations: Relations, counts: Integers, members: Integers, yes: Mask
) -> int:
    """Ask again those that have said yes so far, as no refinement turns a no. Counts the yeses."""
    stack, affirmed = np.empty((LONGEST, 2), np.int64), 0
    for k in range(len(members)):
        if yes[k]:
            yes[k] = holds(question, relations[members[k]], counts[members[k]], stack)
            affirmed += yes[k]
    return affirmed


@kernel
def _refine(question: Questions) -> bool:
    """Relate an unrelated pair if there is one, or else add a landmark. False if it is full."""
    size = unrelated = first = second = 0
    while size < LONGEST and question[size, size] != UNSET:
        for a in range(size):
            if question[a, size] == UNSET:
                unrelated += 1
                if np.random.randint(unrelated) == 0:
                    first, second = a, size
        size += 1
    if not unrelated:
        if size == LONGEST:
            return False
        first, second = np.random.randint(size), size
        question[size, size] = np.random.randint(KINDS)
    question[first, second] = np.random.randint(NEAR)
    question[second, first] = NEAR + np.random.randint(ANYWHERE + 1 - NEAR)
    return True


@kernel
def _entropy_left(labels: Integers, members: Integers, yes: Mask) -> float:
    tally, sides = np.zeros((2, _KINDS_OF_PRINT)), np.zeros(2)
    for k in range(len(members)):
        tally[int(yes[k]), labels[members[k]]] += 1
        sides[int(yes[k])] += 1
    entropy = 0.0
    for side in range(2):
        for count in tally[side]:
            entropy -= count * math.log(max(count, 1) / sides[side])
    return entropy
