"""Dividing ridge pixels into short stretches, since one path can follow only one ridge."""

import numpy as np

from pipelines.fingerprint.curves.segments import Indices
from pipelines.fingerprint.maps import Map, Mask
from pipelines.kernel import kernel

_FULL = 128
"""Pixels: some seven ridge periods of one ridge. The time to fit grows as the square of this."""
_REMNANT = 32
"""A smaller piece joins its neighbour, as it would show no direction by itself."""
_SPECK = 8


def split_ridges(ridges: Mask) -> list[Map]:
    """Connected sets of pixels, each as a row of x and a row of y."""
    labels = _grow(np.pad(ridges, 1))[1:-1, 1:-1]
    rows, columns = np.nonzero(ridges)
    own = labels[rows, columns]
    points = np.array([columns, rows], np.float32)[:, np.argsort(own, kind="stable")]
    pieces = np.split(points, np.cumsum(np.bincount(own)), axis=1)
    return [np.ascontiguousarray(piece) for piece in pieces if piece.shape[1] >= _SPECK]


@kernel
def _grow(ridges: Mask) -> Indices:
    """Pieces grow breadth first, so that they end across a ridge and never split it lengthwise."""
    labels = np.zeros(ridges.shape, np.int32)
    queue = np.empty((_FULL + 8, 2), np.int32)
    pieces = 0
    for row in range(ridges.shape[0]):
        for column in range(ridges.shape[1]):
            if ridges[row, column] and not labels[row, column]:
                pieces += 1
                labels[row, column], queue[0, 0], queue[0, 1] = pieces, row, column
                size, neighbour = _flood(ridges, labels, queue, pieces)
                if size < _REMNANT and neighbour:
                    for k in range(size):
                        labels[queue[k, 0], queue[k, 1]] = neighbour
    return labels


@kernel
def _flood(ridges: Mask, labels: Indices, queue: Indices, piece: int) -> tuple[int, int]:
    """Returns the piece's size, and a piece that it touches, or 0."""
    done, size, neighbour = 0, 1, 0
    while done < size < _FULL:
        for y in range(queue[done, 0] - 1, queue[done, 0] + 2):
            for x in range(queue[done, 1] - 1, queue[done, 1] + 2):
                if ridges[y, x] and not labels[y, x]:
                    labels[y, x], queue[size, 0], queue[size, 1] = piece, y, x
                    size += 1
                elif ridges[y, x] and labels[y, x] != piece:
                    neighbour = labels[y, x]
        done += 1
    return size, neighbour
