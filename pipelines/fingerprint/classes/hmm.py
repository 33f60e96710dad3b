"""Senior's two-dimensional hidden Markov model of the crossings of fiducial lines.

A row model is a left-to-right chain of states that emits one line's crossings. Row models are
chained in the same way, each emitting whole lines.
"""

from typing import NamedTuple

import numpy as np

from pipelines.fingerprint.classes.crossings import FEATURES, Crossings
from pipelines.fingerprint.maps import Integers, Map
from pipelines.kernel import kernel

ROWS = 8
STATES = 6
COMPONENTS = 2
_SKIP = 2.0
"""The cost of each state missed at either end of a chain, as a partial print misses some."""


class Hmm(NamedTuple):
    """Models side by side on the last axis: `ROWS` row models for each class."""

    emissions: Map
    """By term of `terms`, component, state and row: the log densities of weighted Gaussians."""
    moves: Map
    """By staying or leaving, state and row: log probabilities."""

    def likelihoods(self, crossings: Crossings) -> Map:
        """For each class, the best path's log likelihood."""
        lines = self._sweep(crossings)[2]
        return _chain(lines.reshape(len(lines), self.moves.shape[2] // ROWS, ROWS))[0]

    def align(self, crossings: Crossings) -> Integers:
        """The component, state and row of each crossing on the best path of a lone class."""
        densities, trellis, lines = self._sweep(crossings)
        rows = _chain(lines[:, None])[1]
        return _backtrack(densities, trellis, self.moves, crossings.starts, rows)

    def _sweep(self, crossings: Crossings) -> tuple[Map, Map, Map]:
        flat = terms(crossings.features) @ self.emissions.reshape(1 + 2 * FEATURES, -1)
        densities = flat.reshape(len(flat), *self.emissions.shape[1:])
        return densities, *_viterbi(densities, self.moves, crossings.starts)


def terms(features: Map) -> Map:
    """1, x and x², in which a Gaussian's log density is linear."""
    return np.column_stack([np.ones(len(features), np.float32), features, features * features])


@kernel
def _viterbi(densities: Map, moves: Map, starts: Integers) -> tuple[Map, Map]:
    """The trellis, and each line's score under each row model. A mixture gives its best part."""
    rows = moves.shape[2]
    trellis = np.empty((len(densities), STATES, rows), np.float32)
    lines = np.full((len(starts) - 1, rows), -np.inf, np.float32)
    for line in range(len(lines)):
        for t in range(starts[line], starts[line + 1]):
            for state in range(STATES):
                last = max(state - 1, 0)
                for row in range(rows):
                    best = densities[t, 0, state, row]
                    for component in range(1, COMPONENTS):
                        best = max(best, densities[t, component, state, row])
                    trellis[t, state, row] = best
                if t == starts[line]:
                    for row in range(rows):
                        trellis[t, state, row] -= np.float32(_SKIP * state)
                    continue
                arrival = 1 if state else 0
                for row in range(rows):
                    stay = trellis[t - 1, state, row] + moves[0, state, row]
                    arrive = trellis[t - 1, last, row] + moves[arrival, last, row]
                    trellis[t, state, row] += max(stay, arrive)
        for state in range(STATES):
            for row in range(rows):
                leave = trellis[starts[line + 1] - 1, state, row] - _SKIP * (STATES - 1 - state)
                lines[line, row] = max(lines[line, row], leave)
    return trellis, lines


@kernel
def _chain(lines: Map) -> tuple[Map, Integers]:
    """Each class's best chain of rows, and the rows of the last class's."""
    scores, path = np.empty(lines.shape[1], np.float32), np.zeros(len(lines), np.int64)
    totals = np.empty((len(lines) + 1, ROWS), np.float32)
    for kind in range(len(scores)):
        for row in range(ROWS):
            totals[0, row] = -_SKIP * row
        for line in range(len(lines)):
            for row in range(ROWS):
                before = max(totals[line, row], totals[line, row - 1 if row and line else row])
                totals[line + 1, row] = before + lines[line, kind, row]
        row = _exit(totals[-1])
        scores[kind] = totals[-1, row] - _SKIP * (ROWS - 1 - row)
        for line in range(len(lines) - 1, -1, -1):
            path[line] = row
            if row and totals[line, row - 1] > totals[line, row]:
                row -= 1
    return scores, path


@kernel
def _exit(totals: Map) -> int:
    best = 0
    for k in range(len(totals)):
        if totals[k] + _SKIP * k > totals[best] + _SKIP * best:
            best = k
    return best


@kernel
def _backtrack(
    densities: Map, trellis: Map, moves: Map, starts: Integers, rows: Integers
) -> Integers:
    path = np.zeros((len(trellis), 3), np.int64)
    for line in range(len(rows)):
        row = rows[line]
        state = _exit(trellis[starts[line + 1] - 1, :, row])
        for t in range(starts[line + 1] - 1, starts[line] - 1, -1):
            for component in range(COMPONENTS):
                if densities[t, component, state, row] > densities[t, path[t, 0], state, row]:
                    path[t, 0] = component
            path[t, 1], path[t, 2] = state, row
            if state and t > starts[line]:
                stay = trellis[t - 1, state, row] + moves[0, state, row]
                if trellis[t - 1, state - 1, row] + moves[1, state - 1, row] > stay:
                    state -= 1
    return path
