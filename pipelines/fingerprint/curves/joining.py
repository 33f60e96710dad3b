"""From the pieces' paths to whole ridges.

A path must visit every segment of its piece, so at a fork it jumps a valley or doubles back. Such
links are cut. The loose ends are then linked greedily, at the same cost as within a piece.
"""

from collections.abc import Iterator

import numpy as np

from pipelines.fingerprint.curves.linking import link_shape
from pipelines.fingerprint.curves.relief import height
from pipelines.fingerprint.curves.segments import Indices, Whole
from pipelines.fingerprint.maps import Map, Mask
from pipelines.kernel import kernel

_LONGEST_LINK = 14.0
_MOST_TURNING = 1.9
"""Radians, over both ends of a link."""
_LOOSE = -1


def join_paths(paths: list[Map], relief: Map, stiffness: float) -> list[Map]:
    """Polylines that stay on the ridges and never branch."""
    ends = np.concatenate(paths)
    inner = np.ones(len(ends), bool)
    inner[np.cumsum([len(path) for path in paths]) - 1] = False
    mate = _sound_links(ends, inner, relief)

    loose = np.flatnonzero(mate == _LOOSE)
    links = _possible_links(ends, loose[np.argsort(ends[loose, 1])].astype(np.int32), relief)
    mates = mate.tolist()
    for _, _, first, second in sorted(links, key=lambda link: link[0] + stiffness * link[1]):
        if mates[first] == mates[second] == _LOOSE:
            mates[first], mates[second] = second, first
    return [ends[chain] for chain in _chains(mates)]


def _chains(mates: list[int]) -> Iterator[list[int]]:
    """Each run of linked ends in order. What is left after the open ones are rings."""
    seen = set()
    for end in sorted(range(len(mates)), key=lambda end: mates[end] != _LOOSE):
        chain = []
        while end != _LOOSE and end not in seen:
            chain += [end, end ^ 1]
            seen.update(chain[-2:])
            end = mates[end ^ 1]
        if chain:
            yield chain


@kernel
def _sound_links(ends: Map, inner: Mask, relief: Map) -> Indices:
    mate = np.full(len(ends), _LOOSE, np.int32)
    for end in range(1, len(ends), 2):
        if inner[end] and _is_sound(ends, end, end + 1, relief):
            mate[end], mate[end + 1] = end + 1, end
    return mate


@kernel
def _possible_links(ends: Map, loose: Indices, relief: Map) -> list[tuple[float, float, int, int]]:
    """Length, turning and both ends. `loose` is sorted by y."""
    links = []
    for i in range(len(loose)):
        for j in range(i + 1, len(loose)):
            first, second = np.int64(loose[i]), np.int64(loose[j])
            if ends[second, 1] - ends[first, 1] > _LONGEST_LINK:
                break
            is_near = abs(ends[second, 0] - ends[first, 0]) < _LONGEST_LINK
            if is_near and _is_sound(ends, first, second, relief):
                length, turning = link_shape(ends, first, second)
                links.append((length, turning, int(first), int(second)))
    return links


@kernel
def _is_sound(ends: Map, first: Whole, second: Whole, relief: Map) -> bool:
    length, turning = link_shape(ends, first, second)
    if length > _LONGEST_LINK or turning > _MOST_TURNING:
        return False
    steps = int(length) + 2
    for step in range(1, steps):
        x = ends[first, 0] + (ends[second, 0] - ends[first, 0]) * step / steps
        y = ends[first, 1] + (ends[second, 1] - ends[first, 1]) * step / steps
        if height(relief, x, y) <= 0:
            return False
    return True
